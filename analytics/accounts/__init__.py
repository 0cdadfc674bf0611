"""Which accounts deserve a review."""
