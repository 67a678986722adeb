"""/v1/jobs: following and cancelling work."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Query, Request

from tempoloom.app.api import catalog, edit, schemas
from tempoloom.app.api.access import Owner
from tempoloom.app.api.problems import documented
from tempoloom.app.api.routing import After, Id, Limit

LOOK_EVERY = 0.1

router = APIRouter(prefix="/v1/jobs", tags=["jobs"], responses=documented(401, 403, 422, 503))


@router.get("/{id}", responses=documented(404))
async def get_job(
    request: Request,
    owner: Owner,
    job_id: Id,
    wait: Annotated[float, Query(ge=0, le=300, description="Wait this many seconds for the job to end.")] = 0,
) -> schemas.Job:
    """The job's state and progress and, once it has succeeded, links to what it made."""
    deadline = time.monotonic() + wait
    while True:
        job = catalog.owned(owner, await request.app.state.jobs.get(job_id))
        if job.finished or time.monotonic() >= deadline or await request.is_disconnected():
            return job
        await asyncio.sleep(LOOK_EVERY - time.monotonic() % LOOK_EVERY)  # all wake together, for one query


@router.get("")
def list_jobs(
    owner: Owner,
    limit: Limit = 50,
    after: After = None,
    state: Annotated[schemas.State | None, Query(description="Only jobs in this state.")] = None,
    parent_id: Annotated[str | None, Query(pattern=catalog.ID, description="The parts of this job.")] = None,
) -> schemas.Page[schemas.Job]:
    """Newest first. Follow `next` for more."""
    return catalog.job_page(owner, limit, after, state, parent_id)


@router.post("/{id}/cancel", responses=documented(404))
def cancel_job(owner: Owner, job_id: Id) -> schemas.Job:
    """Stops the job with all its parts. One that has ended stays as it is."""
    return catalog.cancel(owner, job_id)


@router.post("/{id}/retry", status_code=202, responses=documented(404, 409, 429))
def retry_job(owner: Owner, job_id: Id) -> schemas.Job:
    """Starts a cancelled or failed job again, as a new job with the same options and seed."""
    return edit.retry(owner, job_id)
