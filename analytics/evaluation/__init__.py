"""One harness for every model and task: splits that cannot leak, metrics with intervals, and baselines."""
