"""The commands that a test cannot run, and the checks that they would at least be understood."""

import argparse
import os
import re
import runpy
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pytest
import typer

from newsgraph.cli.main import app
from tests.docs.pages import ROOT

NOT_RUN = {
    r"make |source \.venv/": "installs the environment that the tests run in, or is the tests themselves",
    r"pip install ": "changes that environment; tests/test_install.py installs the package",
    r"docker ": "needs a Docker engine",
    r"python -m benchmarks": "takes minutes, and needs the public data sets or a peer",
    r"torchrun .*--nnodes": "needs several machines",
    r".*--device cuda": "needs a GPU",
}


def cannot_run(words: list[str]) -> bool:
    return any(re.match(pattern, " ".join(words)) for pattern in NOT_RUN)


def parse(words: list[str]) -> None:
    """Fail on an unknown command, option, target or extra. Docker's commands are checked as shell syntax alone."""
    match words:
        case ["newsgraph", *arguments]:
            _parse_command(typer.main.get_command(app), arguments)
        case ["torchrun", *arguments]:
            from torch.distributed.run import get_args_parser

            launch = get_args_parser().parse_args(arguments)
            parse([launch.training_script, *launch.training_script_args])
        case ["python", "-m", module, *arguments]:
            _parse_script(module, arguments)
        case ["make", *arguments]:
            subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
        case ["pip", "install", target]:
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert set(re.findall(r"\[(.+)\]", target)) <= set(extras)
        case _:
            assert words[0] in ("docker", "source"), f"nothing checks {words}"


def _parse_command(command, arguments: list[str]) -> None:
    if hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        return _parse_command(command.commands[arguments[0]], arguments[1:])
    command.make_parser(typer.Context(command)).parse_args(arguments)
    return None


class _Parsed(Exception):
    """Stops a script once it has read its arguments."""


def _parse_script(module: str, arguments: list[str]) -> None:
    module = module.removesuffix(".NAME")
    script = find_spec(module)
    assert script, f"there is no module {module}"
    if script.submodule_search_locations:
        script = find_spec(f"{module}.__main__")
    if "parse_args(" not in Path(script.origin).read_text():
        assert not arguments, f"{module} takes no arguments"
        return
    parse_args = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser, *given):
        raise _Parsed(parse_args(parser, *given))

    with (
        patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
        patch.object(sys, "argv", [module, *arguments]),
        patch.dict(os.environ),
        pytest.raises(_Parsed),
    ):
        runpy.run_path(script.origin, run_name="__main__")
