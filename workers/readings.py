"""How a dataset is read. That can change, so each result keeps the reading that made it."""

import hashlib

from pydantic import BaseModel
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from tempoloom.models.files.recipe import Recipe
from tempoloom.models.inspection import Inspection
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.upgrades.readings import recipe_of
from tempoloom.workers import database, files
from tempoloom.workers.errors import Deleted, Document, Outdated
from tempoloom.workers.tables import File, Resource

NODES = "nodes"
"""How the names of a dataset's node tables begin. It has one for each reading that is still in use."""
SUPERFICIAL = {"drop", "label", "as_text", "undirected", "bipartite"}
SUPERFICIAL |= {"columns", "node_columns", "exact_columns"}
"""The options that have no bearing on which cells are the events."""


class Reading(BaseModel):
    options: ReadOptions = ReadOptions()
    """As the user gave them."""
    recipe: Recipe | None = None
    """The reader's guesses, so that no later version reads it otherwise. None until they are made."""
    node_file: str | None = None
    """The name under which the dataset keeps the node table."""
    node_table: str | None = None
    """The name under which that was uploaded."""

    @property
    def tag(self) -> str:
        """An ETag for what the user chose, from which the guesses follow."""
        return f'"{_digest(self.options.model_dump_json(exclude_defaults=True))}{self.nodes_tag}"'

    @property
    def nodes_tag(self) -> str:
        """The part of the `tag` that stands for the node table."""
        return _digest(str(self.node_file))

    def with_options(self, options: ReadOptions) -> "Reading":
        """The guesses stand as long as the change leaves the events as they are."""
        changed = {name: value for name, value in options if value != getattr(self.options, name)}
        recipe = (
            self.recipe.model_copy(update=changed) if self.recipe and set(changed) <= SUPERFICIAL else None
        )
        return self.model_copy(update={"options": options, "recipe": recipe})

    def with_nodes(self, node_table: str | None) -> "Reading":
        """Without the stored node table, and with the name of the one that is uploaded instead, if any."""
        recipe = self.recipe and self.recipe.without_nodes()
        return Reading(options=self.options, recipe=recipe, node_table=node_table)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def of(row: Resource) -> Reading:
    """The reading of a dataset, or the one that a result was made with."""
    if "reading" in row.details:
        return Reading(**row.details["reading"])
    # Rows that were stored before readings could change get theirs written down at the first change.
    with database.session() as db:
        dataset = db.get(Resource, row.id if row.kind == "dataset" else row.dataset_id)
        row = db.get(Resource, row.id, populate_existing=True) or row  # that change may have just come
    if dataset is None:
        raise Deleted
    if "reading" in row.details:
        return Reading(**row.details["reading"])
    nodes = NODES if files.find(dataset.id, NODES) else None
    options = ReadOptions(**dataset.options)
    recipe = recipe_of(options, Inspection(**dataset.details["inspection"]))
    return Reading(options=options, recipe=recipe, node_file=nodes, node_table=nodes)


def change(db: Session, dataset_id: str, before: Reading, details: Document) -> None:
    """Give a dataset the reading and inspection in `details`. Its results keep theirs."""
    after = Reading(**details["reading"])
    require(db, dataset_id, after)
    for row in _results(db, dataset_id):
        row.details = {"reading": before.model_dump(mode="json")} | row.details
    changed = update(Resource).filter_by(id=dataset_id)
    db.execute(changed.values(options=after.options.model_dump(mode="json"), details=details))
    tidy(db, dataset_id)


def require_unchanged(db: Session, dataset: Resource) -> None:
    """Raise `Outdated` if the dataset's reading has changed since the row was looked up."""
    now = db.get(Resource, dataset.id)
    if now and now.details.get("reading") != dataset.details.get("reading"):
        raise Outdated


def require(db: Session, dataset_id: str, reading: Reading) -> None:
    """Raise `Deleted` if a file that the reading needs has gone since it was looked up."""
    stored = set(db.scalars(select(File.name).filter_by(resource_id=dataset_id)))
    if not stored >= {"log", reading.node_file or "log"}:
        raise Deleted


def tidy(db: Session, dataset_id: str) -> None:
    """Give up the node tables that neither the dataset nor any of its results is read with."""
    rows = [db.get_one(Resource, dataset_id), *_results(db, dataset_id)]
    used = {row.details.get("reading", {"node_file": NODES})["node_file"] for row in rows} - {None}
    unused = File.resource_id == dataset_id, File.name.startswith(NODES), File.name.not_in(used)
    db.execute(update(File).where(*unused).values(resource_id=None))


def _results(db: Session, dataset_id: str) -> list[Resource]:
    return list(
        db.scalars(select(Resource).where(Resource.dataset_id == dataset_id, Resource.kind != "dataset"))
    )
