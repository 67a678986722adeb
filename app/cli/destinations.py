"""Checking where results will go before any work is done for them."""

import os
from pathlib import Path

from tempoloom.app.addresses import is_url
from tempoloom.models.errors import BadOption
from tempoloom.models.outputs import node_table_beside

STDOUT = Path("-")
REPORT = (".html", ".htm", ".json")


class Destinations:
    """The files of one command. No output may take the place of an input or of another output."""

    def __init__(self, *inputs: Path | str | None) -> None:
        self.sources = [str(place) for place in inputs if place is not None]
        self.inputs = [Path(place) for place in self.sources if not is_url(place) and Path(place).exists()]
        self.outputs: set[Path] = set()

    def claim(self, path: Path | None, endings: tuple[str, ...] = ()) -> None:
        if path is None:
            return
        if endings and path.suffix.lower() not in endings:
            raise BadOption(f"{path} must end in {endings[0]} or {endings[-1]}.")
        if path.exists() and any(map(path.samefile, self.inputs)):
            raise BadOption(f"{path} is an input, and would be overwritten. Choose another name.")
        for source in self.sources:
            if not is_url(source) and not Path(source).is_file():
                from tempoloom.app.stores.folders import reads

                if reads(source, str(path)):
                    raise BadOption(f"{path} would be part of the source, {source}. Choose another place.")
        if path.is_dir():
            raise BadOption(f"{path} is a folder. Name a file.")
        if path.resolve() in self.outputs:
            raise BadOption(f"Two results would both go to {path}. Choose another name.")
        if not path.parent.is_dir():
            raise BadOption(f"The folder {path.parent} does not exist. Make it, or choose another.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise BadOption(f"There is no permission to write {path}. Choose another place.")
        self.outputs.add(path.resolve())

    def network(self, path: Path | None, *, with_nodes: bool) -> None:
        self.claim(path)
        if with_nodes:
            self.node_table(path)

    def node_table(self, path: Path | None) -> None:
        if path and (path.is_file() or not path.exists()):
            self.claim(node_table_beside(path))

    def statement(self, path: Path | None, output: Path | None, *, private: bool) -> Path | None:
        """Where the statement of a guarantee goes: to `path`, or else beside an output that is a file."""
        if path and not private:
            raise BadOption("--statement needs a generator that is fitted with --epsilon.")
        if private and not path and output and (output.is_file() or not output.exists()):
            path = output.with_name(Path(output.name.removesuffix(".gz")).stem + ".statement.html")
        self.claim(path, REPORT)
        return path
