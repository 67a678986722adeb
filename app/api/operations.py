"""The service itself: signing in, limits, health and metrics."""

from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import Field
from sqlalchemy import SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from tempoloom.app.api import access, forms, schemas
from tempoloom.app.api.access import Owner
from tempoloom.app.api.problems import documented
from tempoloom.models import VERSION
from tempoloom.models.options.base import Options
from tempoloom.workers import broker, database, jobs, quota
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import Job, Worker

BUCKETS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)

router = APIRouter(tags=["service"], responses=documented(403))


class SignIn(Options):
    key: str = Field(description="An API key.")


@router.post(
    "/v1/session",
    status_code=204,
    responses=documented(400, 401, 413, 415, 422, 503),
    openapi_extra=forms.openapi(SignIn),
)
async def sign_in(request: Request, response: Response) -> None:
    """Sign a browser in: its cookie gets a token that stands for the key until it expires."""
    async with forms.received(request, SignIn) as form:
        await access.sign_in(request, response, form.key.strip())


@router.delete("/v1/session", status_code=204, responses=documented(503))
def sign_out(request: Request, response: Response) -> None:
    """End the cookie's token, so that no copy of it works either."""
    access.sign_out(request, response)


@router.get("/v1/limits", responses=documented(401, 503))
def limits(owner: Owner) -> schemas.Limits:
    """What the service refuses, and how much this key stores."""
    with database.session() as db:
        return schemas.Limits.model_validate(
            settings().model_dump() | {"stored_bytes": quota.used(db, owner)}
        )


@router.get("/healthz")
async def health() -> schemas.Health:
    """Answers while the process runs."""
    return schemas.Health(version=VERSION)


@router.get("/readyz", responses=documented(503))
def readiness() -> schemas.Readiness:
    """Answers 200 if the database takes writes and the broker answers."""
    database.check_writable()
    with database.session() as db:
        workers = db.scalars(select(func.count()).where(jobs.worker_is_alive())).one()
    broker.depths()
    return schemas.Readiness(version=VERSION, workers=workers)


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **documented(401, 503)},
)
def metrics(_: Owner) -> Response:
    """Queue depth, workers and job times, for Prometheus. They cover all keys and hold nobody's data."""
    return Response(generate_latest(Figures()), media_type=CONTENT_TYPE_LATEST)


class Figures(Collector):
    """Counted from the tables, so every API process gives the same figures and a restart loses none."""

    def collect(self) -> Iterator[Metric]:
        with database.session() as db:
            depth = GaugeMetricFamily(
                "tempoloom_queue_depth", "Jobs that wait for a worker.", labels=["queue"]
            )
            workers = GaugeMetricFamily("tempoloom_workers", "Workers that are alive.", labels=["device"])
            for queue in broker.QUEUES:
                waiting = select(func.count()).where(Job.state == "queued", Job.queue == queue)
                alive = select(func.count()).where(Worker.gpu == (queue == "gpu"), jobs.worker_is_alive())
                depth.add_metric([queue], db.scalars(waiting).one())
                workers.add_metric([queue], db.scalars(alive).one())
            states = GaugeMetricFamily("tempoloom_jobs", "Jobs by kind and state.", labels=["kind", "state"])
            for kind, state, count in db.execute(
                select(Job.kind, Job.state, func.count()).group_by(Job.kind, Job.state)
            ):
                states.add_metric([kind, state], count)
            yield from (depth, workers, states)
            yield _histogram(
                db, "wait", "From acceptance to the first start.", Job.started_at - Job.created_at
            )
            yield _histogram(db, "run", "From the first start to the end.", Job.finished_at - Job.started_at)


def _histogram(db: Session, name: str, meaning: str, seconds: SQLColumnExpression[float | None]) -> Metric:
    family = HistogramMetricFamily(f"tempoloom_job_{name}_seconds", meaning, labels=["kind"])
    below = [func.count().filter(seconds <= bound) for bound in BUCKETS]
    query = select(Job.kind, func.sum(seconds), *below, func.count()).where(seconds.is_not(None))
    for kind, total, *counts in db.execute(query.group_by(Job.kind)):
        family.add_metric([kind], list(zip([*map(str, BUCKETS), "+Inf"], counts, strict=True)), total)
    return family
