"""How stories spread."""
