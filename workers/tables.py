"""The tables. Times are seconds since 1970 on the database's clock, so that hosts need not agree on one."""

import secrets
import time
from typing import Any, ClassVar, Literal

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, String, UniqueConstraint
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from tempoloom.workers.errors import Document

Kind = Literal["dataset", "generator", "network", "comparison", "evaluation"]
UNFINISHED = ("queued", "running")


class Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(Now)
def _now(element: Now, compiler: SQLCompiler, **_: Any) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - 2440587.5) * 86400)"
    return "date_part('epoch', clock_timestamp())"


def new_id(kind: str) -> str:
    """An id that sorts by age, which lets a list be paged by id alone."""
    return f"{kind[:3]}_{time.time_ns() // 1000:014x}{secrets.token_hex(4)}"


class Table(DeclarativeBase):
    type_annotation_map: ClassVar = {Document: JSON(none_as_null=True), float: Double}
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        }
    )


def _made_from() -> Mapped[str | None]:
    return mapped_column(ForeignKey("resources.id", ondelete="CASCADE"), index=True)


class Resource(Table):
    """A dataset, generator, network, comparison or evaluation."""

    __tablename__ = "resources"
    __table_args__ = (Index(None, "owner", "kind", "id"), UniqueConstraint("owner", "idempotency_key"))

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[Kind] = mapped_column(String)
    owner: Mapped[str]
    name: Mapped[str]
    dataset_id: Mapped[str | None] = _made_from()
    generator_id: Mapped[str | None] = _made_from()
    network_id: Mapped[str | None] = _made_from()
    job_id: Mapped[str | None]
    options: Mapped[Document]
    details: Mapped[Document] = mapped_column(default=dict)
    """What is particular to the kind, such as an inspection or a report's headlines."""
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]
    created_at: Mapped[float] = mapped_column(default=Now())

    job: Mapped["Job | None"] = relationship(primaryjoin="foreign(Resource.job_id) == Job.id", viewonly=True)
    files: Mapped[list["File"]] = relationship(
        primaryjoin="and_(File.resource_id == Resource.id, File.holder.is_(None))", viewonly=True
    )


class Job(Table):
    """The truth about a piece of work. The row outlives its resource, with nothing of the data in it."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "owner", "id"), Index(None, "owner", "started_at"))

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    owner: Mapped[str]
    resource_id: Mapped[str | None] = mapped_column(
        ForeignKey("resources.id", ondelete="SET NULL"), index=True
    )
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id"), index=True)
    stage: Mapped[int] = mapped_column(default=0)
    """A part waits for the parts of earlier stages."""
    arguments: Mapped[Document] = mapped_column(default=dict)
    wants_gpu: Mapped[bool] = mapped_column(default=False)

    state: Mapped[str] = mapped_column(default="queued", index=True)
    step: Mapped[str | None]
    progress: Mapped[float] = mapped_column(default=0.0)
    result: Mapped[str | None]
    """Of a part, for later stages. JSON as text, since PostgreSQL's own type refuses a score of NaN."""
    error: Mapped[Document | None]

    queue: Mapped[str | None]
    """None while no worker may take it: it waits for a stage, or it is done by its parts."""
    sent_at: Mapped[float | None]
    """When it last entered its queue."""
    attempt: Mapped[int] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)
    """Attempts that were lost. One that a stopping worker gave back does not count."""
    lease_until: Mapped[float | None]

    created_at: Mapped[float] = mapped_column(default=Now())
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None]

    resource: Mapped[Resource | None] = relationship(viewonly=True)


class File(Table):
    """A draft while it has a holder, else whole. With neither holder nor resource it awaits removal."""

    __tablename__ = "files"

    id: Mapped[str] = mapped_column(primary_key=True)
    resource_id: Mapped[str | None] = mapped_column(
        ForeignKey("resources.id", ondelete="SET NULL"), index=True
    )
    name: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    sha256: Mapped[str] = mapped_column(default="")
    holder: Mapped[str | None] = mapped_column(index=True)
    """The attempt of a job, or the upload, that is writing it."""
    touched_at: Mapped[float] = mapped_column(default=Now())
    place: Mapped[str | None]
    """The folder or bucket that has its bytes under its id. Without one they are chunks."""


class Chunk(Table):
    __tablename__ = "chunks"

    file_id: Mapped[str] = mapped_column(ForeignKey("files.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Measurement(Table):
    """An ε that was spent on a file. The row outlives its generator and dataset, as what was released may."""

    __tablename__ = "measurements"
    __table_args__ = (Index(None, "owner", "log_sha256"),)

    generator_id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str]
    log_sha256: Mapped[str]
    epsilon: Mapped[float]
    delta: Mapped[float]
    protect: Mapped[str]
    ties_sha256: Mapped[str | None]
    """This and what follows are null in the rows from before revision 0003."""
    ends_sha256: Mapped[str | None]
    two_sided: Mapped[bool | None]


class Worker(Table):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    gpu: Mapped[bool]
    seen_at: Mapped[float]


class Key(Table):
    __tablename__ = "keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[float] = mapped_column(default=Now())
    revoked_at: Mapped[float | None]


class SignIn(Table):
    """A browser that was shown a key."""

    __tablename__ = "sign_ins"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    """Of the token in its cookie."""
    key_id: Mapped[str] = mapped_column(ForeignKey("keys.id"))
    expires_at: Mapped[float]


class Webhook(Table):
    """A call that is owed once a job has ended. It is stored with the job, so no crash can lose it."""

    __tablename__ = "webhooks"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    url: Mapped[str]
    due_at: Mapped[float | None] = mapped_column(default=0.0, index=True)
    """None once it was delivered or given up. During a call, the end of the caller's lease."""
    attempts: Mapped[int] = mapped_column(default=0)
    failure: Mapped[str | None]
    """Why the last attempt failed."""

    job: Mapped[Job] = relationship(viewonly=True)


class WebhookSecret(Table):
    __tablename__ = "webhook_secrets"

    owner: Mapped[str] = mapped_column(primary_key=True)
    secret: Mapped[str]
