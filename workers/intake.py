"""Reading and checking what was uploaded, before anything is queued. This runs in a child of the API."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import BinaryIO

from tempoloom.models.attributes.public import classes, declare
from tempoloom.models.attributes.screen import check_keep_values
from tempoloom.models.column_names import qualified
from tempoloom.models.errors import BadFile, BadOption, Unsuitable
from tempoloom.models.files.synthetic import read_synthetic
from tempoloom.models.generators.generator import Generator
from tempoloom.models.generators.outline import Outline
from tempoloom.models.inspection import Inspection, understand
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.report.sharing import check_audit
from tempoloom.models.scorers.study import Study, parts
from tempoloom.workers import files, readings, stored
from tempoloom.workers.errors import Document, blaming
from tempoloom.workers.files import path_of
from tempoloom.workers.findings import Facts, Findings, Intake, column_notes

Streams = dict[str, BinaryIO]

UNNAMED: Document = {"drop": [], "as_text": [], "label": None, "columns": {}, "node_columns": {}}
"""The options that name columns, naming none."""


def handle(request: Document, uploads: Sequence[BinaryIO]) -> Document:
    intake = Intake(**request)
    streams = dict(zip(intake.names, uploads, strict=True))
    findings = _generator(intake, streams["generator"]) if "generator" in streams else _logs(intake, streams)
    return findings.model_dump(mode="json")


def _generator(intake: Intake, stream: BinaryIO) -> Findings:
    stream.seek(0)
    with blaming("file"):
        generator = Generator.loads(stream.read())
    return Findings(
        drafts=stored.store_generator(generator, intake.holder),
        options=generator.description.options.model_dump(),
        details=stored.about(generator) | column_notes(generator.description),
    )


def _logs(intake: Intake, uploads: Streams) -> Findings:
    reading = intake.reading
    with ExitStack() as stack:
        streams = dict(uploads)
        for name, kept in {"log": "log", "nodes": reading.node_file}.items():
            if kept and name not in streams:
                streams[name] = stack.enter_context(stored.opened(intake.dataset_id, kept))
        with blaming(intake.log_field):
            log, inspection, options = _understood(intake, streams)
        check_keep_values(log, intake.keep_values)
        declare(log, intake.public)
        planned = _check_others(intake, log, streams)
        drafts = dict(streams if intake.makes_dataset else uploads)
        reading = reading.model_copy(update={"options": options, "recipe": inspection.recipe})
        if "nodes" in drafts:
            reading.node_file = f"{readings.NODES} {intake.holder}"
            drafts[reading.node_file] = drafts.pop("nodes")
        for name, stream in drafts.items():
            files.store(stream, name, intake.holder)
    details = {"inspection": inspection, "reading": reading, "facts": _facts(log), "classes": classes(log)}
    return Findings(drafts=list(drafts), details=details, parts=planned)


def _facts(log: EdgeLog) -> Facts:
    facts = Facts(outline=Outline.of(log))
    try:
        check_audit(log)
    except Unsuitable as refusal:
        facts.audit_refusal = str(refusal)
    return facts


def _understood(intake: Intake, streams: Streams) -> tuple[EdgeLog, Inspection, ReadOptions]:
    """The log, how it was read, and the options that were used."""

    def read(options: ReadOptions) -> tuple[EdgeLog, Inspection]:
        nodes = path_of(streams["nodes"]) if "nodes" in streams else None
        return understand(
            path_of(streams["log"]), options, nodes, intake.reading.with_options(options).recipe
        )

    given = intake.reading.options
    try:
        return *read(given), given
    except (BadFile, BadOption) as error:
        if not (intake.forget_missing and error.field in UNNAMED):
            raise
    _, bare = read(given.model_copy(update=UNNAMED | {"exact_columns": None}))
    of_nodes = [each.name for each in bare.node_columns]
    spellings = [qualified("events", name) for name in bare.file_columns]
    spellings += [qualified("nodes", name) for name in of_nodes]
    columns = {name.casefold() for name in [*bare.file_columns, *of_nodes, *spellings]}

    def is_present(name: str) -> bool:
        return name.casefold() in columns or name.isdigit()

    options = given.model_copy(
        update={
            "drop": list(filter(is_present, given.drop)),
            "as_text": list(filter(is_present, given.as_text)),
            "label": given.label if given.label and is_present(given.label) else None,
            "columns": {name: each for name, each in given.columns.items() if name in bare.file_columns},
            "node_columns": {
                name: each for name, each in given.node_columns.items() if name.casefold() in columns
            },
        }
    )
    return *read(options), options


def _check_others(intake: Intake, log: EdgeLog, streams: Streams) -> list[Document]:
    """Read the files that go with the log. Of an evaluation that can run, return the parts."""
    evaluation = intake.evaluation
    with blaming("synthetic"):
        file = streams.get("synthetic")
        synthetic = read_synthetic(path_of(file), log, intake.synthetic) if file else None
    if evaluation is None:
        return []
    Study(log, evaluation, synthetic, stored.friends(streams.get("friends"), log))
    has_synthetic = synthetic is not None or evaluation.augment is not None
    return [part.model_dump() for part in parts(evaluation, has_synthetic)]
