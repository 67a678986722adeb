"""The statistics that wiring aims at: a module for each family, and a table of them."""
