"""What may leave a log: identifying columns, and the threshold of k-anonymity."""
