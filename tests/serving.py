"""`newsgraph serve` as a user meets it: a process that prints an address, answers there, and ends on Ctrl-C."""

import re
import signal
import subprocess
from contextlib import contextmanager
from tempfile import TemporaryFile

import requests


@contextmanager
def served(command, **options):
    """Run the command on a free port, and give a function that fetches a path's text as a signed-in browser."""
    with (
        TemporaryFile("w+") as errors,
        subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, stderr=errors, text=True, **options) as run,
        requests.Session() as browser,
    ):

        def logged():
            errors.seek(0)
            return errors.read()

        def fetch(path):
            reply = browser.get(address[1] + path, timeout=300)
            reply.raise_for_status()
            return reply.text

        try:
            address = re.search(r"(http://127\.0\.0\.1:\d+)(/\S+)", run.stdout.readline())
            assert address, logged()
            browser.trust_env = False
            fetch(address[2])
            yield fetch
            run.send_signal(signal.SIGINT)
            run.wait(300)
            assert "Traceback" not in logged()
        finally:
            run.kill()
