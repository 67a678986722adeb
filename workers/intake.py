"""Reading and checking what was uploaded, before anything is queued. This runs in a child of the API."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import BinaryIO

from tempoloom.models.generators.generator import Generator
from tempoloom.models.inspection import understand
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.study import Study, parts
from tempoloom.workers import files, stored
from tempoloom.workers.errors import Document, blaming
from tempoloom.workers.files import path_of
from tempoloom.workers.findings import Findings, Intake

Streams = dict[str, BinaryIO]


def handle(request: Document, uploads: Sequence[BinaryIO]) -> Document:
    intake = Intake(**request)
    streams = dict(zip(intake.names, uploads, strict=True))
    findings = _generator(intake, streams["generator"]) if "generator" in streams else _logs(intake, streams)
    return findings.model_dump(mode="json")


def _generator(intake: Intake, stream: BinaryIO) -> Findings:
    stream.seek(0)
    with blaming("file"):
        generator = Generator.loads(stream.read())
    about = generator.description
    return Findings(
        drafts=stored.store_generator(generator, intake.holder),
        options=about.options.model_dump(),
        details={"events": about.events, "holds_log": about.holds_log, "has_ids": about.ids is not None},
    )


def _logs(intake: Intake, uploads: Streams) -> Findings:
    with ExitStack() as stack:
        streams = dict(uploads)
        for name in ("log", "nodes") if intake.dataset_id else ():
            if name not in streams and (kept := stack.enter_context(files.fetched(intake.dataset_id, name))):
                streams[name] = kept
        nodes = path_of(streams["nodes"]) if "nodes" in streams else None
        with blaming(intake.log_field):
            log, inspection = understand(path_of(streams["log"]), intake.reading, nodes)
        planned = _check_others(log, intake.evaluation, streams)
        drafts = streams if intake.makes_dataset else uploads
        for name, stream in drafts.items():
            files.store(stream, name, intake.holder)
    return Findings(
        drafts=list(drafts), details={"inspection": inspection.model_dump(mode="json")}, parts=planned
    )


def _check_others(log: EdgeLog, evaluation: EvaluateOptions | None, streams: Streams) -> list[Document]:
    """Read the files that go with the log. Of an evaluation that can run, return the parts."""
    synthetic = stored.synthetic(streams.get("synthetic"), log)
    if evaluation is None:
        return []
    Study(log, evaluation, synthetic, stored.friends(streams.get("friends"), log))
    has_synthetic = synthetic is not None or evaluation.augment is not None
    return [part.model_dump() for part in parts(evaluation, has_synthetic)]
