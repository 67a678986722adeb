"""API keys, and the tokens of browsers that have signed in with one.

Only the SHA-256 of either is stored: with 256 random bits, a slow hash would add nothing.
"""

import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Select, delete, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from tempoloom.app.api.webhooks import signing
from tempoloom.models.errors import BadOption
from tempoloom.workers import database
from tempoloom.workers.errors import NotFound
from tempoloom.workers.settings import settings
from tempoloom.workers.setup import migrate
from tempoloom.workers.tables import Key, Now, SignIn, new_id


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
    """Refuse a key from its next request on. Its data stays. The webhook secret that it knew goes."""
    migrate()
    with database.transaction() as db:
        key = _in_use(db, name_or_id)
        key.revoked_at = Now()
        signing.forget_secret(db, _owner(key.name))


def sign_in(secret: str) -> str | None:
    """A token that stands for this key in a browser, for a time. None if the key is unknown or revoked."""
    token = secrets.token_urlsafe(32)
    with database.session() as db:
        if (key := db.scalar(select(Key).filter_by(sha256=_hash(secret), revoked_at=None))) is None:
            return None
        database.changed(db, delete(SignIn).where(SignIn.expires_at < Now()))
        db.add(SignIn(sha256=_hash(token), key_id=key.id, expires_at=Now() + settings().sign_in_hours * 3600))
        db.commit()
    return token


def sign_out(token: str) -> None:
    with database.session() as db:
        db.execute(delete(SignIn).filter_by(sha256=_hash(token)))


def sign_out_all(name_or_id: str) -> int:
    """End the sign-ins of a key, and return how many there were. The key goes on working."""
    migrate()
    with database.transaction() as db:
        theirs = SignIn.key_id == _in_use(db, name_or_id).id
        return database.changed(db, delete(SignIn).where(theirs, SignIn.expires_at > Now()))


def owners(given: Collection[str]) -> dict[str, str]:
    """Whose data each of these keys sees. One that is unknown or revoked is left out."""
    return _owners(given, Key.sha256, select(Key.name))


def signed_in(given: Collection[str]) -> dict[str, str]:
    """The same for tokens. One that has expired or was ended is left out too."""
    return _owners(given, SignIn.sha256, select(Key.name).join(SignIn).where(SignIn.expires_at > Now()))


def _owners(given: Collection[str], digest: InstrumentedAttribute[str], names: Select[str]) -> dict[str, str]:
    by_hash = {_hash(secret): secret for secret in given}
    with database.session() as db:
        live = db.execute(names.add_columns(digest).where(digest.in_(by_hash), Key.revoked_at.is_(None)))
        return {by_hash[found]: _owner(name) for name, found in live}


def _in_use(db: Session, name_or_id: str) -> Key:
    named = (Key.name == name_or_id) | (Key.id == name_or_id)
    if (key := db.scalar(select(Key).where(named, Key.revoked_at.is_(None)))) is None:
        raise NotFound(f"No key in use has the name or id {name_or_id!r}.")
    return key


def _owner(name: str) -> str:
    return f"key:{name}"


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
