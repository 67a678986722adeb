"""Each key's secret, and the headers that prove with it that a call came from this service."""

import hmac
import secrets
from base64 import b64decode, b64encode

from sqlalchemy import delete
from sqlalchemy.orm import Session

from tempoloom.workers import database
from tempoloom.workers.tables import WebhookSecret

PREFIX = "whsec_"


def secret_of(owner: str) -> str:
    """Made on first use. Each key has its own, so that none can forge a call to another's receiver."""
    with database.transaction() as db:
        if (row := db.get(WebhookSecret, owner)) is None:
            db.add(
                row := WebhookSecret(owner=owner, secret=PREFIX + b64encode(secrets.token_bytes(32)).decode())
            )
        return row.secret


def forget_secret(db: Session, owner: str) -> None:
    db.execute(delete(WebhookSecret).filter_by(owner=owner))


def headers(secret: str, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    signed = f"{message_id}.{timestamp}.".encode() + body
    signature = b64encode(hmac.digest(b64decode(secret.removeprefix(PREFIX)), signed, "sha256")).decode()
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{signature}",
    }
