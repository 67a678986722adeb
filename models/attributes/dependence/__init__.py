"""How a column depends on others, on the graph and on time."""
