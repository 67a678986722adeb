"""Networks of any size in bounded memory, as joined copies of a base network that come in time slices."""
