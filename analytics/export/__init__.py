"""The graph, or a part of it, on its way to other tools."""
