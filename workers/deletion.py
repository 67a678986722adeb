"""Deleting resources, on request or because they have expired."""

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy import delete as delete_rows
from sqlalchemy.orm import Session, aliased

from tempoloom.workers import database, files, jobs, logs
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import File, Job, Now, Resource


def delete(db: Session, which: ColumnElement[bool]) -> None:
    """Remove resources and all that was made from them, and cancel their jobs. `files.purge` must follow."""
    from tempoloom.workers import readings  # here, so that a worker that only sweeps loads no polars

    datasets = db.scalars(select(Resource.dataset_id).where(which, Resource.kind != "dataset")).all()
    db.execute(delete_rows(Resource).where(which).execution_options(synchronize_session=False))
    jobs.forget_deleted(db)
    files.abandon(db, File.holder.startswith("job") & File.resource_id.is_(None))
    for dataset_id in db.scalars(select(Resource.id).where(Resource.id.in_(datasets))).all():
        readings.tidy(db, dataset_id)


def expire_results() -> None:
    """Delete what jobs made long ago. Uploads stay, and so does a result that a younger one was made from."""
    if (days := settings().keep_results_days) is None:
        return
    made = aliased(Resource)
    expired = (
        select(Resource.id)
        .join(Resource.job)
        .where(Job.finished_at < Now() - days * 86_400)
        .where(~exists().where(made.generator_id == Resource.id))
        .where(~exists().where(made.network_id == Resource.id))
        .limit(100)
    )
    with database.session() as db:
        if db.scalar(expired) is None:
            return
    with database.transaction() as db:
        delete(db, Resource.id.in_(ids := db.scalars(expired).all()))
    database.scrub()
    for resource_id in ids:
        logs.event("expired", resource_id=resource_id)
