"""The store that needs no server: DuckDB holds the data, and Cypher runs on a Ladybug copy."""
