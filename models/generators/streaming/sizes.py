"""How large a sample will be, whether it is allowed, and into how many copies it is divided."""

from tempoloom.models.errors import TooLarge, Unsuitable
from tempoloom.models.generators.outline import Outline, split_duration
from tempoloom.models.options.generating import SampleOptions
from tempoloom.models.options.methods import method_named
from tempoloom.models.settings import Settings

WHOLE = 2_000_000
"""A network of up to this many events is sampled whole, with no node a copy of another."""
BASE = 250_000
"""About the events in the base of a larger one: more repeat less, and make the first rows come later."""


def check_sample(method: str, events: int, options: SampleOptions, outline: Outline | None = None) -> int:
    """Refuse, before any work is done, a sample that cannot be made from a log of this many events.

    Returns about how many events it will have. Without the log's outline, some refusals come only later.
    """
    options.check_for(method_named(method))
    if options.oversample > 1 and outline and outline.no_episodes:
        raise Unsuitable(
            f"oversample: there are no episodes to multiply, as {outline.no_episodes}.", field="oversample"
        )
    more = (options.oversample - 1) * (outline.in_episodes if outline else 0)
    total, settings = round(events * (1 + more) * options.scale * _cycles(options, outline)), Settings()
    advice = "Lower the scale." if options.duration is None else "Shorten the duration."
    if total > settings.max_network_events:
        raise TooLarge(
            f"These options would make {total:,} events, and the limit is {settings.max_network_events:,} "
            "(TEMPOLOOM_MAX_NETWORK_EVENTS). " + advice,
            field="scale" if options.duration is None else "duration",
        )
    check_memory(total // copies_for(total, options.scale), advice)
    return total


def _cycles(options: SampleOptions, outline: Outline | None) -> float:
    if outline:
        return period.cycles if (period := outline.period(options)) else 1
    amount, unit = split_duration("1x" if options.duration is None else options.duration)
    return float(amount) if unit == "x" else 1


def check_memory(events: int, advice: str = "Take the network in pieces, with `stream`.") -> None:
    if events > (limit := Settings().max_memory_events):
        raise TooLarge(
            f"These options would hold {events:,} events in memory at once, and the limit is {limit:,} "
            f"(TEMPOLOOM_MAX_MEMORY_EVENTS). {advice}"
        )


def copies_for(events: int, scale: float) -> int:
    """Into how many copies a network is divided. Their scale is at least 1, and whole where it can be."""
    if events <= WHOLE or scale < 2:
        return 1
    most = max(int(BASE * scale / events), 1)
    return int(scale // min(range(most, 0, -1), key=lambda each: scale % each))
