"""One short function per kind of job. Each runs in a worker's child and leaves drafts for it to publish."""

import gzip
import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import BinaryIO

from sqlalchemy import select

from tempoloom.models import progress
from tempoloom.models.files.write import write_csv, write_nodes, write_parquet
from tempoloom.models.generators import generator as generators
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.report.report import Report
from tempoloom.models.scorers import study as studies
from tempoloom.models.scorers.evaluation import Evaluation
from tempoloom.models.scorers.trial import Outcome
from tempoloom.workers import database, files, jobs, stored
from tempoloom.workers.errors import Document
from tempoloom.workers.jobs import Claim
from tempoloom.workers.tables import Job, Resource


@dataclass
class Attempt:
    """What a job reads, and what it has made."""

    claim: Claim
    job: Job
    resource: Resource
    details: Document = field(default_factory=dict)
    """To be added to the resource's."""
    result: str | None = None

    @cached_property
    def log(self) -> EdgeLog:
        progress.report("reading the log", 0)
        return stored.log(self.resource)

    def save(self, name: str, write: Callable[[BinaryIO], object], *, text: bool = True) -> None:
        """Store a file. Text is stored gzipped too, so that either download has a length and is cheap."""
        with tempfile.TemporaryFile() as plain, tempfile.TemporaryFile() as packed:
            write(plain)
            files.store(plain, name, self.claim.holder, self.resource.id)
            if text:
                plain.seek(0)
                with gzip.GzipFile("", "wb", compresslevel=1, fileobj=packed, mtime=0) as packing:
                    shutil.copyfileobj(plain, packing, files.CHUNK)
                files.store(packed, f"{name}.gz", self.claim.holder, self.resource.id)

    def save_report(self, report: Report | Evaluation) -> None:
        self.save("report", lambda stream: stream.write(report.model_dump_json(indent=2).encode() + b"\n"))
        self.save("report.html", lambda stream: stream.write(report.html().encode()))
        self.details["headlines"] = report.headlines()


def generate(attempt: Attempt) -> None:
    generator = stored.resource(attempt.resource.generator_id)
    if files.find(generator.id, "generator") is None:  # else an earlier attempt got this far
        with progress.span(0, 0.5):
            _fit(attempt, generator)
        jobs.checkpoint(attempt.claim)
    with progress.span(0.5, 1):
        sample(attempt)


def fit(attempt: Attempt) -> None:
    _fit(attempt, attempt.resource)


def sample(attempt: Attempt) -> None:
    """The network is published before it is judged, so that neither report nor audit can cost it."""
    arguments, row = attempt.job.arguments, attempt.resource
    if files.find(row.id, "snapshot"):  # an earlier attempt got this far
        network = stored.network(row.id)
    else:
        with progress.span(0, 0.6 if arguments["report"] else 1):
            network = _sample(attempt)
    if arguments["report"]:
        jobs.checkpoint(attempt.claim, attempt.details)
        with progress.span(0.6, 1):
            _report(attempt, network, CompareOptions(audit=arguments["audit"]))


def compare(attempt: Attempt) -> None:
    row = attempt.resource
    network = _uploaded_network(attempt) or stored.network(str(row.network_id))
    _report(attempt, network, CompareOptions(**row.options))


def synthesize(attempt: Attempt) -> None:
    network = studies.synthesize(attempt.log, EvaluateOptions(**attempt.resource.options))
    attempt.save("edges.csv", partial(write_csv, network))
    attempt.save("snapshot", partial(stored.write_snapshot, network), text=False)


def trial(attempt: Attempt) -> None:
    outcome = _study(attempt).run(studies.Part(**attempt.job.arguments))
    attempt.result = json.dumps(outcome.model_dump())


def summarise(attempt: Attempt) -> None:
    with database.session() as db:
        trials = db.scalars(select(Job).filter_by(parent_id=attempt.job.parent_id, kind="trial")).all()
    outcomes = [(studies.Part(**each.arguments), Outcome(**json.loads(str(each.result)))) for each in trials]
    attempt.save_report(_study(attempt).summarise(outcomes))


KINDS = {kind.__name__: kind for kind in (generate, fit, sample, compare, synthesize, trial, summarise)}


def handle(request: Document, _: Sequence[BinaryIO]) -> Document:
    claim = Claim(**request)
    with database.session() as db:
        job = db.get_one(Job, claim.job_id)
    attempt = Attempt(claim, job, stored.resource(job.resource_id))
    KINDS[job.kind](attempt)
    return {"details": attempt.details, "result": attempt.result}


def _fit(attempt: Attempt, row: Resource) -> None:
    log = attempt.log
    progress.report("fitting", 0)
    generator = generators.fit(log, FitOptions(**row.options))
    stored.store_generator(generator, attempt.claim.holder, row.id)


def _sample(attempt: Attempt) -> EdgeLog:
    with progress.span(0, 0.85):
        progress.report("sampling", 0)
        network = stored.generator(str(attempt.resource.generator_id)).sample(**attempt.resource.options)
    progress.report("storing the network", 0.85)
    attempt.save("edges.csv", partial(write_csv, network))
    attempt.save("nodes.csv", partial(write_nodes, network))
    attempt.save("edges.parquet", partial(write_parquet, network), text=False)
    attempt.save("snapshot", partial(stored.write_snapshot, network), text=False)
    attempt.details |= {
        "events": len(network),
        "nodes": network.node_count,
        "has_node_table": network.nodes is not None,
    }
    return network


def _report(attempt: Attempt, network: EdgeLog, options: CompareOptions) -> None:
    from tempoloom.models.report.compare import compare  # here, so that an idle worker holds no numba

    real = attempt.log
    progress.report("comparing", 0)
    attempt.save_report(compare(real, network, options))


def _uploaded_network(attempt: Attempt) -> EdgeLog | None:
    given = ReadOptions(**attempt.resource.details.get("synthetic", {}))
    with files.fetched(attempt.resource.id, "synthetic") as stream:
        return stored.synthetic(stream, attempt.log, given)


def _study(attempt: Attempt) -> studies.Study:
    row, options = attempt.resource, EvaluateOptions(**attempt.resource.options)
    network = stored.network(row.id) if options.augment else _uploaded_network(attempt)
    with files.fetched(row.id, "friends") as stream:
        return studies.Study(attempt.log, options, network, stored.friends(stream, attempt.log))
