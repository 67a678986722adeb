"""Lowering the debits that would overdraw an account whose balance is already settled."""

import numpy as np
import polars as pl

from tempoloom.models.attributes.rows import Ledger
from tempoloom.models.graph.arrays import Bools, Doubles

ROUNDS = 12
"""A lower debit may be someone's lower credit, and overdraw them in turn."""
FREE = 0.8
"""The most that the first round takes off a debit. It spares those that repeat, as a rent does."""


def covered(ledger: Ledger, amount: Doubles, fixed: Bools) -> Doubles:
    """Amounts, in whole units, with which no account that has an opening balance goes below 0.

    An account's debits before an overdraft give up equal shares, and a round amount stays round.
    """
    amount, account = amount.copy(), ledger.account.ravel()
    counts = ~np.isnan(ledger.opening[account]) & (ledger.sign.ravel() != 0)
    legs = pl.DataFrame({"row": np.arange(len(account)) // 2, "account": account, "free": ~fixed.repeat(2)})
    legs = legs.filter(counts)
    step = pl.col("step")
    for turn in range(ROUNDS):
        legs = legs.with_columns(step=(ledger.sign * amount[:, None]).ravel()[counts])
        balance = (
            ledger.opening[account[counts]] + legs.select(step.cum_sum().over("account"))["step"].to_numpy()
        )
        if (balance > -0.5).all():
            break
        gives = pl.col("free") & (pl.struct("account", "step").is_unique() | (turn > 0))
        found = legs.with_columns(debit=-step.clip(None, 0) * gives, lack=pl.Series(-balance).clip(0))
        needed = (pl.col("lack") / pl.col("debit").cum_sum().clip(1)).cum_max(reverse=True).over("account")
        found = found.with_columns(share=needed.clip(0, 1 if turn else FREE))
        row, share = found.filter(pl.col("debit") > 0, pl.col("share") > 0)["row", "share"].get_columns()
        amount[row.to_numpy()] = _lowered(amount[row.to_numpy()], share.to_numpy())
    return amount


def _lowered(amount: Doubles, share: Doubles) -> Doubles:
    """By at least this share, on the coarsest grid that each lies on and that leaves something."""
    most, grid = abs(amount) * (1 - share), np.ones(len(amount))
    for coarser in 10.0 ** np.arange(1, 7):
        grid[(amount % coarser == 0) & (10 * coarser <= most)] = coarser
    return np.asarray(np.sign(amount) * (most // grid) * grid)
