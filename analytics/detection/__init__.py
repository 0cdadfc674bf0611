"""Tasks and their models: training, scoring, and the evidence for a score."""
