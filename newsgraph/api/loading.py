"""Loading files."""

from newsgraph.api.base import Area


class LoadingArea(Area):
    pass
