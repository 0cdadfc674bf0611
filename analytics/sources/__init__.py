"""Which sources can be trusted."""
