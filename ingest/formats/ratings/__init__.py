"""Judgements by fact-checkers and raters. `ingest.labels` resolves them into labels."""
