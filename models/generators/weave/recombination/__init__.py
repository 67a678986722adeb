"""Recombination: why no synthetic tie, node or timestamp stands for a real one."""
