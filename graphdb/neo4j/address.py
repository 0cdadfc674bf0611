"""A Neo4j address, with its credentials kept apart from everything that is printed."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from graphdb.errors import InputError

_SCHEME = re.compile(r"(neo4j|bolt)(\+s|\+ssc)?")
_SERVER = re.compile(r"(?P<host>([\w.-]+|\[[\da-fA-F:.]+\])(:(?P<port>\d{1,5}))?)(/(?P<database>[\w.-]*))?")


@dataclass(frozen=True)
class Address:
    uri: str
    database: str | None
    username: str
    password: str | None = field(repr=False)

    def __str__(self) -> str:
        return f"{self.uri}/{self.database}" if self.database else self.uri

    @classmethod
    def parse(cls, text: str, username: str | None = None, password: str | None = None) -> "Address":
        """Read `scheme://[user:password@]host[:port][/database]`.

        The arguments win over credentials in the text, and those over the environment's.
        """
        scheme, _, rest = text.strip().partition("://")
        credentials, _, server = rest.rpartition("@")
        parts = _SERVER.fullmatch(server)
        if not (parts and _SCHEME.fullmatch(scheme.lower()) and int(parts["port"] or 0) < 1 << 16):
            # A malformed address may hold a password anywhere, so none of it is repeated.
            raise InputError(
                "That is not a Neo4j address. Write neo4j://HOST:PORT or bolt://HOST:PORT (neo4j+s:// for TLS), "
                "and set NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        given_username, _, given_password = credentials.partition(":")
        return cls(
            f"{scheme.lower()}://{parts['host']}",
            parts["database"] or None,
            username or unquote(given_username) or os.environ.get("NEO4J_USERNAME") or "neo4j",
            password or unquote(given_password) or os.environ.get("NEO4J_PASSWORD") or None,
        )
