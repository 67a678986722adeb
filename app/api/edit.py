"""Changing what exists: a name, a dataset's reading, and a job that did not succeed."""

from typing import Any

from sqlalchemy import select, update

from tempoloom.app.api import catalog, forms, schemas
from tempoloom.app.api.order import check_room
from tempoloom.app.api.webhooks import outbox
from tempoloom.models.errors import BadOption
from tempoloom.models.options.reading import ReadOptions
from tempoloom.workers import broker, database, files, jobs, logs, readings
from tempoloom.workers.errors import NotReady, Outdated
from tempoloom.workers.findings import Intake
from tempoloom.workers.readers import taken_in
from tempoloom.workers.tables import Job, Kind, Resource, new_id

ORDERED = ("kind", "owner", "resource_id", "stage", "arguments", "wants_gpu")
"""The columns of a job that say what to do."""
DONE = ("state", "progress", "result", "attempt")


def rename(owner: str, kind: Kind, resource_id: str, form: forms.NameForm) -> Any:
    row = catalog.find(owner, kind, resource_id)
    if not (name := forms.label(form.name).strip()):
        raise BadOption("A name may not be empty.", field="name")
    with database.transaction() as db:
        db.execute(update(Resource).filter_by(id=row.id).values(name=name))
    return catalog.get(owner, kind, resource_id)


def reading(
    owner: str, dataset_id: str, if_match: str | None, form: forms.ReadingForm
) -> tuple[schemas.Dataset, str]:
    """Return the dataset, read as the form says, and that reading's tag. No change costs nothing.

    With `if_match`, a change is made only to the reading that has this tag.
    """
    dataset = catalog.find(owner, "dataset", dataset_id)
    before = readings.of(dataset)
    wanted = before.with_options(ReadOptions.among(dict(form)))
    if form.nodes or form.remove_nodes:
        wanted = wanted.with_nodes(forms.filename(form.nodes) if form.nodes else None)
    tag, changes = before.tag, bool(form.nodes) or wanted != before
    guarded = if_match not in (None, "*")
    # Asking for the options that it has already is no conflict, but a form does not name the node table.
    if guarded and (tag if changes else before.nodes_tag) not in str(if_match):
        raise Outdated
    if changes or "facts" not in dataset.details or not dataset.details["inspection"].get("entries"):
        intake = Intake(dataset_id=dataset.id, reading=wanted, forget_missing=form.forget_missing)
        uploads = {"nodes": form.nodes.file} if form.nodes else {}
        with taken_in(intake, uploads, owner) as findings, database.transaction() as db:
            if guarded:
                readings.require_unchanged(db, dataset)
            if wanted.recipe:  # the ends were not guessed again, and the doubt about them remains
                findings.details["inspection"]["alternatives"] = dataset.details["inspection"].get(
                    "alternatives", []
                )
            files.adopt(db, intake.holder, findings.drafts, dataset.id)
            readings.change(db, dataset.id, before, findings.details)
        logs.event("reading changed", resource_id=dataset.id)
        tag = readings.Reading(**findings.details["reading"]).tag
    return catalog.get(owner, "dataset", dataset_id), tag


def retry(owner: str, job_id: str) -> schemas.Job:
    """Queue the same work for the same resource. Parts whose results were kept are not done again."""
    shown = catalog.job(owner, job_id)
    with database.transaction() as db:
        old = db.get_one(Job, shown.parent_id or shown.id)
        made = db.scalars(select(Resource).filter_by(job_id=old.id)).all()
        if old.state not in ("cancelled", "failed"):
            raise NotReady(
                f"Only a cancelled or failed job can be started again. This one's state is {old.state}."
            )
        if old.resource_id not in {row.id for row in made}:
            raise NotReady("This job was started again already, or what it was to make is deleted.")
        check_room(db, owner)
        job, is_kept = _again(old), not jobs.drop_unfinished(db, old)
        parts = db.scalars(select(Job).filter_by(parent_id=old.id).order_by(Job.id))
        ready = jobs.start(db, job, [_again(part, job.id, is_kept=is_kept) for part in parts])
        outbox.copy(db, old.id, job.id)
        for row in made:
            row.job_id = job.id
    logs.event("accepted", resource_id=job.resource_id, job_id=job.id)
    broker.send(ready)
    return catalog.job(owner, job.id)


def _again(job: Job, parent_id: str | None = None, *, is_kept: bool = False) -> Job:
    kept = ORDERED + (DONE if is_kept and job.state == "succeeded" else ())
    return Job(id=new_id("job"), parent_id=parent_id, **{name: getattr(job, name) for name in kept})
