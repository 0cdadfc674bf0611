"""A command under `torchrun`, which starts it once for each rank."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING, NoReturn

from gnn.ranks.jobs import lead
from graphdb.errors import ModelError

if TYPE_CHECKING:
    from graphdb.store import Store


def run_once(command: Callable[[], object]) -> NoReturn:
    """Run the command on rank 0 alone, and exit every rank as it does. The others only help with its jobs."""

    def exit_code() -> str | int | None:
        try:
            command()
        except SystemExit as stop:
            return stop.code
        finally:
            # Once any rank has failed, torchrun ends the rest.
            sys.stdout.flush()
        return 0

    try:
        with ExitStack() as stores:
            sys.exit(lead(exit_code, cache(lambda location: _opened(location, stores))))
    except ModelError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _opened(location: str, stores: ExitStack) -> Store:
    """No password passes between ranks, so one that is part of the address comes from this rank's own `--db`."""
    from argparse import ArgumentParser

    from graphdb.locate import open_store

    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--db")
    store = open_store(parser.parse_known_args()[0].db)
    if store.location != location:
        store.close()
        store = open_store(location)
    stores.callback(store.close)
    return store
