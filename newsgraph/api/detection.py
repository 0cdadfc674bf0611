"""Training, scoring and explaining."""

from newsgraph.api.base import Area


class DetectionArea(Area):
    pass
