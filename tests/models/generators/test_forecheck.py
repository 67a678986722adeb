import pytest

import tempoloom
from tempoloom.models.errors import BadOption
from tempoloom.models.generators import generator
from tempoloom.models.generators.forecheck import check_before_spending
from tempoloom.models.layout import Clock
from tempoloom.models.options.generating import SampleOptions
from tests.service import small_log

PLAIN = [Clock(), Clock(decimals=3)]
EPOCH = [Clock(ticks_per_second=1), Clock(decimals=9, ticks_per_second=10**9)]
DATES = [clock.model_copy(update={"pattern": "%Y-%m-%d %H:%M:%S"}) for clock in EPOCH]


@pytest.mark.parametrize(
    ("options", "refused_for"),
    [
        ({"start": "2030-13-01"}, PLAIN + EPOCH + DATES),
        ({"start": "2030-01-01", "duration": "0.001x"}, PLAIN),
        ({"start": "2030"}, DATES),
        ({"start": "2500-01-01"}, PLAIN),  # too late for nanoseconds, but one row can bring those
        ({"duration": "28d"}, PLAIN),
        ({"duration": "0.2"}, []),
        ({"duration": "20000y"}, PLAIN + EPOCH + DATES),
    ],
)
def test_only_the_kind_of_the_times_decides(options, refused_for):
    for clock in PLAIN + EPOCH + DATES:
        if clock in refused_for:
            with pytest.raises(BadOption, match=f"^{next(iter(options))}: "):
                check_before_spending("weave", SampleOptions(**options), clock)
        else:
            check_before_spending("weave", SampleOptions(**options), clock)


def test_the_library_measures_nothing_for_a_mistyped_start(tmp_path, monkeypatch):
    (log := tmp_path / "log.csv").write_bytes(small_log())
    monkeypatch.setattr(generator, "measure", lambda *_: pytest.fail("ε was spent"))
    with pytest.raises(BadOption, match="give a date"):
        tempoloom.generate(log, epsilon=1, start="2030-13-01")
