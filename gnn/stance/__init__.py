"""What a post, or an article's body, says about a story."""
