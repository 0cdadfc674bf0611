"""Ties that nobody observed: reused pictures, and texts that resemble one another."""
