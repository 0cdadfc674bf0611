"""Cells as people write them, turned into the schema's types, a whole column at a time."""
