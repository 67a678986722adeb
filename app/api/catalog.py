"""Finding, listing, cancelling and deleting, for routes and pages. An owner sees only what is theirs."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from sqlalchemy import Select, func, or_, select, update
from sqlalchemy.orm import Session, joinedload, selectinload

from tempoloom.app.api import briefs, schemas, views
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.composition import Spent
from tempoloom.workers import database, deletion, files, jobs, logs, spending
from tempoloom.workers.errors import NotFound
from tempoloom.workers.tables import Job, Kind, Resource

ID = r"^[a-z]{3}_[0-9a-f]+$"
SEARCHED_AT_ONCE = 200
Row = TypeVar("Row", Job, Resource)

RESOURCES = select(Resource).options(joinedload(Resource.job), selectinload(Resource.files))
JOBS = select(Job).options(joinedload(Job.resource))


def find(owner: str, kind: Kind, resource_id: str) -> Resource:
    with database.session() as db:
        return _one(db, RESOURCES.filter_by(owner=owner, kind=kind), kind, resource_id)


def get(owner: str, kind: Kind, resource_id: str) -> Any:
    """A resource, as the schema of its kind."""
    return shown([find(owner, kind, resource_id)])[0]


def shown(rows: Sequence[Resource]) -> list[Any]:
    spent = spent_on(rows)
    return [views.resource(row, spent.get(row.id)) for row in rows]


def spent_on(rows: Sequence[Resource]) -> dict[str, Spent]:
    """By id, for datasets and for what was made with epsilon: the total of their log, as of now."""
    logs = {
        row.id: row.id if row.kind == "dataset" else str(row.dataset_id)
        for row in rows
        if row.kind == "dataset" or row.details.get("guarantee") or row.details.get("owner_only")
    }
    totals = spending.totals(set(logs.values())) if logs else {}
    return {row_id: totals[dataset_id] for row_id, dataset_id in logs.items() if dataset_id in totals}


def page(
    owner: str,
    kind: Kind,
    limit: int = 50,
    after: str | None = None,
    q: str | None = None,
    **sources: str | None,
) -> schemas.Page[Any]:
    """`sources` are a dataset_id or a generator_id. `q` is looked for in what lists say."""
    filters = {name: value for name, value in sources.items() if value}
    query, found = RESOURCES.filter_by(owner=owner, kind=kind, **filters), list[Any]()
    while len(found) <= limit:
        with database.session() as db:
            rows, more = _page(db, query, Resource, SEARCHED_AT_ONCE if q else limit + 1, after)
        items = shown(rows)
        fitted = fittings(items) if q else {}
        found += [each for each in items if not q or briefs.mentions(each, fitted, q)]
        if not more:
            break
        after = rows[-1].id
    filters |= {"q": q} if q else {}
    return schemas.Page(
        items=found[:limit], next=_next(f"{kind}s", filters, found[:limit]) if len(found) > limit else None
    )


def fittings(items: Iterable[schemas.Resource]) -> dict[str, FitOptions]:
    """By id, the options of the generators of the networks among these."""
    ids = [item.generator_id for item in items if isinstance(item, schemas.Network)]
    with database.session() as db:
        rows = db.execute(select(Resource.id, Resource.options).where(Resource.id.in_(ids)))
        return {generator_id: FitOptions(**options) for generator_id, options in rows}


def dependents(owner: str, kind: Kind, resource_id: str, *, keep_copies: bool = False) -> schemas.Dependents:
    """How many resources of each kind a delete would take along."""
    gone = select(Resource.id, Resource.kind).filter_by(id=resource_id).cte(recursive=True)
    sources = Resource.dataset_id, Resource.generator_id, Resource.network_id
    made = select(Resource.id, Resource.kind).join(gone, or_(*(source == gone.c.id for source in sources)))
    gone = gone.union(made.where(Resource.kind != "dataset") if keep_copies else made)
    with database.session() as db:
        _one(db, select(Resource).filter_by(owner=owner, kind=kind), kind, resource_id)
        counts = db.execute(
            select(gone.c.kind, func.count()).where(gone.c.id != resource_id).group_by("kind")
        )
        return schemas.Dependents(**{f"{name}s": count for name, count in counts})


def delete(owner: str, kind: Kind, resource_id: str, *, keep_copies: bool = False) -> None:
    """Remove a resource, all that was made from it and their files, and cancel their jobs."""
    with database.transaction() as db:
        row = _one(db, select(Resource).filter_by(owner=owner, kind=kind), kind, resource_id)
        if keep_copies:
            copies = update(Resource).filter_by(kind="dataset", dataset_id=resource_id)
            db.execute(copies.values(dataset_id=row.dataset_id))
        deletion.delete(db, Resource.id == resource_id)
    files.purge()
    database.scrub()
    logs.event("deleted", resource_id=resource_id)


def job(owner: str, job_id: str) -> schemas.Job:
    return owned(owner, jobs_by_id([job_id]).get(job_id))


def owned(owner: str, found: tuple[str, schemas.Job] | None) -> schemas.Job:
    if found is None or found[0] != owner:
        raise _missing("job")
    return found[1]


def jobs_by_id(ids: Collection[str]) -> dict[str, tuple[str, schemas.Job]]:
    """Many jobs in one query, each with its owner."""
    with database.session() as db:
        rows = db.scalars(JOBS.where(Job.id.in_([each for each in ids if re.fullmatch(ID, each)]))).all()
        return {row.id: (row.owner, _shown_job(db, row)) for row in rows}


def job_page(
    owner: str,
    limit: int = 50,
    after: str | None = None,
    state: schemas.State | None = None,
    parent_id: str | None = None,
) -> schemas.Page[schemas.Job]:
    filters = {name: value for name, value in (("state", state), ("parent_id", parent_id)) if value}
    query = JOBS.filter_by(owner=owner, **{"parent_id": None} | filters)
    with database.session() as db:
        rows, more = _page(db, query, Job, limit, after)
        items = [_shown_job(db, row) for row in rows]
    return schemas.Page(items=items, next=_next("jobs", filters, items) if more else None)


def cancel(owner: str, job_id: str) -> schemas.Job:
    with database.transaction() as db:
        jobs.cancel(db, _one(db, select(Job).filter_by(owner=owner), "job", job_id))
    logs.event("cancel requested", job_id=job_id)
    return job(owner, job_id)


def _missing(kind: str) -> NotFound:
    return NotFound(f"There is no {kind} with this id.")


def _one(db: Session, query: Select[Row], kind: str, row_id: str) -> Row:
    if not re.fullmatch(ID, row_id) or (row := db.scalar(query.filter_by(id=row_id))) is None:
        raise _missing(kind)
    return row


def _page(
    db: Session, query: Select[Row], table: type[Row], limit: int, after: str | None
) -> tuple[Sequence[Row], bool]:
    """Some rows, newest first, and whether there are more."""
    if after:
        query = query.where(table.id < after)
    rows = db.scalars(query.order_by(table.id.desc()).limit(limit + 1)).all()
    return rows[:limit], len(rows) > limit


def _next(kinds: str, filters: dict[str, str], items: Sequence[Any]) -> str:
    """The path of the page after this full one."""
    return f"/v1/{kinds}?{urlencode(filters | {'limit': len(items), 'after': items[-1].id})}"


def _shown_job(db: Session, row: Job) -> schemas.Job:
    has_parts = row.state == "running" and row.queue is None
    return views.job(row, db.scalars(select(Job).filter_by(parent_id=row.id)).all() if has_parts else ())
