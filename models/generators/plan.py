"""The plan of a sample: what is refused, its seed, its size, its cost, and how the work is divided.

The library, the service and the generator all ask here, each with the facts that it has so far.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

from tempoloom.models.errors import BadOption, TooLarge, Unsuitable
from tempoloom.models.generators.method import Period
from tempoloom.models.generators.outline import Outline, split_duration
from tempoloom.models.layout import Clock
from tempoloom.models.options.base import draw_seed
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.methods import method_named
from tempoloom.models.settings import Settings

WHOLE = 2_000_000
"""A network of the log's own period and up to this cost is sampled whole, with no node a copy of another."""
BASE, BASE_SCALE = 300_000, 10
"""The most cost of a chunk of any other's base, and scale. More repeat less, and delay the first rows."""
LEAST_COST = 1000
"""Of one cycle at scale 1, however few events it has. A cost is the events that take as long to sample."""
WASTE = 0.25
"""A period is cut from whole chunks, so a chunk has at most this share of the cycles before it."""

NOT_PRIVATE = {
    "keep_ids": "a real id would show that its node is in the log",
    "id_style": "the shape of the real ids is not measured privately",
    "oversample": "episodes are too rare to be measured privately",
}
"""The options that would void a guarantee, and why."""


class GeneratorFacts(NamedTuple):
    """What is known of a generator. With fewer facts, some refusals come only later."""

    fitting: FitOptions
    events: int = 0
    outline: Outline | None = None
    clock: Clock | None = None
    """In place of an outline that may not be used."""
    has_ids: bool = True
    has_id_shapes: bool = True

    @classmethod
    def before_fit(cls, fitting: FitOptions, events: int, outline: Outline | None) -> Self:
        """From the log. A refusal by its size or period would tell of them, so a private fit hides both."""
        if fitting.epsilon is None:
            return cls(fitting, events, outline)
        return cls(fitting, clock=outline.clock if outline else None)


@dataclass(frozen=True)
class SamplePlan:
    """A network is cut from an endless one: `copies` joined copies of a base, made in chunks of whole cycles.

    Neither depends on where it is cut, so a longer period begins with the rows of a shorter one.
    """

    options: SampleOptions
    """With a seed."""
    period: Period | None
    """None for the log's own."""
    after: int | None
    """The tick from which rows are wanted."""
    cycles: float
    """The period's length, in lengths of the log."""
    events: int
    """About how many the network will have."""
    copies: int
    chunk_cycles: int
    """The most in one chunk."""

    @property
    def base_scale(self) -> float:
        return self.options.scale / self.copies

    @property
    def has_chunks(self) -> bool:
        """Whether the base is made in more than one."""
        return self.cycles > 1

    @property
    def endless(self) -> str:
        """All that decides the endless network, besides the generator."""
        options = self.options.model_dump_json(exclude={"duration", "until", "after"})
        return f"{options} {self.period and self.period.start} {self.copies} {self.chunk_cycles}"

    def chunks(self) -> Iterator[int]:
        """The cycles in each."""
        done = 0
        while done < self.cycles:
            yield (size := min(max(int(WASTE * done), 1), self.chunk_cycles))
            done += size


