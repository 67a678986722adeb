"""Arrays, events, time scales and communities: what generators, reports and scorers all build on."""
