"""Rows for tests that use the tables directly."""

import io

from sqlalchemy import func, select, update

from tempoloom.workers import broker, database, files, jobs
from tempoloom.workers.tables import Job, Resource, new_id


def add_resource(kind="network", **columns):
    row = Resource(**{"id": new_id(kind), "kind": kind, "owner": "me", "name": kind, "options": {}} | columns)
    with database.transaction() as db:
        db.add(row)
    return row.id


def add_job(kind="sample", resource_id=None, stages=(), owner="me", **columns):
    """Queue a job without sending it. Return its id, then those of its parts."""
    shared = {"owner": owner, "resource_id": resource_id or add_resource(owner=owner)}
    job = Job(id=new_id("job"), kind=kind, **shared, **columns)
    parts = [Job(id=new_id("job"), kind="trial", parent_id=job.id, stage=stage, **shared) for stage in stages]
    with database.transaction() as db:
        jobs.start(db, job, parts)
    return [job.id, *(part.id for part in parts)] if parts else job.id


def job(job_id):
    with database.session() as db:
        return db.get_one(Job, job_id)


def claim():
    return jobs.claim(broker.QUEUES)


def change(table, **values):
    with database.session() as db:
        db.execute(update(table).values(**values))


def count(table):
    with database.session() as db:
        return db.scalar(select(func.count()).select_from(table))


def add_file(resource_id, data, name="log"):
    """Upload a file for a resource."""
    files.store(io.BytesIO(data), name, holder := new_id("upload"))
    with database.transaction() as db:
        files.adopt(db, holder, [name], resource_id)
