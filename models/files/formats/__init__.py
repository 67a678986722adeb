"""File formats: a module each, listed in `registry.FORMATS`."""
