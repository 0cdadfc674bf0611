"""Rank 0 runs the command, and so alone writes and prints. The other ranks wait for the jobs that it hands out.

A job is a function at the top of a module. Its arguments are JSON's types, tables, arrays and dataclasses, and
perhaps `store`.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import is_dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from graphdb.errors import ModelError

if TYPE_CHECKING:
    from gnn.ranks.link import Link
    from graphdb.store import Store

Result = TypeVar("Result")
Role = Literal["leading", "in step", "apart"]

_role: ContextVar[Role | None] = ContextVar("role", default=None)


def leading() -> Link | None:
    """The link, where this is rank 0 and the others wait for a job."""
    return _link() if _role.get() == "leading" else None


def in_step() -> Link | None:
    """The link, where every rank is running this same code on the same data."""
    return _link() if _role.get() == "in step" else None


def lead(work: Callable[[], Result], store_at: Callable[[str], Store]) -> Result:
    """Run `work` on rank 0 while the others serve it, and give all its result or its failure.

    `store_at` gives this rank's own connection to a location.
    """
    if "TORCHELASTIC_RUN_ID" not in os.environ or _role.get():
        return work()
    from gnn.ranks.link import in_one_line

    link = _link()
    if link.rank:
        return _serve(link, store_at)
    try:
        with _acting("leading"):
            result = work()
    except Exception as error:
        with suppress(ModelError):
            link.from_first("order", {"error": in_one_line(error)})
        raise
    # The work is done, even if a rank has gone since.
    with suppress(ModelError):
        link.from_first("order", {"result": result})
    return result


def together(job: Callable[..., Result], **arguments: Any) -> Result:
    """Run a job on every rank in step, so that training and encoding within it are shared. Returns rank 0's result."""
    return _hand_out("in step", job, arguments, arguments) if leading() else job(**arguments)


def share_out(
    job: Callable[..., Result], items: Any, *, on_first: dict[str, Any] | None = None, **arguments: Any
) -> list[Result]:
    """Run a job on each rank with its own share of a list or table as `items`. Returns the results in order.

    `on_first` replaces some arguments on rank 0, or in the only process.
    """
    arguments["items"] = items
    own = arguments | (on_first or {})
    return _hand_out("apart", job, arguments, own) if leading() else [job(**own)]


def _hand_out(role: Role, job: Callable[..., Any], arguments: dict[str, Any], own: dict[str, Any]) -> Any:
    sent = {name: value for name, value in arguments.items() if name != "store"}
    order = {
        "job": _full_name(job),
        "role": role,
        "location": arguments["store"].location if "store" in arguments else None,
        "arguments": sent,
        "classes": {name: _full_name(type(value)) for name, value in sent.items() if is_dataclass(value)},
    }
    link = _link()
    link.from_first("order", order)
    with link.failing_as_one():
        return _run(link, role, job, own)


def _serve(link: Link, store_at: Callable[[str], Store]) -> Any:
    with _quiet():
        while "job" in (order := link.from_first("order")):
            # Rank 0 hears of any failure, and decides whether it is the end.
            with suppress(Exception), link.failing_as_one():
                _run(link, order["role"], resolve_name(order["job"]), _arguments(order, store_at))
    if "error" in order:
        raise ModelError(order["error"])
    return order["result"]


def _full_name(named: Callable[..., Any]) -> str:
    return f"{named.__module__}:{named.__name__}"


def _arguments(order: dict[str, Any], store_at: Callable[[str], Store]) -> dict[str, Any]:
    """As rank 0 gave them. A dataclass has travelled as a dictionary, and a store as its location."""
    import msgspec

    arguments = order["arguments"]
    for name, full_name in order["classes"].items():
        arguments[name] = msgspec.convert(arguments[name], resolve_name(full_name))
    if order["location"]:
        arguments["store"] = store_at(order["location"])
    return arguments


def _run(link: Link, role: Role, job: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    if "store" in arguments:
        link.gather(f"opened {arguments['store'].state().id}")
    with _acting(role):
        if role == "in step":
            result = job(**arguments)
            link.gather("done")
            return result
        share = arguments["items"][link.share(len(arguments["items"]))]
        result = job(**arguments | {"items": share}) if len(share) else None
        return [each for each in link.gather("done", result, everywhere=False) if each is not None]


@cache
def _link() -> Link:
    from gnn.ranks.link import Link

    return Link()


@contextmanager
def _acting(role: Role) -> Iterator[None]:
    token = _role.set(role)
    try:
        yield
    finally:
        _role.reset(token)


@contextmanager
def _quiet() -> Iterator[None]:
    log = logging.getLogger("newsgraph")
    before, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = before
