"""An order: the rows and files that one call creates, accepted together and at most once."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from io import BufferedReader
from typing import Any, Protocol, TypeVar, cast

from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile

from tempoloom.app.api import catalog, schemas
from tempoloom.app.api.forms import Form, filename, label
from tempoloom.app.api.webhooks import outbox, targets
from tempoloom.app.config import Config
from tempoloom.models.column_names import qualified
from tempoloom.models.errors import BadOption
from tempoloom.models.options.base import Options
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.schema import TABLES
from tempoloom.workers import broker, database, files, jobs, logs, readings
from tempoloom.workers.errors import Busy, Document
from tempoloom.workers.findings import Findings, Intake
from tempoloom.workers.readers import taken_in
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import UNFINISHED, Job, Kind, Resource, new_id

INHERITED = ("reading", "facts")
"""The details that a result takes over from its source."""

Given = TypeVar("Given", bound=Form, contravariant=True)
Answer = TypeVar("Answer", covariant=True)


class Order:
    def __init__(self, owner: str, form: Form, stack: ExitStack) -> None:
        self.owner, self.name, self.config, self.stack = owner, form.name, form.config, stack
        self.resources: list[tuple[Resource, list[str]]] = []
        self.jobs: list[Job] = []
        """The job, then its parts."""
        self.holder, self.drafts, self.filename = "", list[str](), ""

    def take_in(self, intake: Intake, uploads: Mapping[str, UploadFile]) -> Findings:
        """Have the uploads checked and stored as drafts."""
        streams = {name: upload.file for name, upload in uploads.items()}
        findings = self.stack.enter_context(taken_in(intake, streams, self.owner))
        self.holder, self.drafts = intake.holder, findings.drafts
        if main := uploads.get("log") or uploads.get("generator"):
            self.filename = filename(main)
        return findings

    def add(
        self,
        kind: Kind,
        source: Resource | None,
        options: Options,
        details: Document | None = None,
        files: Collection[str] = (),
    ) -> Resource:
        """Add a resource that is deleted with its source. It owns those of `files` that were uploaded."""
        name = self.name or (source.name if source else self.filename)
        row = Resource(
            id=new_id(kind),
            kind=kind,
            owner=self.owner,
            name=label(name) or kind,
            options=options.model_dump(mode="json"),
            details=details or {},
        )
        if source:
            row.dataset_id = source.dataset_id
            setattr(row, f"{source.kind}_id", source.id)
            row.details = {
                key: source.details[key] for key in INHERITED if key in source.details
            } | row.details
        if (source or row).kind == "generator" and not self._fits_here(source):
            self._check_fitted(source or row)
        self.resources.append((row, [name for name in files if name in self.drafts]))
        return row

    def _fits_here(self, generator: Resource | None) -> bool:
        return any(row is generator and row.dataset_id for row, _ in self.resources)

    def _check_fitted(self, generator: Resource) -> None:
        """A generator that was fitted before must have the safeguards of the config."""
        columns = generator.details.get("columns")
        if columns is None:  # it has all that its log's reading did not drop
            dropped = readings.of(generator).options.drop if generator.dataset_id else []
            in_either = {qualified(table, name) for table in TABLES for name in dropped}
            columns = set(self.config.values.get("drop", [])) - {*dropped, *in_either}
        self.config.check_generator(FitOptions(**generator.options), columns)

    def queue(self, kind: str, makes: Resource, **columns: Any) -> None:
        makes.job_id = new_id("job")
        self.jobs.append(Job(id=makes.job_id, kind=kind, owner=self.owner, resource_id=makes.id, **columns))

    def queue_part(self, kind: str, **columns: Any) -> None:
        whole = self.jobs[0]
        shared = {"owner": self.owner, "resource_id": whole.resource_id, "parent_id": whole.id}
        self.jobs.append(Job(id=new_id("job"), kind=kind, **shared, **columns))

    def insert(self, db: Session) -> Collection[Job]:
        """Write it all, and return the jobs to send."""
        for row, names in self.resources:
            if row.kind != "dataset" and row.dataset_id:
                readings.require(db, row.dataset_id, readings.of(row))
            db.add(row)
            db.flush()
            files.adopt(db, self.holder, names, row.id)
        if not self.jobs:
            return []
        check_room(db, self.owner)
        return jobs.start(db, self.jobs[0], self.jobs[1:])


class Creator(Protocol[Given, Answer]):
    def __call__(self, owner: str, form: Given, idempotency_key: str | None = None) -> Answer: ...


def as_job(fill: Callable[[Order, Given], Resource]) -> Creator[Given, schemas.Job]:
    """Turn a function that fills in an order into one that places it and returns its job."""

    def create(owner: str, form: Given, idempotency_key: str | None = None) -> schemas.Job:
        return catalog.job(owner, str(_place(fill, owner, form, idempotency_key, queues=True).job_id))

    return create


def at_once(fill: Callable[[Order, Given], Resource]) -> Creator[Given, Any]:
    """The same for an order with no job, which returns its resource."""

    def create(owner: str, form: Given, idempotency_key: str | None = None) -> Any:
        made = _place(fill, owner, form, idempotency_key, queues=False)
        return catalog.get(owner, made.kind, made.id)

    return create


def _place(
    fill: Callable[[Order, Given], Resource], owner: str, form: Given, key: str | None, *, queues: bool
) -> Resource:
    if webhook := getattr(form, "webhook", None):
        targets.allowed(webhook)
    digest = _digest(form) if key else None
    with database.session() as db:  # first without the lock, to spare the reading of files
        if earlier := _earlier(db, owner, key, digest):
            return earlier
        if queues:
            check_room(db, owner)
    with ExitStack() as stack:
        order = Order(owner, form, stack)
        made = fill(order, form)
        made.idempotency_key, made.request_digest = key or None, digest
        with database.transaction() as db:
            if earlier := _earlier(db, owner, key, digest):
                return earlier
            ready = order.insert(db)
            outbox.add(db, str(made.job_id), webhook)
        logs.event("accepted", resource_id=made.id, job_id=made.job_id)
        broker.send(ready)
    return made


def _earlier(db: Session, owner: str, key: str | None, digest: str | None) -> Resource | None:
    earlier = db.scalar(select(Resource).filter_by(owner=owner, idempotency_key=key)) if key else None
    if earlier and earlier.request_digest != digest:
        raise BadOption("This Idempotency-Key was used for a different request.", field="Idempotency-Key")
    return earlier


def _digest(form: Form) -> str:
    """Of what the caller gave, which leaves out a seed that was drawn for them."""
    given = {name: getattr(form, name) for name in form.model_fields_set}
    text = json.dumps([type(form).__name__, given], sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def _plain(value: UploadFile | Config | Options) -> Any:
    """What stands for a file or a group of options in JSON."""
    if isinstance(value, Config):
        return value.values
    if not isinstance(value, UploadFile):
        return value.model_dump(mode="json")
    value.file.seek(0)
    return hashlib.file_digest(cast(BufferedReader, value.file), "sha256").hexdigest()


def check_room(db: Session, owner: str) -> None:
    unfinished = select(func.count()).where(
        Job.owner == owner, Job.state.in_(UNFINISHED), Job.parent_id.is_(None)
    )
    if db.scalars(unfinished).one() >= (limit := settings().max_queued_jobs):
        raise Busy(
            f"You have {limit:,} unfinished jobs, which is the limit (TEMPOLOOM_MAX_QUEUED_JOBS). "
            "Wait for one or cancel one."
        )
