"""Sparse products and sums over segments, repeatable on every device and quick to differentiate."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from tempoloom.models.graph.arrays import Ints


def _linear_map(matrix: csr_array, device: torch.device) -> Callable[[Tensor], Tensor]:
    """Multiplies a dense matrix from the left. Unlike torch.sparse.mm, it adds in a fixed order on a GPU."""
    starts = torch.tensor(matrix.indptr[:-1], dtype=torch.int64, device=device)
    columns = torch.tensor(matrix.indices, dtype=torch.int64, device=device)
    values = torch.tensor(matrix.data, dtype=torch.float32, device=device)
    return partial(embedding_bag, columns, offsets=starts, mode="sum", per_sample_weights=values)


class Adjacency(NamedTuple):
    """Â = D^(−1/2) (A + I) D^(−1/2), where D holds the row sums of A + I (Kipf and Welling, 2017)."""

    times: Callable[[Tensor], Tensor]
    transposed_times: Callable[[Tensor], Tensor]

    @classmethod
    def of(cls, receiver: Ints, sender: Ints, size: int, device: torch.device) -> Self:
        """A pair that is listed several times weighs as much more."""
        loops = np.arange(size)
        row, column = np.concatenate([receiver, loops]), np.concatenate([sender, loops])
        scale = np.bincount(row) ** -0.5
        matrix = csr_array((scale[row] * scale[column], (row, column)), shape=(size, size))
        return cls(_linear_map(matrix, device), _linear_map(matrix.T.tocsr(), device))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return cast(Tensor, _Product.apply(self, dense))  # type: ignore[no-untyped-call]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Adjacency, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix.times(dense.detach().contiguous())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.transposed_times(gradient.contiguous())


def segment_softmax(score: Tensor, segment: Tensor, count: int) -> Tensor:
    """A softmax within each segment, such as the members of one hyperedge."""
    top = score.new_zeros(count).scatter_reduce(0, segment, score.detach(), "amax", include_self=False)
    weight = (score - top.index_select(0, segment)).exp()
    return weight / segment_sum(weight, segment, count).index_select(0, segment)


def segment_sum(rows: Tensor, segment: Tensor, count: int) -> Tensor:
    return rows.new_zeros(count, *rows.shape[1:]).index_add(0, segment, rows)
