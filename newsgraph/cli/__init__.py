"""The command line: a thin skin on `Workspace`, one module for each area."""
