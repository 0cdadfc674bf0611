"""Text as numbers: sentence vectors, TF-IDF, and the cleaning and language checks that come before them."""
