"""API keys. Only a key's SHA-256 is stored: with 256 random bits, a slow hash would add nothing."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select, update

from tempoloom.models.errors import BadOption
from tempoloom.workers import database
from tempoloom.workers.errors import NotFound
from tempoloom.workers.setup import migrate
from tempoloom.workers.tables import Key, Now, new_id


class KeyInfo(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    created_at: datetime
    revoked_at: datetime | None


def create(name: str) -> str:
    """Make a key and return it, this once. It takes over the data of a revoked key of the same name."""
    if not (name.strip() and name.isprintable() and len(name) <= 200):
        raise BadOption("A key's name must be 1 to 200 printable characters.", field="name")
    migrate()
    secret = f"tl_{secrets.token_urlsafe(32)}"
    with database.transaction() as db:
        if db.scalar(select(Key).filter_by(name=name, revoked_at=None)):
            raise BadOption(f"There is a key named {name!r}. Revoke it or choose another name.", field="name")
        db.add(Key(id=new_id("key"), name=name, sha256=_hash(secret)))
    return secret


def listing() -> list[KeyInfo]:
    migrate()
    with database.session() as db:
        return [KeyInfo.model_validate(key) for key in db.scalars(select(Key).order_by(Key.id))]


def revoke(name_or_id: str) -> None:
    """Refuse a key from its next request on. Its data stays."""
    migrate()
    live = update(Key).where((Key.name == name_or_id) | (Key.id == name_or_id), Key.revoked_at.is_(None))
    with database.transaction() as db:
        if not db.scalars(live.values(revoked_at=Now()).returning(Key.id)).all():
            raise NotFound(f"No key in use has the name or id {name_or_id!r}.")


def owners(given: Collection[str]) -> dict[str, str]:
    """Whose data each of these keys sees. One that is unknown or revoked is left out."""
    by_hash = {_hash(secret): secret for secret in given}
    with database.session() as db:
        live = db.execute(
            select(Key.sha256, Key.name).where(Key.sha256.in_(by_hash), Key.revoked_at.is_(None))
        )
        return {by_hash[digest]: f"key:{name}" for digest, name in live}


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
