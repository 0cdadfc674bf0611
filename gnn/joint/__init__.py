"""Rumour detection and stance classification learned together (Ma, Gao and Wong, 2018)."""
