"""Generators and networks that live on a service, with the methods of their local twins."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

import polars as pl

from tempoloom.app.api.schemas import Dataset, Generator, Network, Resource
from tempoloom.models.outputs import atomic, is_parquet, node_table_beside, packed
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

    def _content(self, link: str) -> bytes:
        return self.client.connection.call("GET", self.links[link]).content


class RemoteDataset(Remote[Dataset]):
    """An uploaded log."""


class RemoteGenerator(Remote[Generator]):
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
    def has_node_table(self) -> bool:
        return "nodes" in self.links

    def save(self, path: str | Path) -> list[Path]:
        """Download the files that `EdgeLog.save` would write."""
        path = Path(path)
        with packed(path) as stream:
            self.write(stream, "parquet" if is_parquet(path) else "edges")
            if not self.has_node_table:
                return [path]
            with atomic(node_table_beside(path)) as beside:
                self.write(beside, "nodes")
        return [path, node_table_beside(path)]

    def write(self, stream: IO[bytes], link: str = "edges") -> None:
        self.client.connection.download(self.links[link], stream)

    def to_frame(self) -> pl.DataFrame:
        return pl.read_parquet(io.BytesIO(self._content("parquet")))

    def report(self) -> Report | None:
        """The report that was made with the network, if one was."""
        return Report.model_validate_json(self._content("report")) if "report" in self.links else None
