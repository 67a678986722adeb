"""What can be refused of a private sample before its fit spends any ε."""

from math import ceil

from tempoloom.models.generators.outline import Outline, split_duration
from tempoloom.models.generators.streaming.sizes import check_sample
from tempoloom.models.layout import Clock
from tempoloom.models.options.generating import SampleOptions


def check_before_spending(method: str, options: SampleOptions, clock: Clock) -> None:
    """Refuse options that would suit no log with this kind of times.

    Only what a statement makes public has a say: whether times are dates, epoch numbers or plain numbers. A
    refusal by the real size, period or precision would tell of them, so it waits for the noisy ones.
    """
    check_sample(method, 0, options)
    per_unit = clock.ticks_per_second and max(clock.ticks_per_second // 10**clock.decimals, 1)
    anytime = Outline(clock=Clock(pattern=clock.pattern, ticks_per_second=per_unit), first=0, step=1, cycle=1)
    anytime.resolve(None, options.start)
    if options.duration is not None:
        amount, unit = split_duration(options.duration)
        anytime.resolve(f"{ceil(amount)}{unit}", options.start)  # the noisy step says what is too short
