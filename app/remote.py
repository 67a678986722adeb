"""Generators and networks that live on a service, with the methods of their local twins."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Generic, Self, TypeVar, get_args

import polars as pl

from tempoloom.app.api.schemas import Dataset, Format, Generator, Judged, Network, Resource
from tempoloom.app.config import Config
from tempoloom.app.config_text import Inspected
from tempoloom.models.errors import BadOption
from tempoloom.models.files.write import format_of
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.outputs import atomic, node_table_beside, packed
from tempoloom.models.report.parts import Checked
from tempoloom.models.report.report import Report

if TYPE_CHECKING:
    from tempoloom.app.client import Client


Described = TypeVar("Described", bound=Resource, covariant=True)


@dataclass(frozen=True, repr=False)
class Remote(Generic[Described]):
    client: "Client"
    about: Described
    """What the service says of it."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    @property
    def id(self) -> str:
        return self.about.id

    @property
    def links(self) -> dict[str, str]:
        return self.about.links

    def delete(self) -> None:
        """Remove it from the service, with all that was made from it."""
        self.client.connection.call("DELETE", self.links["self"])

    def rename(self, name: str) -> Self:
        answer = self.client.connection.submit("PATCH", self.links["self"], {"name": name}, {})
        return type(self)(self.client, self.client.connection.parsed(type(self.about), answer.content))


class RemoteDataset(Remote[Dataset]):
    """An uploaded log."""

    def reread(self, **options: Any) -> "RemoteDataset":
        """Read it with these options from now on, in place of all earlier ones. Results keep theirs."""
        return self.client.reread(self, **options)

    def save_config(self, path: str | Path) -> None:
        """Write how it is read now as a config."""
        now = self.client.dataset(self.id).about
        Inspected.of(now.inspection, now.options, Config()).save_config(path)


class RemoteGenerator(Remote[Generator]):
    @property
    def guarantee(self) -> Guarantee | None:
        return self.about.guarantee

    def sample(self, **options: Any) -> "RemoteNetwork":
        return self.client.sample(self, **options)

    def save(self, path: str | Path, *, with_ids: bool = False) -> None:
        with atomic(path) as stream:
            self.client.connection.download(self.links["file"] + "?with_ids=true" * with_ids, stream)


class RemoteNetwork(Remote[Network]):
    def __len__(self) -> int:
        return self.about.events or 0

    @property
    def seed(self) -> int | None:
        return self.about.options.seed

    @property
    def guarantee(self) -> Guarantee | None:
        return self.about.guarantee

    @property
    def has_node_table(self) -> bool:
        return "nodes" in self.links

    def save(self, path: str | Path) -> list[Path]:
        """Download the files that `EdgeLog.save` would write."""
        path, format = Path(path), format_of(path)
        with packed(path) as stream:
            self.write(stream, format)
            if not self.has_node_table:
                return [path]
            with atomic(node_table_beside(path)) as beside:
                self.client.connection.download(self.links["nodes"], beside)
        return [path, node_table_beside(path)]

    def write(self, stream: IO[bytes], format: str = "csv", *, pace: float | None = None) -> None:
        """Download the events as csv, jsonl or parquet. Unlike a `Stream`, it takes no `pace`."""
        if pace is not None:
            raise BadOption("pace needs a network that is sampled in this process.", field="pace")
        if format not in get_args(Format):
            raise BadOption(f"format must be one of {', '.join(get_args(Format))}.", field="format")
        self.client.connection.download(f"{self.links['self']}/edges.{format}", stream)

    def to_frame(self) -> pl.DataFrame:
        self.write(stream := io.BytesIO(), "parquet")
        return pl.read_parquet(stream.getvalue())

    def report(self) -> Report | None:
        """The report that was made with the network, if one was."""
        if "report" not in self.links:
            return None
        return report_of(self.client, self.about)


def report_of(client: "Client", about: Judged) -> Report:
    """With the figures of the checks, which only the owner's resource has."""
    report = client.connection.get(Report, about.links["report"])
    return (
        report.model_copy(update={"checks": [Checked(**dict(each)) for each in about.checks]})
        if about.checks
        else report
    )
