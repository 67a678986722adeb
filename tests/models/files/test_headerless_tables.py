"""Without a header, an amount is never taken for an end."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.inspection import inspect

N, RNG = 1500, np.random.default_rng(0)
EPOCH = np.sort(RNG.integers(1_700_000_000, 1_710_000_000, N))
CUSTOMER, PRODUCT = RNG.integers(1, 301, N), RNG.integers(1, 81, N)
POPULAR = RNG.zipf(1.5, N).clip(max=400)
AMOUNTS = {
    "quantity": RNG.integers(1, 6, N),
    "count": RNG.geometric(0.2, N),
    "cents": RNG.lognormal(7, 1, N).astype(int),
    "change": RNG.integers(-50, 50, N),
}


def table(*columns, separator=","):
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return frame.write_csv(include_header=False, separator=separator)


def ends(path):
    """The numbers of the two columns, and whether they were only offered."""
    try:
        found, asked = [inspect(path).roles], False
    except BadFile as refusal:
        found, asked = [choice["options"] for choice in refusal.choices], True
    return [tuple(int(each[end][-1]) for end in ("source", "target")) for each in found], asked


def test_a_quantity_between_the_ends_is_passed_over(saved):
    assert ends(saved(table(EPOCH, CUSTOMER, AMOUNTS["quantity"], PRODUCT))) == ([(2, 4)], False)


@pytest.mark.parametrize(("amount", "separator"), list(product(AMOUNTS, ",\t")))
def test_the_ends_are_right_or_among_those_offered(saved, amount, separator):
    values = AMOUNTS[amount]
    for columns, right in [
        ((EPOCH, CUSTOMER, values, PRODUCT), (2, 4)),
        ((CUSTOMER, values, PRODUCT, EPOCH), (1, 3)),
        ((np.arange(N) // 7, CUSTOMER, PRODUCT, values), (2, 3)),
    ]:
        assert right in ends(saved(table(*columns, separator=separator)))[0]
    assert ends(saved(table(EPOCH, CUSTOMER, PRODUCT, values, separator=separator))) == ([(2, 3)], False)


def test_a_short_list_of_shops_does_not_give_way_to_an_amount(saved):
    offered, asked = ends(saved(table(EPOCH, CUSTOMER, AMOUNTS["quantity"], AMOUNTS["cents"])))
    assert asked
    assert (2, 3) in offered


@pytest.mark.parametrize(("comment", "separator"), [("", " "), ("% bip weighted\n", "\t")])
def test_an_edge_list_begins_with_its_ends(saved, comment, separator):
    text = comment + table(CUSTOMER, POPULAR, RNG.integers(1, 101, N), EPOCH, separator=separator)
    assert ends(saved(text)) == ([(1, 2)], False)
