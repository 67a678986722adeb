"""What a report and an evaluation share: they print as a few lines, and save as a page or as data."""

from abc import abstractmethod
from html import escape
from pathlib import Path

from pydantic import BaseModel

from tempoloom.models.errors import BadOption
from tempoloom.models.outputs import atomic


class Result(BaseModel):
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
