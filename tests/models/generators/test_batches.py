import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp

import tempoloom


@pytest.mark.usefixtures("hasty")
def test_blocks_keep_their_sizes_and_have_one_time_each():
    rng = np.random.default_rng(0)
    block = np.arange(300).repeat(rng.geometric(0.1, 300))
    source, time = rng.integers(400, size=len(block)), 1_700_000_000 + np.cumsum(rng.integers(5, 60, 300))
    ends = {"source": source, "target": (source + rng.integers(1, 400, len(block))) % 400}
    real = pl.DataFrame(ends | {"time": time[block], "block_id": 9000 + block})
    made = tempoloom.fit(real, source="source", target="target", time="time").sample(seed=1).to_frame()
    assert (
        made["time"].n_unique() == made["block_id"].n_unique() == made.select("time", "block_id").n_unique()
    )
    sizes = (each.group_by("block_id").len()["len"] for each in (made, real))
    assert ks_2samp(*sizes, method="asymp").statistic < 0.12
