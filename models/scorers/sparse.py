"""Sparse products and sums over segments, repeatable on every device and quick to differentiate."""

from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from tempoloom.models.graph.arrays import Ints


class Rows(NamedTuple):
    """A matrix in compressed rows."""

    starts: Tensor
    columns: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: csr_array, device: torch.device) -> Self:
        starts, columns = (
            torch.tensor(part, dtype=torch.int64, device=device) for part in (matrix.indptr, matrix.indices)
        )
        return cls(starts, columns, torch.tensor(matrix.data, dtype=torch.float32, device=device))

    def times(self, dense: Tensor) -> Tensor:
        # Unlike torch.sparse.mm, this adds in a fixed order on a GPU.
        return embedding_bag(
            self.columns,
            dense.detach().contiguous(),
            self.starts,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )


class Adjacency(NamedTuple):
    """Â = D^(−1/2) (A + I) D^(−1/2), where D holds the row sums of A + I (Kipf and Welling, 2017)."""

    rows: Rows
    transposed: Rows

    @classmethod
    def of(cls, receiver: Ints, sender: Ints, size: int, device: torch.device) -> Self:
        """A pair that is listed several times weighs as much more."""
        loops = np.arange(size)
        row, column = np.concatenate([receiver, loops]), np.concatenate([sender, loops])
        scale = np.bincount(row) ** -0.5
        matrix = csr_array((scale[row] * scale[column], (row, column)), shape=(size, size))
        return cls(Rows.of(matrix, device), Rows.of(matrix.T.tocsr(), device))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return cast(Tensor, _Product.apply(self, dense))  # type: ignore[no-untyped-call]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Adjacency, dense: Tensor) -> Tensor:
        context.transposed = matrix.transposed
        return matrix.rows.times(dense)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.transposed.times(gradient)


def segment_softmax(score: Tensor, segment: Tensor, count: int) -> Tensor:
    """A softmax within each segment, such as the members of one hyperedge."""
    top = score.new_zeros(count).scatter_reduce(0, segment, score.detach(), "amax", include_self=False)
    weight = (score - top.index_select(0, segment)).exp()
    return weight / segment_sum(weight, segment, count).index_select(0, segment)


def segment_sum(rows: Tensor, segment: Tensor, count: int) -> Tensor:
    return rows.new_zeros(count, *rows.shape[1:]).index_add(0, segment, rows)
