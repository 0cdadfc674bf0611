"""What follows from the loaded rows: articles and sources from links, claims, and stance edges from threads."""
