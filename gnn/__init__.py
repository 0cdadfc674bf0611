"""Encoders, DGL sampling, the neural models and their training loop."""
