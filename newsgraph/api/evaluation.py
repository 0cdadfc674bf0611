"""Measuring models."""

from newsgraph.api.base import Area


class EvaluationArea(Area):
    pass
