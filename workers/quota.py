"""The storage quota: the bytes of all the files that one key has."""

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, aliased

from tempoloom.workers.errors import OverQuota
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import File, Resource


def used(db: Session, owner: str) -> int:
    return int(db.scalar(_bytes_of(owner)) or 0)


def check(db: Session, owner: str, adding: int, made: int = 0, expected: int = 0) -> None:
    """Refuse bytes that do not fit, and say what to delete.

    Where they add to a result that has `made` some bytes of at most `expected`, the advice is for all of it.
    """
    limit, others = settings().max_stored_bytes, used(db, owner) - made
    if others + made + adding <= limit:
        return
    quota = f"the quota of {_size(limit)} (TEMPOLOOM_MAX_STORED_BYTES)"
    if (needed := max(made + adding, expected)) > limit:
        needs = "needs" if needed == made + adding else "may need"
        raise OverQuota(
            f"This {needs} {_size(needed)}, which is more than {quota}. Use a smaller log or scale."
        )
    raise OverQuota(
        f"You store {_size(others)} besides, and this does not fit in {quota}. Free at least "
        f"{_size(others + needed - limit)} by deleting results or datasets. The largest, each with all that "
        f"was made from it: {_largest(db, owner)}."
    )


def _bytes_of(owner: str) -> Select[int]:
    whole = File.holder.is_(None)
    return select(func.sum(File.size)).join_from(File, Resource).where(Resource.owner == owner, whole)


def _largest(db: Session, owner: str) -> str:
    root = aliased(Resource)
    root_id = func.coalesce(Resource.dataset_id, Resource.generator_id, Resource.id)
    sizes = (
        _bytes_of(owner)
        .join_from(Resource, root, root.id == root_id)
        .add_columns(root.kind, root.name, root.id)
        .group_by(root.id)
        .order_by(func.sum(File.size).desc())
    )
    rows = db.execute(sizes.limit(3))
    return "; ".join(f"{kind} {name!r} ({id_}), {_size(int(size))}" for size, kind, name, id_ in rows)


def _size(count: int) -> str:
    """Rounded up, so that freeing this much is enough."""
    unit = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{-(-10 * count // 1024**unit) / 10:.1f} {' KMGT'[unit]}iB" if unit else f"{count:,} bytes"
