"""What the API asks of the child that reads uploads, and what that child answers."""

from pydantic import BaseModel, Field

from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.workers.errors import Document
from tempoloom.workers.tables import new_id


class Intake(BaseModel):
    """What a reader is asked to check."""

    holder: str = Field(default_factory=lambda: new_id("upload"))
    names: list[str] = []
    """Of the uploads: generator, or some of log, nodes, synthetic and friends."""
    log_field: str = "file"
    dataset_id: str = ""
    """Supplies the log and nodes that were not uploaded."""
    makes_dataset: bool = False
    reading: ReadOptions = ReadOptions()
    evaluation: EvaluateOptions | None = None


class Findings(BaseModel):
    drafts: list[str] = []
    """The files that were stored, and now wait to be adopted."""
    options: Document = {}
    details: Document = {}
    parts: list[Document] = []
