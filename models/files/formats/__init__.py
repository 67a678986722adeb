"""File formats: each turns bytes into a table of text, or a log into bytes."""
