"""The default detector: every kind of evidence about an article, weighed by how well it predicts the labels."""
