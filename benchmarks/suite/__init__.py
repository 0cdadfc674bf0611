"""Every feature, timed through each interface, on each store, at each size: `python -m benchmarks`."""
