"""Sampling a network's base, and storing it chunk by chunk for whoever writes its pieces."""

from functools import partial
from itertools import chain, starmap

from tempoloom.models import progress
from tempoloom.models.errors import TempoloomError
from tempoloom.models.generators.streaming.chunks import Base, Chunk
from tempoloom.models.generators.streaming.stream import Size, Stream
from tempoloom.models.inspection import first_rows
from tempoloom.workers import jobs, sizes, snapshots, stored
from tempoloom.workers.attempt import Attempt
from tempoloom.workers.findings import column_notes

PREVIEW_ROWS = 10
DIVERGED = (
    "A worker was lost, and the next made another network from the same seed. "
    "Give all workers one version and one kind of processor, and start the job again."
)


def sample_base(attempt: Attempt) -> Stream:
    """Draft the chunks, and note what the network is like.

    In a job of parts they are published as they come, and other workers write each while the next is made.
    """
    progress.report("sampling", 0)
    generator, arguments = stored.generator(str(attempt.resource.generator_id)), attempt.job.arguments
    with progress.span(0, 0.5):
        made = generator.stream(**attempt.resource.options)
    network = Stream(_stored(attempt, made.chunks), made.copies, made.planned, generator.description)
    attempt.details |= column_notes(generator.description) | {"copies": network.copies}
    parts, queued, rows = 0, 0, None
    if network.chunks.later:  # then parts must be cut before the events are counted
        attempt.details["planned"], parts = network.planned, arguments.get("parts", 0)
    for place, piece in network.walk():
        progress.report("sampling", 0.5 + place / 2)
        if rows is None:
            rows = piece.make().log.take(slice(sizes.SAMPLED_ROWS))
        if (ready := int(place * parts)) > queued:
            if not queued:
                attempt.details["expected_bytes"] = sizes.expected_bytes(network, rows, arguments)
            attempt.publish()
            jobs.queue_pieces(attempt.claim, queued := ready)
    assert rows is not None
    attempt.details |= {
        "events": len(network),
        "nodes": network.node_count,
        "has_node_table": network.has_node_table,
        "preview": first_rows(rows, network.style, PREVIEW_ROWS),
    }
    if "parts" in arguments:
        size = Size(len(network), network.node_count)
        attempt.details["expected_bytes"] = sizes.expected_bytes(network, rows, arguments, size)
    if tables := network.base.layout.database:
        attempt.details["database"] = tables.model_dump(mode="json")
    if guarantee := network.guarantee:
        attempt.details["guarantee"] = guarantee.model_dump()
    return network


def _stored(attempt: Attempt, made: Base) -> Base:
    """Its first pass stores each chunk as it is made. Any other reads them, which is faster."""

    def store(place: int, chunk: Chunk) -> Chunk:
        if (earlier := snapshots.read(attempt.resource.id, place)) is None:
            write = partial(snapshots.write, chunk, is_continued=made.later is not None)
            attempt.save(snapshots.name_of(place), write, text=False)
        elif not earlier[0].log.to_frame().equals(chunk.log.to_frame()):  # pieces of it may be written
            raise TempoloomError(DIVERGED)
        return chunk

    chunks = chain([made.first], made.later() if made.later else ())
    later = partial(snapshots.later, attempt.resource.id, attempt.claim.holder)
    return Base.begun(starmap(store, enumerate(chunks)), made.later and later)
