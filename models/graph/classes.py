"""Nodes in classes, such as departments, and how much each two classes are to meet."""

from typing import NamedTuple

from tempoloom.models.graph.arrays import Doubles, Ints


class NodeClasses(NamedTuple):
    of_node: Ints
    cell: Ints
    """[events or ties, source's class, target's class]. Pairs of classes may share a cell."""
    shares: Doubles
    """[events or ties, cell]"""
