"""What a report and an evaluation share: they print as a few lines, and save as a page or as data."""

import os
from abc import abstractmethod
from html import escape
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from tempoloom.models.errors import BadOption
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.outputs import atomic


def file_name(source: object) -> str | None:
    """Of a path, without its folder, which is no one else's business. What is in memory has none."""
    source = source.name if isinstance(source, MemoryFile) else source
    if not isinstance(source, str | os.PathLike):
        return None
    return "".join(filter(str.isprintable, Path(source).name))


class Names(BaseModel):
    """Of the files that a result describes, where they have any."""

    log: str | None = None
    network: str | None = None


class Result(BaseModel):
    names: Names = Names()

    def about(self, log: object, network: object = None) -> Self:
        """The same result, with the names of those of these that are paths."""
        return self.model_copy(update={"names": Names(log=file_name(log), network=file_name(network))})

    @abstractmethod
    def headlines(self) -> list[str]: ...

    @abstractmethod
    def html(self) -> str:
        """One page that needs no other file."""

    def __repr__(self) -> str:
        return "\n".join(self.headlines())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        """For a notebook cell, where the page's styles must not reach the notebook."""
        style = "width:100%;height:48rem;border:0"
        return f'<iframe title="Tempoloom" sandbox style="{style}" srcdoc="{escape(self.html())}"></iframe>'

    def save(self, path: str | Path) -> None:
        """Write the page or the data, as the file's ending says."""
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".htm", ".json"):
            raise BadOption(f"A result is saved as .html or .json, and {Path(path).name} is neither.")
        text = self.model_dump_json(indent=2) + "\n" if ending == ".json" else self.html()
        with atomic(path) as stream:
            stream.write(text.encode())
