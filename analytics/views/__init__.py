"""What the explorer and reports show, answered quickly from a copy of the graph in memory."""
