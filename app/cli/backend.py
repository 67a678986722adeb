"""What the commands need of the place where the work is done: this process, or a service."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from tempoloom.app.config_text import Inspected
    from tempoloom.models.attributes.screen import ColumnNote
    from tempoloom.models.files.read import Source
    from tempoloom.models.guarantee import Guarantee
    from tempoloom.models.report.composition import Spent
    from tempoloom.models.report.report import Report
    from tempoloom.models.scorers.evaluation import Evaluation

Detail = Literal["none", "brief", "full"]
"""How much of a report is wanted. A brief one may measure only a part of a large network."""


class Network(Protocol):
    @property
    def seed(self) -> int | None: ...

    @property
    def guarantee(self) -> Guarantee | None: ...

    @property
    def has_node_table(self) -> bool: ...

    def __len__(self) -> int: ...

    def save(self, path: Path) -> list[Path]: ...

    def write(self, stream: IO[bytes], format: str, *, pace: float | None) -> None: ...


class Generator(Protocol):
    @property
    def guarantee(self) -> Guarantee | None: ...

    def save(self, path: Path, *, with_ids: bool) -> None: ...


class Fitted(NamedTuple):
    generator: Generator
    column_notes: list[ColumnNote]
    spent: Spent | None
    """By all the private fits of its log, where the backend knows of others."""


class Backend(Protocol):
    """The `options` of each verb are those of its twin in the library, with the config."""

    def check_pace(self) -> None:
        """Refuse, before any work is done, if its networks cannot be written at a pace."""

    def inspect(self, log: Source, options: dict[str, Any]) -> Inspected: ...

    def fit(self, log: Source, options: dict[str, Any]) -> Fitted: ...

    def sample(self, generator: Path, options: dict[str, Any]) -> Network: ...

    def generate(
        self, log: Source, options: dict[str, Any], *, audit: bool, report: Detail
    ) -> tuple[Network, Callable[[], Report | None]]:
        """The network, and a function that gives its report, so that the network need not wait for that."""

    def compare(self, real: Source, synthetic: Source, options: dict[str, Any]) -> Report: ...

    def evaluate(self, log: Source, options: dict[str, Any]) -> Evaluation: ...
