"""The driver: retried transactions, and its failures as one line each."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError, ServiceUnavailable, SessionExpired

from graphdb.errors import StoreError
from graphdb.neo4j.address import Address

T = TypeVar("T")

log = logging.getLogger("newsgraph")
# Without a handler, Python would print the driver's note on every retry.
logging.getLogger("neo4j").addHandler(logging.NullHandler())

OLDEST_SERVER = (5, 26)
QUIET_RETRY_SECONDS = 3
PATIENCE_SECONDS = 120
"""How long a write outlasts a server that has gone: enough for a restart with recovery."""


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._verified = False
        with self.explained():
            self._driver = neo4j.GraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password) if address.password else None,
                connection_timeout=10,
                initial_retry_delay=0.02,
                retry_delay_multiplier=1.5,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )

    def close(self) -> None:
        self._driver.close()

    def session(self, *, write: bool = False, **settings: Any) -> neo4j.Session:
        """A session that sees every earlier write of this connection, on any member of a cluster."""
        if not self._verified:
            self._verify()
        return self._driver.session(
            database=self.address.database,
            default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
            **settings,
        )

    def read(self, work: Callable[[neo4j.ManagedTransaction], T], *, patient: bool = False, **settings: Any) -> T:
        """Run `work` in one transaction. A `patient` read is part of a write, and waits as long as that would."""
        return self._retried(work, write=False, patient=patient, **settings)

    def write(self, work: Callable[[neo4j.ManagedTransaction], T]) -> T:
        """Run `work` in one transaction. It may run again even after it has committed, if the answer was lost."""
        return self._retried(work, write=True, patient=True)

    def fetch(
        self, query: str, parameters: Mapping[str, Any] | None = None, *, patient: bool = False, leader: bool = False
    ) -> list[Any]:
        """Run a query that only reads: on any member of a cluster, or on its `leader`."""
        return self._retried(lambda tx: list(tx.run(query, dict(parameters or {}))), write=leader, patient=patient)

    def execute(self, query: str, parameters: Mapping[str, Any] | None = None) -> list[Any]:
        """Run a statement that does no harm when it runs twice."""
        return self.write(lambda tx: list(tx.run(query, dict(parameters or {}))))

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into one line with the remedy."""
        try:
            yield
        except (Neo4jError, DriverError) as error:
            raise StoreError(self._explain(error)) from error

    def _verify(self) -> None:
        """Without retries, so that a wrong address fails at once. The driver's own check asks the default database."""
        with self._driver.session(database=self.address.database, default_access_mode=neo4j.READ_ACCESS) as session:
            agent = session.run("RETURN 1").consume().server.agent
        if (version := re.match(r"Neo4j/(\d+)\.(\d+)", agent)) and tuple(map(int, version.groups())) < OLDEST_SERVER:
            oldest = ".".join(map(str, OLDEST_SERVER))
            raise StoreError(f"{self.address} runs {agent}, and newsgraph needs {oldest} or later. Upgrade the server.")
        self._verified = True

    def _retried(
        self, work: Callable[[neo4j.ManagedTransaction], T], *, write: bool, patient: bool, **settings: Any
    ) -> T:
        def attempt(seconds: float) -> T:
            with self.session(write=write, max_transaction_retry_time=seconds, **settings) as session:
                return session.execute_write(work) if write else session.execute_read(work)

        with self.explained():
            try:
                return attempt(QUIET_RETRY_SECONDS)
            except (Neo4jError, DriverError) as error:
                if not (patient and self._verified and error.is_retryable()):
                    raise
                # A deadlock is between this command's own batches, and no news to the user.
                if "Deadlock" not in getattr(error, "code", ""):
                    log.warning(
                        "Neo4j at %s does not take the write. Trying for %s s more.", self.address, PATIENCE_SECONDS
                    )
            return attempt(PATIENCE_SECONDS)

    def _explain(self, error: Neo4jError | DriverError) -> str:
        code = error.code if isinstance(error, Neo4jError) else ""
        if code.endswith("AuthenticationRateLimit"):
            return f"Neo4j at {self.address} saw too many wrong passwords. Check NEO4J_PASSWORD, and wait a little."
        if isinstance(error, AuthError):
            cause = "refused the username or password" if self.address.password else "needs a password"
            return f"Neo4j at {self.address} {cause}. Set NEO4J_USERNAME and NEO4J_PASSWORD."
        if code.endswith("DatabaseNotFound"):
            return f"Neo4j has no database at {self.address}. Check the name after the port, or leave it out."
        if code.endswith("CredentialsExpired"):
            return f"Neo4j at {self.address} wants a new password first. Change it in Neo4j Browser or cypher-shell."
        if code.endswith(("Security.Forbidden", "NotALeader")):
            return (
                f"Neo4j at {self.address} does not allow this: {first_line(error).rstrip('.')}. "
                "Check the user's rights, and reach a cluster with neo4j://."
            )
        if isinstance(error, ServiceUnavailable | SessionExpired):
            return (
                f"Cannot reach Neo4j at {self.address}. Check the address and that the server is running "
                "('newsgraph neo4j start' runs a local one)."
            )
        if "Memory" in code:
            return f"Neo4j at {self.address} ran out of memory. Raise its server.memory.heap.max_size."
        return f"Neo4j at {self.address} failed: {first_line(error).rstrip('.')}. Its logs and free disk may say why."


def first_line(error: Exception) -> str:
    message = error.message if isinstance(error, Neo4jError) else str(error)
    return message.strip().partition("\n")[0]
