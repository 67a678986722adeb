"""What the API asks of the child that reads uploads, and what that child answers."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from tempoloom.models.generators.outline import Outline
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.workers.errors import Document
from tempoloom.workers.readings import Reading
from tempoloom.workers.tables import new_id

if TYPE_CHECKING:
    from tempoloom.models.generators.description import Description


def column_notes(generator: "Description") -> Document:
    """The details that say what a generator and its networks make of each extra column."""
    return {"column_notes": [note.model_dump(mode="json") for note in generator.attributes.notes]}


class Facts(BaseModel):
    """What the API must know of a log to refuse work without reading it again. Results keep their log's."""

    outline: Outline
    audit_refusal: str | None = None


class Intake(BaseModel):
    """What a reader is asked to check."""

    holder: str = Field(default_factory=lambda: new_id("upload"))
    names: list[str] = []
    """Of the uploads: generator, or some of log, nodes, synthetic and friends."""
    log_field: str = "file"
    dataset_id: str = ""
    """Supplies the log and nodes that were not uploaded."""
    makes_dataset: bool = False
    """Whether those are to be stored again, for a copy."""
    reading: Reading = Reading()
    forget_missing: bool = False
    """Whether to pass over the options that name a column which the files lack."""
    synthetic: ReadOptions = ReadOptions()
    """What the user says of the synthetic log's columns."""
    keep_values: list[str] = []
    public: list[str] = []
    evaluation: EvaluateOptions | None = None


class Findings(BaseModel):
    drafts: list[str] = []
    """The files that were stored, and now wait to be adopted."""
    options: Document = {}
    details: Document = {}
    parts: list[Document] = []
