"""What can be asked of the curator. Code that asks is written against this, and never sees a log."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import polars as pl
from numpy.typing import NDArray

from tempoloom.models.differential.public import Roles
from tempoloom.models.differential.release import Noisy, Table
from tempoloom.models.differential.ties import Frame, Ties
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Layout


class Question(Protocol):
    @property
    def of(self) -> Callable[[Ties], NDArray[Any] | float]: ...

    @property
    def sensitivity(self) -> float: ...


class Axis(NamedTuple):
    """One side of a table: an event column, and each value's cell."""

    column: str
    cell: pl.Expr
    cells: int


class Answers(Protocol):
    """A `share` is a part of the whole budget. An expression must look at one row of "value" at a time."""

    guarantee: Guarantee
    layout: Layout
    roles: Roles
    two_sided: bool | None
    """As the form says, if it does."""

    @property
    def left(self) -> float:
        """The share that is not yet spent."""

    def sigma(self, share: float) -> float:
        """The noise that a share buys, for a question of sensitivity 1."""

    def narrow(self, frame: Frame) -> None:
        """Let later questions see the ties within a frame. It is called once."""

    def ask(self, question: Question, share: float) -> Noisy: ...

    def count(
        self, table: Table, column: str, cell: pl.Expr, cells: int, share: float, cap: int = 1
    ) -> Noisy:
        """A histogram of a column. A tie with fewer events than `cap` has that much less than a vote."""

    def cross(self, axis: Axis, by: Axis | int, cap: float, share: float) -> Noisy:
        """Events by two columns, or by one and by their `statistics.context` with so many hours.

        They are in units of `cap`, and a heavy tie counts for less than its events.
        """

    def frequent(self, table: Table, column: str, key: pl.Expr, share: float, risk: float) -> dict[str, int]:
        """A column's frequent keys. The `risk` of all such questions adds up to at most 1."""
