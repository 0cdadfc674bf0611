"""The questions that newsgraph answers, and the pipelines that answer them."""
