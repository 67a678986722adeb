"""What a private generator promises, and the statement of it. The API process imports this."""

from math import exp
from pathlib import Path

from jinja2 import Environment, PackageLoader
from pydantic import Field

from tempoloom.models import VERSION
from tempoloom.models.errors import BadOption
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.options.generating import Unit
from tempoloom.models.outputs import atomic

DELTA = 1e-6
WEAK = 10.0
"""Above this ε, the bound on an attacker is too loose to advise sharing on its strength."""
UNITS: dict[Unit, str] = {
    "tie": "any one pair of nodes, with all the events between them",
    "node": "any one node, with all its events and its row of the node table",
}


def iso_clock(time_zone: str) -> Clock:
    """How a private fit writes all dates, as one record could decide a log's own pattern and offset."""
    zone = "%:z" if time_zone else ""
    return Clock(pattern=f"%Y-%m-%dT%H:%M:%S%.f{zone}", ticks_per_second=1, zone=zone, time_zone=time_zone)


class Guarantee(Frozen):
    """(ε, δ)-differential privacy."""

    epsilon: float = Field(gt=0, allow_inf_nan=False)
    delta: float = Field(default=DELTA, gt=0, lt=1)
    protect: Unit
    public: list[str] = Field(default=[], description="What was taken from the log without noise.")
    keep_values: list[str] = Field(default=[], description="The columns whose frequent real values come out.")
    two_sided: bool = Field(
        default=False,
        description="Whether an id that is both a source and a target is protected as two nodes.",
    )
    version: str = VERSION

    @property
    def unit(self) -> str:
        return UNITS[self.protect]

    @property
    def is_weak(self) -> bool:
        return self.epsilon > WEAK

    def belief(self, before: float) -> float:
        """The most that someone can come to believe that a unit is in the log, leaving δ aside."""
        return before / (before + (1 - before) * exp(-self.epsilon))

    def headline(self) -> str:
        figures = f"ε = {self.epsilon:g} and δ = {self.delta:g}"
        return f"It is differentially private, with {figures}, for {self.unit}."

    def html(self, about: str | None = None) -> str:
        """The statement: one page that needs no other file, and may be handed over with the network.

        `about` is the name of that network or generator, for the heading.
        """
        templates = Environment(loader=PackageLoader("tempoloom.models"), autoescape=True)
        return templates.get_template("statement.html").render(guarantee=self, about=about)

    def save(self, path: str | Path, about: str | None = None) -> None:
        """Write the statement as a page or as data, as the file's ending says."""
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".htm", ".json"):
            raise BadOption(f"A statement is saved as .html or .json, and {Path(path).name} is neither.")
        text = self.model_dump_json(indent=2) + "\n" if ending == ".json" else self.html(about)
        with atomic(path) as stream:
            stream.write(text.encode())
