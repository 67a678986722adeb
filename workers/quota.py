"""The storage quota: the bytes of all the files that one key has."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from tempoloom.workers.errors import OverQuota
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import File, Resource

_SIZES = (
    select(func.coalesce(func.sum(File.size), 0).label("size")).join(Resource).where(File.holder.is_(None))
)


def used(db: Session, owner: str) -> int:
    return int(db.scalars(_SIZES.where(Resource.owner == owner)).one())


def check(db: Session, owner: str, adding: int) -> None:
    """Refuse bytes that do not fit, and say what to delete."""
    limit, stored = settings().max_stored_bytes, used(db, owner)
    if stored + adding <= limit:
        return
    quota = f"the quota of {_size(limit)} (TEMPOLOOM_MAX_STORED_BYTES)"
    if adding > limit:
        raise OverQuota(
            f"This needs {_size(adding)}, which is more than {quota}. Use a smaller log or scale."
        )
    raise OverQuota(
        f"You store {_size(stored)}, and this does not fit in {quota}. Free at least "
        f"{_size(stored + adding - limit)} by deleting results or datasets. The largest, each with all that "
        f"was made from it: {_largest(db, owner)}."
    )


def _largest(db: Session, owner: str) -> str:
    root = aliased(Resource)
    sizes = (
        _SIZES.join(root, root.id == func.coalesce(Resource.dataset_id, Resource.generator_id, Resource.id))
        .where(Resource.owner == owner)
        .add_columns(root.kind, root.name, root.id)
        .group_by(root.id)
        .order_by(func.sum(File.size).desc())
    )
    rows = db.execute(sizes.limit(3))
    return "; ".join(f"{kind} {name!r} ({root_id}), {_size(int(size))}" for size, kind, name, root_id in rows)


def _size(count: int) -> str:
    unit = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**unit:.1f} {' KMGT'[unit]}iB" if unit else f"{count:,} bytes"
