"""One short function per kind of job. Each runs in a worker's child and leaves drafts for it to publish."""

import json
from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

import numpy as np
from sqlalchemy import select

from tempoloom.models.files.synthetic import read_synthetic
from tempoloom.models.files.write import write_csv
from tempoloom.models.generators.streaming.chunks import Chunk
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.scorers import study as studies
from tempoloom.models.scorers.trial import Outcome
from tempoloom.workers import database, files, snapshots, stored
from tempoloom.workers.attempt import Attempt
from tempoloom.workers.errors import Document
from tempoloom.workers.jobs import Claim
from tempoloom.workers.sampling import assemble, base, fit, generate, judge, piece, sample
from tempoloom.workers.tables import Job


def compare(attempt: Attempt) -> None:
    row, uploaded = attempt.resource, _uploaded_network(attempt)
    network, share = (uploaded, 1.0) if uploaded else snapshots.measured(str(row.network_id))
    attempt.compare(network, CompareOptions(**row.options), share)


def synthesize(attempt: Attempt) -> None:
    network = studies.synthesize(attempt.log, EvaluateOptions(**attempt.resource.options))
    attempt.save("edges.csv", partial(write_csv, network))
    attempt.save(
        "snapshot", partial(snapshots.write, Chunk(network, np.arange(network.node_count))), text=False
    )


def trial(attempt: Attempt) -> None:
    outcome = _study(attempt).run(studies.Part(**attempt.job.arguments))
    attempt.result = json.dumps(outcome.model_dump())


def summarise(attempt: Attempt) -> None:
    with database.session() as db:
        trials = db.scalars(select(Job).filter_by(parent_id=attempt.job.parent_id, kind="trial")).all()
    outcomes = [(studies.Part(**each.arguments), Outcome(**json.loads(str(each.result)))) for each in trials]
    attempt.save_report(_study(attempt).summarise(outcomes))


KINDS = {
    kind.__name__: kind
    for kind in (generate, fit, sample, base, piece, assemble, judge, compare, synthesize, trial, summarise)
}


def handle(request: Document, _: Sequence[BinaryIO]) -> Document:
    claim = Claim(**request)
    with database.session() as db:
        job = db.get_one(Job, claim.job_id)
    attempt = Attempt(claim, job, stored.resource(job.resource_id))
    KINDS[job.kind](attempt)
    return {"details": attempt.details, "result": attempt.result}


def _uploaded_network(attempt: Attempt) -> EdgeLog | None:
    given = ReadOptions(**attempt.resource.details.get("synthetic", {}))
    with files.fetched(attempt.resource.id, "synthetic") as stream:
        return read_synthetic(files.path_of(stream), attempt.log, given) if stream else None


def _study(attempt: Attempt) -> studies.Study:
    row, options = attempt.resource, EvaluateOptions(**attempt.resource.options)
    network = snapshots.base_of(row.id).first.log if options.augment else _uploaded_network(attempt)
    with files.fetched(row.id, "friends") as stream:
        return studies.Study(attempt.log, options, network, stored.friends(stream, attempt.log))
