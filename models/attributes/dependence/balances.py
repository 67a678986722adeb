"""Exchanging amounts between like rows, until balances lie and swing as the real ones do."""

from typing import Self

import numpy as np
from pydantic import Field, FiniteFloat

from tempoloom.models.attributes.rows import Ledger
from tempoloom.models.graph.arrays import Doubles, Ints, grouped, run_numbers, run_starts
from tempoloom.models.layout import Frozen

SHARES = np.linspace(0.05, 0.95, 10)
"""Those at which the quantiles of the balances are kept."""
ROUNDS, CLOSE_ENOUGH = 60, 0.02
"""Each round has one exchange per account. More bend how amounts follow each other, and take longer."""
SIZE_BAND, NEAR = 1.3, 0.25
"""Amounts that change places are repeated about as often, and lie within this share of the ranks."""
YOUNG = 7
"""An account's first rows exchange only with others of about their age, as an opening deposit is small."""


class _Accounts:
    """The legs of some rows in time order, by account. Each row shows the balance of its first."""

    def __init__(self, ledger: Ledger) -> None:
        order = grouped(ledger.account.ravel())
        account = ledger.account.ravel()[order]
        starts = run_starts(account)
        self.first, self.stop = starts[:-1][run_numbers(starts)], starts[1:][run_numbers(starts)]
        self.sign, self.opening = ledger.sign.ravel()[order], ledger.opening[account]
        self.row, self.shown = order // 2, order % 2 == 0
        self._own = np.unique(account[self.shown], return_inverse=True)[1]

    def balances(self, amount: Doubles) -> Doubles:
        """Those that are shown, by account and time."""
        total = np.append(0, np.cumsum(self.sign * amount[self.row]))
        return np.asarray((self.opening + total[1:] - total[self.first])[self.shown])

    def centred(self, values: Doubles) -> Doubles:
        """Some values, one for each shown balance, less the mean of their account."""
        return np.asarray(values - (np.bincount(self._own, values) / np.bincount(self._own))[self._own])

    def onward(self, values: Doubles) -> Doubles:
        """Per leg, the sum of such values over the balances that it changes."""
        total = np.zeros(len(self.row) + 1)
        total[1:][self.shown] = values
        np.cumsum(total, out=total)
        return np.asarray(total[self.stop] - total[:-1])

    def swing(self, balance: Doubles, quantiles: Doubles) -> float:
        return float(abs(self.centred(np.interp(balance, quantiles, SHARES))).mean())


class Balances(Frozen):
    quantiles: tuple[FiniteFloat, ...] = Field(min_length=len(SHARES), max_length=len(SHARES))
    swing: float = Field(ge=0, le=1)
    """The mean distance of a balance from the mean of its account, as a share of the ranks."""

    @classmethod
    def of(cls, ledger: Ledger, amount: Doubles, chosen: Ints) -> Self:
        """The quantiles are those of the `chosen` rows, to two digits."""
        accounts = _Accounts(ledger)
        balance = accounts.balances(amount)
        found = np.quantile(balance[np.isin(accounts.row[accounts.shown], chosen)], SHARES)
        quantiles = tuple(float(f"{each:.2g}") for each in found)
        return cls(quantiles=quantiles, swing=round(accounts.swing(balance, np.array(quantiles)), 3))

    @property
    def corridor(self) -> tuple[float, float]:
        """Where the middle three tenths lie."""
        return self.quantiles[3], self.quantiles[6]

    def donors(
        self, ledger: Ledger, amount: Doubles, origin: Ints, cell: Ints, rng: np.random.Generator
    ) -> Ints:
        """Per row, one of its cell whose amount it takes. Rows that repeat one `origin` go on sharing theirs.

        An exchange must bring the balances nearer, in squares, to their places among the quantiles and, while
        they swing too much, to the means of their accounts.
        """
        accounts, count, wanted = _Accounts(ledger), len(amount), np.array(self.quantiles)
        of_leg, donor = origin[accounts.row], np.arange(count)
        reach = abs(accounts.sign) * np.sqrt(accounts.onward(np.ones(count)))
        curvature = np.bincount(of_leg, reach, count) ** 2  # a bound, by Minkowski's inequality
        heads, age = np.flatnonzero(curvature), np.empty(count)
        age[accounts.row[accounts.shown]] = (np.arange(2 * count) - accounts.first)[accounts.shown]
        size, age = np.log(np.bincount(origin)[heads]) / np.log(SIZE_BAND), age[heads].clip(max=YOUNG)
        stratum = cell[heads] << 16 | size.astype(np.int64) << 8 | np.log2(1 + age).astype(np.int64)
        rank = np.zeros(count)
        rank[heads[np.argsort(amount[heads])]] = np.linspace(0, 1, len(heads))
        for _ in range(ROUNDS):
            balance = accounts.balances((value := amount[donor])[origin])
            present, swings = np.quantile(balance, SHARES), accounts.swing(balance, wanted) > self.swing
            if not swings and abs(np.interp(present, wanted, SHARES) - SHARES).max() < CLOSE_ENOUGH:
                break
            excess = np.interp(balance, present, present - wanted) + swings * accounts.centred(balance)
            slope = np.bincount(of_leg, accounts.sign * accounts.onward(excess), count)
            order = np.argsort(2.0 * stratum + rank[donor[heads]] + NEAR * rng.random(len(heads)))
            pairs = order[: len(heads) // 2 * 2].reshape(-1, 2).T
            a, b = heads[pairs[:, stratum[pairs[0]] == stratum[pairs[1]]]]
            change = value[b] - value[a]
            gain = change * (slope[b] - slope[a]) - change**2 * (curvature[a] + curvature[b]) / 2
            best, owners = np.zeros(len(ledger.opening)), ledger.account[[a, b], 0]
            np.maximum.at(best, owners.ravel(), np.tile(gain, 2))
            taken = (gain > 0) & (gain == best[owners]).any(axis=0)
            donor[a[taken]], donor[b[taken]] = donor[b[taken]], donor[a[taken]]
        return donor[origin]
