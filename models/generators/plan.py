"""The plan of a sample: what is refused, its seed, its size, its cost, and how the work is divided.

The library, the service and the generator all ask here, each with the facts that it has so far.
"""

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
"""A network of up to this cost is sampled whole, with no node a copy of another."""
BASE = 250_000
"""The cost of one chunk of a larger one's base: more repeat less, and make the first rows come later."""
LEAST_COST = 1000
"""Of one cycle at scale 1, however few events it has. A cost is the events that take as long to sample."""
WASTE = 2
"""A short period is cut from whole cycles. They may hold so many times its events, or those of the log."""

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
    """A network is `copies` joined copies of a base, which is made in chunks of whole cycles."""

    options: SampleOptions
    """With a seed."""
    period: Period | None
    """None for the log's own."""
    cycles: float
    """The network's length, in lengths of the log."""
    events: int
    """About how many the network will have."""
    copies: int
    chunk_cycles: int

    @property
    def base_scale(self) -> float:
        return self.options.scale / self.copies

    @property
    def has_chunks(self) -> bool:
        """Whether the base is made in more than one."""
        return self.chunk_cycles < self.cycles


def plan_sample(facts: GeneratorFacts, options: SampleOptions, *, in_memory: bool = False) -> SamplePlan:
    """The plan, or a refusal before any work is done. `in_memory` says that the network is wanted whole."""
    _check_options(facts, options)
    seed = next(seed for seed in (options.seed, facts.fitting.seed, draw_seed()) if seed is not None)
    period, cycles = _period(facts, options)
    more = (options.oversample - 1) * (facts.outline.in_episodes if facts.outline else 0)
    per_cycle, settings = facts.events * (1 + more) * options.scale, Settings()

    events, cost = round(per_cycle * cycles), max(per_cycle, LEAST_COST * ceil(options.scale))
    copies = _copies(options.scale, cost * ceil(cycles), cycles / ceil(cycles))
    room = min(WHOLE if cost * ceil(cycles) <= WHOLE else BASE, settings.max_memory_events)
    chunk_cycles = min(max(int(room * copies // cost), 1), ceil(cycles))

    field, advice = ("duration", "Shorten the duration.") if cycles > 1 else ("scale", "Lower the scale.")
    limit = f"the limit is {settings.max_network_events:,} (TEMPOLOOM_MAX_NETWORK_EVENTS). {advice}"
    if events > settings.max_network_events:
        raise TooLarge(f"These options would make {events:,} events, and {limit}", field=field)
    if cycles > 1 and (total := round(cost * ceil(cycles) / copies)) > settings.max_network_events:
        raise TooLarge(
            f"These options would go through the log's period {ceil(cycles):,} times, which takes as long as "
            f"{total:,} events, and {limit}",
            field=field,
        )
    check_memory(round(per_cycle * chunk_cycles / copies), "Lower the scale, or use a shorter log.")
    if in_memory:
        check_memory(events)
    return SamplePlan(options.model_copy(update={"seed": seed}), period, cycles, events, copies, chunk_cycles)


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
        any_log.resolve(f"{ceil(amount)}{unit}", options.start)  # the noisy step says what is too short
    return None, float(amount) if unit == "x" else 1


def _copies(scale: float, cost: float, used: float) -> int:
    """Into how many copies a network is divided. Their scale is at least 1, and whole where it can be.

    `cost` is that of all its cycles without copies, and `used` the share of them that is in the period.
    """
    most = min(WASTE * max(scale * used, 1), scale if cost <= WHOLE else BASE * scale / cost)
    if most >= scale or scale < 2:
        return 1
    return int(scale // min(range(max(int(most), 1), 0, -1), key=lambda each: scale % each))
