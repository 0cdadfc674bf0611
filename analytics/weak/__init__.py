"""Weak labels: what readers' reports say about the articles that nobody has labelled."""

TASK = "weak"
