"""X, formerly Twitter: the two APIs, browser captures, and the tables made from them."""