def plan_sample(facts: GeneratorFacts, options: SampleOptions, *, in_memory: bool = False) -> SamplePlan:
    """The plan, or a refusal before any work is done. `in_memory` says that the network is wanted whole."""
    _check_options(facts, options)
    seed = next(seed for seed in (options.seed, facts.fitting.seed, draw_seed()) if seed is not None)
    period, cycles = _period(facts, options)
    after = _after(facts.outline, period, options.after)
    more = (options.oversample - 1) * (facts.outline.in_episodes if facts.outline else 0)
    per_cycle, settings = facts.events * (1 + more) * options.scale, Settings()

    events, cost = round(per_cycle * cycles), max(per_cycle, LEAST_COST * ceil(options.scale))
    is_open = options.duration is not None or options.until is not None
    copies = _copies(options.scale, cost) if is_open or cost > WHOLE else 1
    chunk_cycles = max(int(min(BASE, settings.max_memory_events) * copies // cost), 1)

    end = "duration" if options.until is None else "until"
    field, advice = (end, "Shorten the duration.") if cycles > 1 else ("scale", "Lower the scale.")
    limit = f"the limit is {settings.max_network_events:,} (TEMPOLOOM_MAX_NETWORK_EVENTS). {advice}"
    if events > settings.max_network_events:
        raise TooLarge(f"These options would make {events:,} events, and {limit}", field=field)
    if cycles > 1 and (total := round(cost * ceil(cycles) / copies)) > settings.max_network_events:
        raise TooLarge(
            f"These options would go through the log's period {ceil(cycles):,} times, which takes as long as "
            f"{total:,} events, and {limit}",
            field=field,
        )
    check_memory(round(per_cycle / copies), "Lower the scale, or use a shorter log.")
    if period and after is not None:
        events = round(per_cycle * period._replace(start=after).cycles)
    if in_memory:
        check_memory(events)
    options = options.model_copy(update={"seed": seed})
    return SamplePlan(options, period, after, cycles, events, copies, chunk_cycles)


def check_memory(events: int, advice: str = "Take the network in pieces, with `stream`.") -> None:
    if events > (limit := Settings().max_memory_events):
        raise TooLarge(
            f"These options would hold {events:,} events in memory at once, and the limit is {limit:,} "
            f"(TEMPOLOOM_MAX_MEMORY_EVENTS). {advice}"
        )


def _check_options(facts: GeneratorFacts, options: SampleOptions) -> None:
    options.check_for(method_named(facts.fitting.method))
    for name, reason in NOT_PRIVATE.items() if facts.fitting.epsilon is not None else ():
        if getattr(options, name) != SampleOptions.model_fields[name].default:
            raise BadOption(f"{name} cannot go with differential privacy: {reason}.", field=name)
    if options.after is not None and options.seed is None and facts.fitting.seed is None:
        raise BadOption("after needs the seed of the network that it continues.", field="seed")
    if options.keep_ids and not facts.has_ids:
        raise BadOption(
            "This generator was saved without the real ids. "
            "Fit it again with --with-ids (with_ids=True in Python).",
            field="keep_ids",
        )
    if options.id_style == "like" and not facts.has_id_shapes:
        raise BadOption("This generator does not know the shape of the ids. Fit it again.", field="id_style")
    if options.oversample > 1 and facts.outline and facts.outline.no_episodes:
        raise Unsuitable(
            f"oversample: there are no episodes to multiply, as {facts.outline.no_episodes}.",
            field="oversample",
        )


def _period(facts: GeneratorFacts, options: SampleOptions) -> tuple[Period | None, float]:
    """The period and its cycles, as far as the facts tell."""
    if facts.outline:
        period = facts.outline.period(options)
        return period, period.cycles if period else 1
    amount, unit = split_duration("1x" if options.duration is None else options.duration)
    if clock := facts.clock:
        # Only what a statement makes public has a say: whether times are dates, epoch numbers or plain ones.
        per_unit = clock.ticks_per_second and max(clock.ticks_per_second // 10**clock.decimals, 1)
        any_log = Outline(
            clock=Clock(pattern=clock.pattern, ticks_per_second=per_unit), first=0, step=1, cycle=1
        )
        any_log.resolve(None, options.start)
        for field in "until", "after":
            if (text := getattr(options, field)) is not None:
                any_log.moment(text, field)
        any_log.resolve(f"{ceil(amount)}{unit}", options.start)  # the noisy step says what is too short
    return None, float(amount) if unit == "x" else 1


def _after(outline: Outline | None, period: Period | None, after: str | None) -> int | None:
    if outline is None or period is None or after is None:
        return None
    if (tick := outline.moment(after, "after")) >= period.stop:
        raise BadOption(
            f"after: the period already ends at {outline.shown(period.stop)}. "
            "Give a later until, or a longer duration: it counts from the network's start.",
            field="after",
        )
    return max(tick, period.start)


def _copies(scale: float, cost: float) -> int:
    """The copies that make a cycle of this cost. Their scale is at least 1, and whole if it can be."""
    most = min(BASE_SCALE, BASE * scale / cost)
    if most >= scale or scale < 2:
        return 1
    return int(scale // min(range(max(int(most), 1), 0, -1), key=lambda each: scale % each))
