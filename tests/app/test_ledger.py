"""A process adds up the ε that it spends on one log, in whatever form the log comes."""

import gzip
import io
from functools import partial

import polars as pl
import pytest

import tempoloom
from tempoloom.app import ledger
from tempoloom.models.errors import Unsuitable
from tempoloom.models.generators.fitting import fit
from tempoloom.models.options.generating import FitOptions
from tests.service import small_log

FRAME = pl.read_csv(io.BytesIO(small_log(20))).with_columns(shop=pl.col("sender").reverse())
"""Too small for these ε, so that a fit ends soon after its measurement."""


def spend(source, epsilon, /, **options):
    log = tempoloom.read(source, **options)
    with pytest.raises(Unsuitable, match="too few ties"):
        fit(log, FitOptions(epsilon=epsilon), partial(ledger.record, source, log))
    return ledger.spent_on(source, log)


def test_the_total_covers_files_and_frames_with_the_same_ties(tmp_path):
    FRAME.write_csv(plain := tmp_path / "log.csv")
    (packed := tmp_path / "log.csv.gz").write_bytes(gzip.compress(FRAME.reverse().write_csv().encode()))
    assert [spend(source, 0.25).epsilon for source in (plain, packed, FRAME)] == [0.25, 0.5, 0.75]
    assert spend(FRAME[1:], 0.125).epsilon == 0.125
    total = spend(FRAME, 0.25, source="receiver", target="sender", bipartite=True)
    assert (total.epsilon, total.measurements, total.same_ends) == (1.25, 4, True)


def test_other_ends_of_one_frame_have_no_total(caplog):
    spend(FRAME, 0.25)
    assert spend(FRAME, 0.25, source="sender", target="shop").same_ends is False
    assert "took different ends" in caplog.text
