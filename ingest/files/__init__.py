"""Bytes to rows: unpacking, and the layouts that many formats share (delimited text, JSON, sheets, Parquet)."""
