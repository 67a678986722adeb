"""EvolveGCN-H and -O (Pareja et al., AAAI 2020): link prediction, edge and node classification."""
