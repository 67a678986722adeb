"""What fitting keeps of a log's ties, nodes and clock."""
