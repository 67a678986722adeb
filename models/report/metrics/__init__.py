"""The kinds of figure, each with its error, its summary and its chart."""
