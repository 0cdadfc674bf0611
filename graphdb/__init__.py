"""The schema, the `Store` interface and its two implementations."""
