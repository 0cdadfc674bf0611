"""Every error that a user can cause or mend. Each message is one line with the cause and the remedy.

NewsgraphError
├── InputError      a file, option or argument cannot be used
├── NotFoundError   no such node, model or query
├── ModelError      a model cannot be trained, loaded or applied
├── QueryError      a Cypher query was refused, failed or ran too long
└── StoreError      the store cannot be reached, opened or written
    └── NoWorkspaceError    nothing has been written to it yet
"""


class NewsgraphError(Exception):
    """The root of the tree; the command line prints these without a traceback."""


class InputError(NewsgraphError):
    """A file, option or argument cannot be used."""


class NotFoundError(NewsgraphError):
    """No such node, model or query."""


class ModelError(NewsgraphError):
    """A model cannot be trained, loaded or applied."""


class QueryError(NewsgraphError):
    """A Cypher query was refused, failed or ran too long."""


class StoreError(NewsgraphError):
    """The store cannot be reached, opened or written."""


class NoWorkspaceError(StoreError):
    """Nothing has been written to the store yet."""

    def __init__(self, location: str) -> None:
        super().__init__(
            f"There is no workspace at {location}. Load files with 'newsgraph ingest', "
            "or name another workspace with --db."
        )
