"""A small made-up log to try things on: four weeks of payments among a town's people, shops and employers."""

import csv
import io
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

NAME = "example-payments.csv"
PEOPLE, SHOPS, EMPLOYERS = range(150), range(150, 180), range(180, 190)
CIRCLES, WEEKS, OCCASIONS, INVOICES = 6, 4, 900, 600
START = datetime(2025, 3, 3)
HOURS = [1, 0, 0, 0, 0, 0, 1, 3, 6, 7, 7, 8, 12, 10, 7, 7, 8, 10, 12, 12, 10, 7, 4, 2]
TYPICAL_AMOUNT = {"transfer": 60.0, "gift": 35.0}


class Payment(NamedTuple):
    timestamp: datetime
    sender: int
    receiver: int
    amount: float
    kind: str
    invoice: str = ""


class Town:
    def __init__(self) -> None:
        self.rng = random.Random(0)
        self.activity = [self.rng.lognormvariate(0, 0.7) for _ in PEOPLE]
        self.wealth = [self.rng.lognormvariate(0, 0.4) for _ in PEOPLE]
        self.partners: list[list[int]] = [[] for _ in PEOPLE]

    def transfers(self) -> Iterator[Payment]:
        """People pay within their circle, mostly by day, and are often paid back."""
        rng = self.rng
        for day in sorted(rng.randrange(7 * WEEKS) for _ in range(OCCASIONS)):
            when, payer = self._time(day, rng.choices(range(24), HOURS)[0]), self._someone()
            kind, paid = rng.choices(list(TYPICAL_AMOUNT), [4, 1])[0], self._payee(payer)
            while True:
                amount = TYPICAL_AMOUNT[kind] * self.wealth[payer] * rng.lognormvariate(0, 0.4)
                yield Payment(when, payer, paid, amount, kind)
                self.partners[payer].append(paid)
                if rng.random() < 0.55:
                    break
                when += timedelta(seconds=1 + int(rng.expovariate(1 / 600)))
                payer, paid = paid, payer if rng.random() < 0.7 else self._payee(paid)

    def salaries(self) -> Iterator[Payment]:
        """Most people get the same amount from one employer early each Friday."""
        for person in self.rng.sample(PEOPLE, 120):
            employer, amount = self.rng.choice(EMPLOYERS), 600 * self.wealth[person]
            for week in range(WEEKS):
                yield Payment(self._time(7 * week + 4, 5), employer, person, amount, "salary")

    def purchases(self) -> Iterator[Payment]:
        """An invoice has a few lines, in a shop's hours. Now and then one is refunded within days."""
        rng = self.rng
        usual = [rng.sample(SHOPS, 3) for _ in PEOPLE]
        for number, day in enumerate(sorted(rng.randrange(7 * WEEKS) for _ in range(INVOICES)), 7001):
            when, buyer = self._time(day, rng.randrange(9, 19)), self._someone()
            shop = rng.choice(usual[buyer])
            for _ in range(rng.choice([1, 1, 2, 2, 3, 4])):
                amount = 15 * self.wealth[buyer] * rng.lognormvariate(0, 0.7)
                yield Payment(when, buyer, shop, amount, "purchase", f"INV-{number}")
                if rng.random() < 0.08 and (later := day + rng.randint(1, 4)) < 7 * WEEKS:
                    yield Payment(self._time(later, rng.randrange(9, 17)), shop, buyer, amount, "refund")

    def _someone(self) -> int:
        return self.rng.choices(PEOPLE, self.activity)[0]

    def _payee(self, payer: int) -> int:
        if self.partners[payer] and self.rng.random() < 0.7:
            return self.rng.choice(self.partners[payer])
        pool = PEOPLE[payer % CIRCLES :: CIRCLES] if self.rng.random() < 0.85 else PEOPLE
        others = [person for person in pool if person != payer]
        return self.rng.choices(others, [self.activity[person] for person in others])[0]

    def _time(self, day: int, hour: int) -> datetime:
        return START + timedelta(days=day, hours=hour, seconds=self.rng.randrange(3600))


def example() -> bytes:
    """The same CSV every time."""
    town, text = Town(), io.StringIO()
    rows = [
        (when.isoformat(), f"A{sender:03}", f"A{receiver:03}", f"{amount:.2f}", kind, invoice)
        for when, sender, receiver, amount, kind, invoice in sorted(
            [*town.transfers(), *town.salaries(), *town.purchases()]
        )
    ]
    csv.writer(text, lineterminator="\n").writerows([Payment._fields, *rows])
    return text.getvalue().encode()
