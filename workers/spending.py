"""The privacy budget that has been spent on each file, in all its readings, copies and uploads."""

from collections.abc import Collection
from math import fsum

from sqlalchemy import and_, select

from tempoloom.models.guarantee import Guarantee
from tempoloom.workers import database, files
from tempoloom.workers.errors import Deleted, Document
from tempoloom.workers.tables import File, Measurement, Resource


def record(generator: Resource, guarantee: Guarantee) -> None:
    """Count a generator's measurement, once. Call it before the release is kept, so that none is missed."""
    if (log := files.find(str(generator.dataset_id), "log")) is None:
        raise Deleted
    spent = guarantee.model_dump(include={"epsilon", "delta", "protect"})
    with database.transaction() as db:
        db.merge(
            Measurement(generator_id=generator.id, owner=generator.owner, log_sha256=log.sha256, **spent)
        )


def totals(dataset_ids: Collection[str]) -> dict[str, Document]:
    """By basic composition, for those of these datasets that have been measured."""
    of_its_file = and_(Measurement.owner == Resource.owner, Measurement.log_sha256 == File.sha256)
    query = select(Resource.id, Measurement).join(Resource.files).join(Measurement, of_its_file)
    found: dict[str, list[Measurement]] = {}
    with database.session() as db:
        for dataset_id, each in db.execute(query.where(Resource.id.in_(dataset_ids), File.name == "log")):
            found.setdefault(dataset_id, []).append(each)
    return {
        dataset_id: {
            "epsilon": fsum(each.epsilon for each in spent),
            "delta": fsum(each.delta for each in spent),
            "protect": "node" if all(each.protect == "node" for each in spent) else "tie",
            "measurements": len(spent),
        }
        for dataset_id, spent in found.items()
    }
