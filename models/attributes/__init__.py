"""Extra columns on events and nodes, carried through by one model for every generator."""
