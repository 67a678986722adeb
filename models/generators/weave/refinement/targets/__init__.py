"""The statistics that refinement aims at: a module for each family, and a table of them."""
