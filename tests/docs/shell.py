"""Runs a script in bash, but hands some programs to this process, where they need no time to start."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

Handler = Callable[[list[str], dict[str, str]], str]

_PRELUDE = """set -eo pipefail
trap 'env -0 > "{folder}/environment"' EXIT
hand_over() {{
    env -0 > "{folder}/environment"
    printf '%s\\0' "$@" > "{folder}/words"
    echo >&{request}
    read -r -u {reply}
    cat "{folder}/output"
}}
"""


def run_script(script: str, environment: dict[str, str], programs: list[str], handle: Handler) -> dict[str, str]:
    """Run it in the environment's `PWD`, and return the environment that it leaves.

    `handle` gets the words and environment of each call of one of the `programs`, and returns its output.
    """
    (requests, request), (reply, replies) = os.pipe(), os.pipe()
    with TemporaryDirectory() as name, os.fdopen(requests) as asked, os.fdopen(replies, "wb", 0) as answered:
        folder = Path(name)
        functions = "".join(f'{program}() {{ hand_over {program} "$@"; }}\n' for program in programs)
        bash = subprocess.Popen(
            ["bash", "-c", _PRELUDE.format(folder=folder, request=request, reply=reply) + functions + script],
            cwd=environment["PWD"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=(request, reply),
        )
        os.close(request)
        os.close(reply)
        try:
            for _ in asked:
                output = handle(_entries(folder / "words"), _environment(folder))
                (folder / "output").write_text(output, encoding="utf-8")
                answered.write(b"\n")
            assert bash.wait() == 0, "bash failed"
            return _environment(folder)
        finally:
            answered.close()
            bash.wait()


def _entries(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).split("\0")[:-1]


def _environment(folder: Path) -> dict[str, str]:
    return dict(entry.split("=", 1) for entry in _entries(folder / "environment"))
