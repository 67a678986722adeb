"""One attempt at a job, as the work sees it."""

import gzip
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO

from tempoloom.models import progress
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import CheckOptions, CompareOptions
from tempoloom.models.report.parts import Extent
from tempoloom.models.report.report import Report
from tempoloom.models.scorers.evaluation import Evaluation
from tempoloom.workers import files, jobs, naming, spending, stored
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
    drafted: int = 0
    """The bytes that it has stored."""

    @cached_property
    def log(self) -> EdgeLog:
        progress.report("reading the log", 0)
        return stored.log(self.resource)

    def save(self, name: str, write: Callable[[BinaryIO], object], *, text: bool = True) -> None:
        with tempfile.TemporaryFile() as stream:
            write(stream)
            self.store(name, stream, text=text)

    def store(self, name: str, stream: BinaryIO, *, text: bool) -> None:
        """Draft a file. Text is stored gzipped too, so that either download has a length and is cheap."""
        is_download = self.resource.kind == "network" and name.startswith(("edges.", "nodes."))
        store = files.store_download if is_download else files.store
        store(stream, name, self.claim.holder, self.resource.id)
        self.drafted += stream.tell()
        if text:
            stream.seek(0)
            with tempfile.TemporaryFile() as packed:
                with gzip.GzipFile("", "wb", compresslevel=1, fileobj=packed, mtime=0) as packing:
                    shutil.copyfileobj(stream, packing, files.CHUNK)
                self.store(f"{name}.gz", packed, text=False)

    def publish(self) -> None:
        """Keep what was made so far, whatever becomes of the job."""
        jobs.checkpoint(self.claim, self.details)

    def save_report(self, report: Report | Evaluation) -> None:
        report = report.model_copy(update={"names": naming.described_by(self.resource)})
        self.details["names"] = report.names.model_dump()
        self.save("report", lambda stream: stream.write(report.model_dump_json(indent=2).encode() + b"\n"))
        self.save("report.html", lambda stream: stream.write(report.html().encode()))
        reading = report.synthetic_reading
        self.details |= {"headlines": report.headlines(), "doubts": reading.doubts if reading else []}

    def compare(self, network: EdgeLog, options: CompareOptions, share: float = 1) -> None:
        """Save the report on a network, of which `network` is this share."""
        from tempoloom.models.report.compare import compare  # here, so that an idle worker holds no numba

        real = self.log
        progress.report("comparing", 0)
        dataset_id = str(self.resource.dataset_id)
        spent = spending.totals([dataset_id]).get(dataset_id) if network.guarantee else None
        checks, whole = CheckOptions.of(self.job.arguments.get("checks")).checks, self._extent()
        report = compare(real, network, options, share=share, spent=spent, checks=checks, whole=whole)
        self.save_report(report)
        self.details |= {
            "advice": report.sharing.advice,
            "closeness": report.closeness,
            "error": report.error,
            "right": report.answers and report.answers.right,
            "sums_error": report.answers and report.answers.sums_error,
            "checks": [dict(each) for each in report.checks],
            "owner_only": report.owner_only,
        }

    def _extent(self) -> Extent | None:
        """Of the whole network, if the service made it."""
        made = stored.resource(self.resource.network_id or self.resource.id)
        size = made.details | self.details
        return Extent(**size) if made.kind == "network" and size.keys() >= {"events", "nodes"} else None
