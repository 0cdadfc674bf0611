"""What a store records about itself."""

import json
from dataclasses import asdict, dataclass, field
from uuid import uuid4

from graphdb.errors import StoreError
from graphdb.schema import FORMAT_VERSION


@dataclass
class State:
    id: str = field(default_factory=lambda: uuid4().hex)
    format_version: int = FORMAT_VERSION
    version: int = 0
    """Rises with every change, results included."""
    data_version: int = 0
    """Rises when given data or labels change. A run that saw a lower one is out of date."""
    unfinished: list[str] = field(default_factory=list)
    """The writes that began and did not end. Always empty on a store whose writes are one transaction."""

    @property
    def settled_version(self) -> int | None:
        """The `data_version`, unless a write may be under way: that changes rows without raising it again."""
        return None if self.unfinished else self.data_version

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str, location: str) -> "State":
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise StoreError(
                f"{location} is in format version {fields['format_version']}, and this newsgraph reads up to "
                f"version {FORMAT_VERSION}. Upgrade newsgraph to open it."
            )
        return cls(**fields)
