"""Scoring sources."""

from newsgraph.api.base import Area


class SourcesArea(Area):
    pass
