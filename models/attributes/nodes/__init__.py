"""Values that belong to nodes."""
