"""The privacy budget that has been spent on each log, in all its readings, copies and uploads."""

from collections.abc import Collection
from typing import cast

from sqlalchemy import select

from tempoloom.models.guarantee import Guarantee
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import Unit
from tempoloom.models.report.composition import Fit, Spent, of_one_log
from tempoloom.models.report.marks import ends_digest, ties_digest
from tempoloom.workers import database, files
from tempoloom.workers.errors import Deleted
from tempoloom.workers.tables import File, Measurement, Resource


def record(generator: Resource, log: EdgeLog, guarantee: Guarantee) -> None:
    """Count a generator's measurement, once. Call it before the release is kept, so that none is missed."""
    if (file := files.find(str(generator.dataset_id), "log")) is None:
        raise Deleted
    measurement = Measurement(
        generator_id=generator.id,
        owner=generator.owner,
        log_sha256=file.sha256,
        ties_sha256=ties_digest(log),
        ends_sha256=ends_digest(log),
        **guarantee.model_dump(include={"epsilon", "delta", "protect", "two_sided"}),
    )
    with database.transaction() as db:
        db.merge(measurement)


def totals(dataset_ids: Collection[str]) -> dict[str, Spent]:
    """For those of these datasets that have been measured."""
    query = select(Resource.id, Resource.owner, File.sha256).join(Resource.files)
    fits: dict[str, list[Fit]] = {}
    with database.session() as db:
        logs = db.execute(query.where(Resource.id.in_(dataset_ids), File.name == "log")).all()
        for each in db.scalars(select(Measurement).where(Measurement.owner.in_({row.owner for row in logs}))):
            marks = frozenset(filter(None, (each.log_sha256, each.ties_sha256)))
            fits.setdefault(each.owner, []).append(
                Fit(
                    marks,
                    each.epsilon,
                    each.delta,
                    cast(Unit, each.protect),
                    each.ends_sha256,
                    each.two_sided,
                )
            )
    found = {dataset_id: of_one_log(fits.get(owner, []), [digest]) for dataset_id, owner, digest in logs}
    return {dataset_id: Spent.of(own, "service") for dataset_id, own in found.items() if own}
