"""The explorer: a local web app over `Workspace`, and the same pages as one file or in a notebook."""
