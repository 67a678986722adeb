"""Reading logs as people have them, and writing them back in the same form."""
