"""One module for each format. `ingest.reader` finds them, and says how to write one."""
