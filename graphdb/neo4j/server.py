"""A local Neo4j server without Docker, run from Neo4j's own Maven artifacts."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock
from neo4j.exceptions import AuthError
from platformdirs import user_cache_path, user_data_path

from graphdb.errors import InputError, StoreError
from graphdb.neo4j.address import Address
from graphdb.neo4j.connection import Connection
from graphdb.progress import step

VERSION = "5.26.30"
DEFAULT_PORT = 7687

_LOOPBACK = "127.0.0.1"
_START_SECONDS, _STOP_SECONDS = 600, 120
_ENTRY_POINT = "org.neo4j.server.CommunityEntryPoint"
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>newsgraph</groupId><artifactId>neo4j-server</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version></dependency>
  </dependencies>
</project>
"""
_SETTINGS = {
    "server.default_listen_address": _LOOPBACK,
    "server.http.enabled": "false",
    "dbms.usage_report.enabled": "false",
    "server.bolt.telemetry.enabled": "false",
    "dbms.security.allow_csv_import_from_file_urls": "false",
    # The default keeps two days of logs, which repeated loads grow to many times the data.
    "db.tx_log.rotation.retention_policy": "256M size",
    "db.tx_log.preallocate": "false",
    "db.transaction.monitor.check.interval": "250ms",
}


@dataclass(frozen=True)
class Login:
    uri: str
    username: str
    password: str = field(repr=False)


