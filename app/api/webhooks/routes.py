"""The secret that signs a key's webhooks, and what became of a job's."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field

from tempoloom.app.api import catalog
from tempoloom.app.api.access import Owner
from tempoloom.app.api.problems import documented
from tempoloom.app.api.routing import Id
from tempoloom.app.api.schemas import Schema
from tempoloom.app.api.webhooks import signing
from tempoloom.workers import database
from tempoloom.workers.errors import NotFound
from tempoloom.workers.tables import Webhook

State = Literal["waiting", "delivered", "failed"]

router = APIRouter(prefix="/v1", tags=["webhooks"], responses=documented(401, 403, 503))


class Secret(Schema):
    secret: str = Field(description="For a Standard Webhooks library.", examples=["whsec_..."])


class Delivery(Schema):
    """What became of a job's webhook."""

    url: str
    state: State
    attempts: int
    failure: str | None = Field(description="Why the last attempt failed.")


@router.get("/webhook-secret")
def get_webhook_secret(owner: Owner, response: Response) -> Secret:
    """The secret that signs this key's webhooks."""
    response.headers["Cache-Control"] = "no-store"
    return Secret(secret=signing.secret_of(owner))


@router.delete("/webhook-secret", status_code=204)
def replace_webhook_secret(owner: Owner) -> None:
    """Drop the secret. A new one signs from now on."""
    with database.transaction() as db:
        signing.forget_secret(db, owner)


@router.get("/jobs/{id}/webhook", responses=documented(404, 422))
def get_webhook(owner: Owner, job_id: Id) -> Delivery:
    """Whether the job's webhook was delivered, and if not, why."""
    job = catalog.job(owner, job_id)
    with database.session() as db:
        if (call := db.get(Webhook, job.id)) is None:
            raise NotFound("This job has no webhook.")
    state: State = "waiting" if call.due_at is not None else "failed" if call.failure else "delivered"
    return Delivery(url=call.url, state=state, attempts=call.attempts, failure=call.failure)
