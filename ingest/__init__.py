"""Files to validated tables: the readers, the URL and label rules, and the sample generator."""
