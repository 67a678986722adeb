"""What a table's columns mean: its header, the roles of its columns, and the types of their values."""
