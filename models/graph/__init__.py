"""Arrays, events, ties, triangles and communities: what generators, reports and scorers all build on."""
