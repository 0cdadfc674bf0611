"""The `_State` node, and what a write in progress knows about it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from graphdb.neo4j.connection import Connection
from graphdb.state import State

if TYPE_CHECKING:
    from graphdb.neo4j.mirror import Mirror
    from graphdb.neo4j.writes import Writer


@dataclass
class Status:
    state: State
    staged: str | None
    """Set while staged results are not wholly promoted."""
    promotions: int


@dataclass
class OpenWrite:
    writer: Writer
    description: str
    before: State
    mirror: Mirror

    def ended(self, now: State) -> State:
        """The state after this write. Versions rise again, which outdates whatever read it half done."""
        return replace(
            now,
            version=now.version + (now.version != self.before.version),
            data_version=now.data_version + (now.data_version != self.before.data_version),
            unfinished=[other for other in now.unfinished if other != self.description],
        )


def find_status(connection: Connection, *, patient: bool) -> Status | None:
    """Ask a cluster's leader. Other members may lag, and the reads that follow wait until they have caught up."""
    query = "MATCH (state:_State) RETURN state.json, state.staged, state.promotions"
    for text, staged, promotions in connection.fetch(query, patient=patient, leader=True):
        return Status(State.from_json(text, str(connection.address)), staged, promotions)
    return None
