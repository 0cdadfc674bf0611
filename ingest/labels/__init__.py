"""Ratings resolved into labels."""
