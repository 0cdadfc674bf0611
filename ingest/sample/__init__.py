"""A synthetic news week, for trying newsgraph without data. Nothing in it is real."""
