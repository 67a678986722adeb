"""A made-up shop's till lines, with all the kinds of column that such a table has."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl


def till(baskets=500, guests=0.2, seed=0):
    rng = np.random.default_rng(seed)
    household = rng.integers(1, 121, baskets)
    when = np.sort(rng.choice(90 * 86_400, baskets, replace=False))
    basket = np.repeat(np.arange(baskets), rng.integers(1, 8, baskets))
    rows, product = len(basket), rng.integers(1, 201, len(basket))
    staff = np.array([a + b for a in "BJKMRS" for b in "DGT"])[
        when * 6 // when[-1].item() % 6 * 3 + household % 3
    ]
    returns = np.where(np.arange(rows) % 25 == 24, np.arange(rows) - rng.integers(1, 20, rows), -1)
    return pl.DataFrame(
        {
            "line": [f"L{row:06}" for row in range(rows)],
            "household_id": pl.Series(household).set(pl.Series(rng.random(baskets) < guests), None)[basket],
            "store_id": rng.integers(1, 9, baskets)[basket],
            "basket_id": 31_198_000 + 3 * basket,
            "product_id": product,
            "sales_value": rng.integers(1, 40, 201)[product] / 4,
            "retail_disc": rng.integers(1, 40, rows) / 4 * (rng.random(rows) < 0.3),
            "served": staff[basket],
            "country": np.array(["United Kingdom", "France", "EIRE", "Spain"])[household % 4][basket],
            "note": [f"left with the neighbour at number {row} as agreed" for row in range(rows)],
            "return_of": [None if row < 0 else f"L{row:06}" for row in returns],
            "sold_at": [datetime(2024, 1, 1) + timedelta(seconds=int(each)) for each in when[basket]],
        }
    )
