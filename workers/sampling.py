"""The jobs that make a generator or a network. A large network is made by parts, which any worker may take.

A network is published before it is judged, so that neither the report nor its audit can cost it.
"""

import io
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from tempoloom.models import progress
from tempoloom.models.differential.release import Release
from tempoloom.models.files.write import write
from tempoloom.models.generators import fitting
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.upgrades.releases import load_release
from tempoloom.workers import database, files, joined, sizes, snapshots, spending, stored
from tempoloom.workers.attempt import Attempt
from tempoloom.workers.bases import sample_base
from tempoloom.workers.errors import OverQuota
from tempoloom.workers.findings import column_notes
from tempoloom.workers.footers import TRAILER, joined_footer
from tempoloom.workers.tables import File, Resource


def fit(attempt: Attempt) -> None:
    """Fit the job's generator, unless an earlier attempt has, and publish it."""
    made = attempt.resource
    row = made if made.kind == "generator" else stored.resource(made.generator_id)
    if files.find(row.id, "generator"):
        return
    options = FitOptions(**row.options)
    if options.epsilon is None:
        log = attempt.log
        progress.report("fitting", 0)
        generator, known = fitting.fit(log, options), {}
    else:
        with progress.span(0, 0.1):
            release = _release(attempt, row, options)
        with progress.span(0.1, 1):
            generator = fitting.fit_release(release, options)
        known = stored.about(generator)  # only now are its size and period known
    with database.transaction() as db:
        if (current := db.get(Resource, row.id)) is not None:
            current.details = current.details | known | column_notes(generator.description)
    stored.store_generator(generator, attempt.claim.holder, row.id)
    try:
        attempt.publish()
    except OverQuota:
        if made.kind != "network":
            raise
        # Room for the generator alone would only lead to the next refusal.
        network = generator.stream(**made.options)
        needed = sizes.expected_bytes(network, network.base, attempt.job.arguments)
        attempt.details["expected_bytes"] = needed + 2 * len(generator.dumps())
        attempt.publish()


def generate(attempt: Attempt) -> None:
    with progress.span(0, 0.3):
        fit(attempt)
    with progress.span(0.3, 1):
        sample(attempt)


def sample(attempt: Attempt) -> None:
    wants_report = attempt.job.arguments["report"]
    if files.find(attempt.resource.id, "snapshot") is None:  # else an earlier attempt got this far
        with progress.span(0, 0.5 if wants_report else 1):
            with progress.span(0, 0.85):
                network = sample_base(attempt)
            with progress.span(0.85, 1):
                progress.report("storing the network", 0)
                _write(attempt, network, None)
                attempt.save("nodes.csv", network.write_nodes)
        attempt.details["expected_bytes"] = attempt.drafted + sizes.REPORT_BYTES * wants_report
    if wants_report:
        attempt.publish()
        with progress.span(0.5, 1):
            judge(attempt)


def base(attempt: Attempt) -> None:
    with progress.span(0, 0.5):
        fit(attempt)
    with progress.span(0.5, 1):
        sample_base(attempt)


def piece(attempt: Attempt) -> None:
    _write(attempt, snapshots.stream(attempt.resource.id), attempt.job.arguments["part"])


def assemble(attempt: Attempt) -> None:
    name, row = attempt.job.arguments["name"], attempt.resource
    progress.report("assembling the network", 0)
    if name == "nodes.csv":
        attempt.save(name, snapshots.stream(row.id).write_nodes)
    elif files.find(row.id, name) is None:  # else an earlier version has merged the parts
        parts, ending = joined.parts(row.id, name), b""
        if name == "edges.parquet":
            ending = _footer(parts)
            attempt.store(f"{name}/footer", io.BytesIO(ending), text=False)
        attempt.details |= joined.seal(name, parts, ending)


def judge(attempt: Attempt) -> None:
    network, share = snapshots.measured(attempt.resource.id)
    attempt.compare(network, CompareOptions(audit=attempt.job.arguments["audit"]), share)


def _release(attempt: Attempt, generator: Resource, options: FitOptions) -> Release:
    """A generator's one measurement. Nothing is made from it until it is kept, by one attempt only."""
    if files.find(generator.id, "release") is None:
        log = stored.log(generator)  # which is read row by row
        release = fitting.measure(log, options)
        spending.record(generator, log, release.guarantee)
        text = io.BytesIO(release.model_dump_json().encode())
        files.store(text, "release", attempt.claim.holder, generator.id)
        attempt.publish()
    with stored.opened(generator.id, "release") as stream:
        return load_release(stream.read())


def _write(attempt: Attempt, network: Stream, share: tuple[int, int] | None) -> None:
    """Store the events, or one of so many parts of them, in each format. Each piece is made once."""
    part, parts = share or (0, 1)
    pieces = network.pieces(part, parts)
    if (first := next(pieces, None)) is None:
        return
    formats = attempt.job.arguments.get("formats", ["csv", "parquet"])
    with ExitStack() as stack:
        outputs = {format: stack.enter_context(tempfile.TemporaryFile()) for format in formats}

        def written_as_text() -> Iterator[EdgeLog]:
            for number, each in enumerate(chain([first], pieces)):
                for format in outputs.keys() - {"parquet"}:
                    write([each], network.style, outputs[format], format, header=part == number == 0)
                yield each

        if "parquet" in outputs:
            write(written_as_text(), network.style, outputs["parquet"], "parquet")
        else:
            for _ in written_as_text():
                pass
        for format, output in outputs.items():
            name = joined.part_name(f"edges.{format}", part) if share else f"edges.{format}"
            attempt.store(name, output, text=format != "parquet" and not share)


def _footer(parts: list[File]) -> bytes:
    """Parquet has one footer, so its parts cannot just follow each other as text can."""

    def footer_of(part: File) -> bytes:
        stop = part.size - TRAILER.size
        length, _ = TRAILER.unpack(b"".join(files.read(part, stop, part.size)))
        return b"".join(files.read(part, stop - length, stop))

    return joined_footer((part.size, footer_of(part)) for part in parts)
