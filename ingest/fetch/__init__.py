"""`ingest --fetch`: the only part of loading that uses the network."""
