"""NAT: Luo and Li, "Neighborhood-aware Scalable Temporal Network Representation Learning", LoG 2022."""
