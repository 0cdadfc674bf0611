"""The methods of `Workspace`, one module for each area."""
