"""A small made-up log to try things on: four weeks of payments in a town of 150 accounts."""

import csv
import io
import random
from datetime import datetime, timedelta

NAME = "example-payments.csv"
ACCOUNTS, CIRCLES, DAYS, OCCASIONS = 150, 6, 28, 2000
START = datetime(2025, 3, 3)
HOURS = [1, 0, 0, 0, 0, 0, 1, 3, 6, 7, 7, 8, 12, 10, 7, 7, 8, 10, 12, 12, 10, 7, 4, 2]
TYPICAL_AMOUNT = {"transfer": 60.0, "meal": 18.0, "gift": 35.0}


def example() -> bytes:
    """The same CSV every time. People pay within their circle, mostly by day, and are often paid back."""
    rng = random.Random(0)
    activity = [rng.lognormvariate(0, 0.9) for _ in range(ACCOUNTS)]
    wealth = [rng.lognormvariate(0, 0.5) for _ in range(ACCOUNTS)]
    partners: list[list[int]] = [[] for _ in range(ACCOUNTS)]

    def payee(payer: int) -> int:
        if partners[payer] and rng.random() < 0.7:
            return rng.choice(partners[payer])
        pool = range(payer % CIRCLES, ACCOUNTS, CIRCLES) if rng.random() < 0.85 else range(ACCOUNTS)
        others = [account for account in pool if account != payer]
        return rng.choices(others, [activity[account] for account in others])[0]

    rows = []
    for day in sorted(rng.randrange(DAYS) for _ in range(OCCASIONS)):
        hour = rng.choices(range(24), HOURS)[0]
        when = START + timedelta(days=day, hours=hour, seconds=rng.randrange(3600))
        payer = rng.choices(range(ACCOUNTS), activity)[0]
        kind = rng.choices(list(TYPICAL_AMOUNT), [5, 4, 1])[0]
        paid = payee(payer)
        while True:
            amount = TYPICAL_AMOUNT[kind] * wealth[payer] * rng.lognormvariate(0, 0.4)
            rows.append((when.isoformat(), f"A{payer:03}", f"A{paid:03}", f"{amount:.2f}", kind))
            partners[payer].append(paid)
            if rng.random() < 0.55:
                break
            when += timedelta(seconds=1 + int(rng.expovariate(1 / 600)))
            payer, paid = paid, payer if rng.random() < 0.7 else payee(paid)

    text = io.StringIO()
    header = ("timestamp", "sender", "receiver", "amount", "kind")
    csv.writer(text, lineterminator="\n").writerows([header, *sorted(rows)])
    return text.getvalue().encode()
