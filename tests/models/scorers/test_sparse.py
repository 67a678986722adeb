import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.scorers.sparse import Adjacency


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=20))
def test_product_and_gradient_match_the_dense_formula(pairs):
    receiver, sender = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    dense = torch.eye(6)
    for row, column in pairs:
        dense[row, column] += 1
    scale = torch.diag(dense.sum(1) ** -0.5)
    dense = scale @ dense @ scale
    rows, upstream = torch.arange(18.0).reshape(6, 3).requires_grad_(), torch.arange(18.0).reshape(6, 3).cos()

    product = Adjacency.of(receiver, sender, 6, torch.device("cpu")) @ rows
    product.backward(upstream)

    torch.testing.assert_close(product, dense @ rows)
    torch.testing.assert_close(rows.grad, dense.T @ upstream)
