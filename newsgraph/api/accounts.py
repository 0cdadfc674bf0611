"""Finding accounts to review."""

from newsgraph.api.base import Area


class AccountsArea(Area):
    pass
