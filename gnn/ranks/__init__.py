"""Sharing work among the processes that `torchrun` starts. Without it, each function here just does the work."""
