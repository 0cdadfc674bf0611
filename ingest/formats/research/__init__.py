"""Research data sets as their authors published them. docs/datasets.md gives the credits."""