class LocalServer:
    """The server whose data, logs and password live in `home`. It listens on this machine only.

    `memory`, such as `4g`, sizes its heap and its page cache; by default Java and Neo4j choose.
    """

    def __init__(
        self, home: str | Path | None = None, *, memory: str | None = None, java_options: tuple[str, ...] = ()
    ) -> None:
        if memory and not re.fullmatch(r"[1-9]\d*[mg]", memory):
            raise InputError(f"'{memory}' is no amount of memory. Write one such as 512m or 4g.")
        self._memory, self._java_options = memory, java_options
        self.home = Path(home or user_data_path("newsgraph") / "neo4j").expanduser().resolve()
        self._login_file = self.home / "login.json"
        self._home_argument = f"--home-dir={self.home}"

    def start(self, port: int | None = None) -> Login:
        """Start the server unless it is running, and wait until it answers."""
        if not self._login_file.exists() and any(path.name != "start.lock" for path in self.home.glob("*")):
            raise InputError(f"{self.home} holds other files. Give the server an empty folder of its own with --home.")
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.home / "start.lock"):
            process = self.process()
            if process is None:
                java = [_program("java"), *self._java_options, "-cp", str(_jars() / "*")]
                login = self._configure(java, port)
                process = self._launch([*java, *([f"-Xmx{self._memory}"] if self._memory else [])])
            else:
                login = self._login()
                if port and port != _port(login):
                    raise InputError(f"This server is already running at {login.uri}. Stop it to change its port.")
            self._await(process, login)
        return login

    def stop(self) -> bool:
        """Shut the server down cleanly. Returns whether it was running."""
        process = self.process()
        if process is None:
            return False
        with step("Stopping Neo4j"), suppress(psutil.NoSuchProcess):
            process.terminate()
            deadline = time.monotonic() + _STOP_SECONDS
            while is_alive(process):
                if time.monotonic() > deadline:
                    raise StoreError(f"Neo4j (process {process.pid}) is still stopping. See {self.home / 'logs'}.")
                time.sleep(0.05)
        return True

    def process(self) -> psutil.Process | None:
        """The running server. A recorded process id counts only while it is still that server's."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int((self.home / "server.pid").read_text()))
            if self._home_argument in process.cmdline():
                return process
        return None

    def _login(self) -> Login:
        return Login(**json.loads(self._login_file.read_text()))

    def _configure(self, java: list[str], port: int | None) -> Login:
        earlier = self._login() if self._login_file.exists() else None
        address = f"{_LOOPBACK}:{_free_port(port, _port(earlier) if earlier else DEFAULT_PORT)}"
        login = Login(f"bolt://{address}", "neo4j", earlier.password if earlier else secrets.token_hex(16))
        with tempfile.NamedTemporaryFile("w", dir=self.home, delete=False) as draft:
            json.dump(asdict(login), draft)
        Path(draft.name).replace(self._login_file)

        settings = _SETTINGS | {"server.bolt.listen_address": address, "server.bolt.advertised_address": address}
        settings |= {"server.memory.pagecache.size": self._memory} if self._memory else {}
        (self.home / "conf").mkdir(exist_ok=True)
        (self.home / "conf" / "neo4j.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        if not (self.home / "data" / "dbms" / "auth.ini").exists():
            self._set_password(java, login.password)
        return login

    def _set_password(self, java: list[str], password: str) -> None:
        # Through a file, because other users can see a command line.
        with tempfile.NamedTemporaryFile("w", dir=self.home) as arguments:
            print("org.neo4j.cli.AdminTool dbms set-initial-password", password, file=arguments, flush=True)
            environment = os.environ | {"NEO4J_HOME": str(self.home), "NEO4J_CONF": str(self.home / "conf")}
            _run(
                [*java, f"@{arguments.name}"], "Neo4j needs Java 17 or later, and could not be set up", env=environment
            )

    def _launch(self, java: list[str]) -> psutil.Process:
        opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
        (self.home / "logs").mkdir(exist_ok=True)
        with (self.home / "logs" / "console.log").open("w") as console:
            process = psutil.Popen(
                [*java, *opens, _ENTRY_POINT, self._home_argument, f"--config-dir={self.home / 'conf'}"],
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )
        (self.home / "server.pid").write_text(str(process.pid))
        return process

    def _await(self, process: psutil.Process, login: Login) -> None:
        deadline = time.monotonic() + _START_SECONDS
        connection = Connection(Address(login.uri, None, login.username, login.password))
        with step("Starting Neo4j"), closing(connection):
            while is_alive(process) and time.monotonic() < deadline:
                try:
                    connection.fetch("RETURN 1")
                except StoreError as error:
                    if isinstance(error.__cause__, AuthError):
                        raise StoreError(
                            f"Neo4j is running at {login.uri}, but not with the password in {self._login_file}. "
                            "Put the current one there."
                        ) from error
                    time.sleep(0.2)
                else:
                    return
        raise StoreError(f"Neo4j did not start. The files in {self.home / 'logs'} say why.")


def missing_program() -> str | None:
    """The program that a first start needs and this machine lacks."""
    needed = ["java"] if _jar_folder().is_dir() else ["java", "mvn"]
    return next((name for name in needed if not shutil.which(name)), None)


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise StoreError(
        f"A local Neo4j needs Java 17 or later and Maven, and '{name}' is missing. Install it, or use Docker."
    )


def _jar_folder() -> Path:
    return user_cache_path("newsgraph") / f"neo4j-{VERSION}"


def _jars() -> Path:
    """Fetch the server once for each user. It is GPL-licensed, so newsgraph does not carry it."""
    folder = _jar_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name("neo4j.lock")):
        if not folder.is_dir():
            with step(f"Downloading Neo4j {VERSION}"), tempfile.TemporaryDirectory(dir=folder.parent) as draft:
                Path(draft, "pom.xml").write_text(_POM)
                command = [_program("mvn"), "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib"]
                _run(command, "Maven could not download Neo4j; check the network", cwd=draft)
                Path(draft, "lib").rename(folder)
    return folder


def _run(command: list[str], failure: str, **options: Any) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **options)
    if done.returncode:
        cause = done.stdout.strip().partition("\n")[0]
        raise StoreError(f"{failure}: {cause[:300]}")


def _free_port(required: int | None, preferred: int) -> int:
    for port in [required] if required else [preferred, 0]:
        with suppress(OSError), socket.create_server((_LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    raise InputError(f"Port {required} is not free. Choose another with --port, or leave that out.")


def _port(login: Login) -> int:
    return int(login.uri.rpartition(":")[2])


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        # Its first thread can end while others still hold the port and the files.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False
