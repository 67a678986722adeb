import pytest
from hypothesis import given
from hypothesis import strategies as st

import tempoloom
from tempoloom.models.errors import BadOption, TooLarge
from tempoloom.models.generators import fitting
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.plan import BASE, BASE_SCALE, WHOLE, GeneratorFacts, plan_sample
from tempoloom.models.layout import Clock
from tempoloom.models.options.generating import FitOptions, SampleOptions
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
                plan_sample(GeneratorFacts(FitOptions(epsilon=1), clock=clock), SampleOptions(**options))
        else:
            plan_sample(GeneratorFacts(FitOptions(epsilon=1), clock=clock), SampleOptions(**options))


def test_the_library_measures_nothing_for_a_mistyped_start(tmp_path, monkeypatch):
    (log := tmp_path / "log.csv").write_bytes(small_log())
    monkeypatch.setattr(fitting, "measure", lambda *_: pytest.fail("ε was spent"))
    with pytest.raises(BadOption, match="give a date"):
        tempoloom.generate(log, epsilon=1, start="2030-13-01")


def planned(events, **options):
    outline = Outline(clock=Clock(), first=0, step=1, cycle=10**6)
    return plan_sample(GeneratorFacts(FitOptions(), events, outline), SampleOptions(**options))


@given(st.integers(1, 10**6), st.integers(1, 1000))
def test_a_whole_scale_is_divided_exactly_into_bases_of_bounded_size(events, scale):
    copies = planned(events, scale=scale).copies
    assert 1 <= copies <= scale
    assert events * scale / copies <= max(WHOLE, 2 * events)
    assert scale % copies == 0


@given(st.integers(1, 10**6), st.floats(0.1, 100), st.floats(0.0001, 10), st.floats(1, 2))
def test_a_longer_period_has_the_same_copies_and_chunks(events, scale, cycles, longer):
    short, long = (planned(events, scale=scale, duration=f"{each:f}x") for each in (cycles, cycles * longer))
    chunks = list(short.chunks())
    assert (short.copies, chunks) == (long.copies, list(long.chunks())[: len(chunks)])
    assert short.base_scale < 2 * BASE_SCALE


@given(st.integers(1000, 10**6), st.integers(1, 2000))
def test_memory_does_not_grow_with_the_duration_and_little_is_made_in_vain(events, cycles):
    chunks = list(planned(events, duration=f"{cycles}x").chunks())
    assert max(chunks) * events <= max(BASE, events)
    assert cycles <= sum(chunks) <= 1.25 * cycles


def test_very_many_cycles_are_refused_however_few_events_they_have():
    assert planned(2, duration="1000000x").events == 2_000_000
    with pytest.raises(TooLarge, match="period 30,000,000 times") as refusal:
        planned(2, duration="30000000x")
    assert refusal.value.field == "duration"


def test_the_seed_is_the_given_one_or_the_generators_or_drawn():
    def seed(fitted, given):
        return plan_sample(GeneratorFacts(FitOptions(seed=fitted)), SampleOptions(seed=given)).options.seed

    assert (seed(5, 0), seed(0, None)) == (0, 0)
    assert len({seed(None, None) for _ in range(3)}) > 1
