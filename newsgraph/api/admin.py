"""Looking after stores."""

from newsgraph.api.base import Area


class AdminArea(Area):
    pass
