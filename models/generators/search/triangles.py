"""The triangles that one tie is in, and those that a swap would break and make."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tempoloom.models.compiled import inline, signed, step, unsigned
from tempoloom.models.generators.search.graph import Graph, degree_of, find, may_be_tied


class Triangle(NamedTuple):
    """Three nodes, and the tie between each two."""

    a: int
    b: int
    c: int
    ab: int
    ac: int
    bc: int


OnTriangle = Callable[[Any, Triangle, float, Any], None]
"""Given a model, adds a triangle so many times to a change."""


@step
def list_corners(graph: Graph, a: int, b: int, x: int, y: int, stride: int) -> int:
    """Fill `corners` with the common neighbours of a and b, other than x and y. Return their number.

    Each pass is short and has few branches, so that its reads from memory overlap.
    """
    corners, likely, found = graph.corners, 0, 0
    for near in range(graph.stubs[a], graph.stubs[a + 1], stride):
        corners[unsigned(likely)].near = near
        likely += may_be_tied(graph, b, signed(graph.neighbour[unsigned(near)]))
    for k in range(likely):
        near, corner = unsigned(corners[k].near), corners[unsigned(found)]
        c = signed(graph.neighbour[near])
        far = find(graph, b, c)
        corner.c, corner.ac, corner.bc = c, graph.end[near] >> 1, graph.end[far] >> 1
        found += (far >= 0) & (c != x) & (c != y)
    return found


@inline
def add_triangles(
    on_triangle: OnTriangle,
    model: Any,
    tie: tuple[int, int, int],
    but: tuple[int, int],
    times: float,
    most_looks: int,
    change: Any,
) -> int:
    """Add the triangles of a tie (its number and nodes) in `model.graph`, `but` those with two other nodes.

    Where both of its nodes have over `most_looks` neighbours, they are estimated. Return the work.
    """
    graph, (ab, a, b) = model.graph, tie
    if degree_of(graph, a) > degree_of(graph, b):
        a, b = b, a
    stride = 1 + degree_of(graph, a) // most_looks
    found = list_corners(graph, a, b, but[0], but[1], stride)
    for k in range(found):
        corner = graph.corners[unsigned(k)]
        triangle = Triangle(a, b, signed(corner.c), ab, signed(corner.ac), signed(corner.bc))
        on_triangle(model, triangle, times * stride, change)
    return degree_of(graph, a) // stride + 4 * found


@inline
def swap_triangles(on_triangle: OnTriangle, model: Any, i: int, j: int, most_looks: int, change: Any) -> int:
    """Add what swapping ends i and j would do to the triangles. Return the work."""
    node, work = model.graph.node, 0
    for end, other in ((i, j), (j, i)):
        stays, leaves = signed(node[end ^ 1]), signed(node[end])
        comes, opposite = signed(node[other]), signed(node[other ^ 1])
        for b, but, sign in ((leaves, (comes, comes), -1.0), (comes, (leaves, opposite), 1.0)):
            work += add_triangles(on_triangle, model, (end >> 1, stays, b), but, sign, most_looks, change)
    return work
