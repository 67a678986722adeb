"""A large network, made in parts. This process plays the API and the workers, with smaller thresholds."""

import hashlib
import io
import re

import polars as pl
import pytest

import tempoloom
from tempoloom.app.api import catalog, create, edit, forms
from tempoloom.models.errors import TempoloomError
from tempoloom.models.generators.weave.wiring import annealing
from tempoloom.workers import database, jobs, joined, quota, snapshots, work
from tempoloom.workers.setup import migrate
from tempoloom.workers.tables import Job
from tests.service import small_log
from tests.workers.rows import add_file, add_resource
from tests.workers.uploads import uploaded

pytestmark = pytest.mark.usefixtures("hasty")

NODES = "\n".join(["id,team", *(f"user{n},{'red' if n < 15 else 'blue'}" for n in range(30))]).encode()
OPTIONS = {"seed": 1, "scale": 20}
LONG = {"seed": 1, "scale": 3, "duration": "5x"}


@pytest.fixture
def job(configure, divide_above):
    divide_above(2000, 2000, piece=1000)
    configure(part_events=3000)
    migrate()
    with uploaded(file=small_log(), nodes=NODES) as uploads:
        yield create.generate("local", forms.GenerateForm(**uploads, **OPTIONS))


def work_on(fails=None):
    """Do the waiting parts, the last first, and return their kinds. One of the kind `fails` is failed."""
    done = []
    while claims := list(iter(lambda: jobs.claim(["cpu"]), None)):
        for claim in reversed(claims):
            with database.session() as db:
                done.append(kind := db.get_one(Job, claim.job_id).kind)
            if kind == fails:
                jobs.fail(claim, TempoloomError("It ran out of memory."))
                return done
            jobs.succeed(claim, **work.handle(claim._asdict(), []))
    return done


def downloads(job):
    return joined.downloads(catalog.find("local", "network", job.resource_id))


def test_the_parts_give_what_the_library_gives_and_a_failed_report_costs_nothing(job):
    assert work_on(fails="judge") == ["base", *["piece"] * 3, *["assemble"] * 4, "judge"]
    assert {"edges", "jsonl", "parquet", "nodes", "retry"} <= set(catalog.job("local", job.id).links)
    edit.retry("local", job.id)
    assert work_on() == ["judge"]

    log = tempoloom.read(pl.read_csv(small_log(), infer_schema=False), nodes=pl.read_csv(NODES))
    network, report = tempoloom.generate(log, **OPTIONS)
    stored = downloads(job)
    content = {name: b"".join(each.read(0, each.size)) for name, each in stored.items()}
    for format in ("csv", "jsonl"):
        network.write(expected := io.BytesIO(), format)
        whole, expected = stored[f"edges.{format}"], expected.getvalue()
        assert (content[f"edges.{format}"], len(whole.parts)) == (expected, 3)
        assert whole.sha256 == hashlib.sha256(expected).hexdigest()
        seam = whole.parts[0].size
        for start, stop in ((seam - 5, seam + 5), (seam, seam + 1), (0, seam), (3, whole.size - 3)):
            assert b"".join(whole.read(start, stop)) == expected[start:stop]
    assert pl.read_parquet(content["edges.parquet"]).equals(network.to_frame())
    assert stored["edges.parquet"].sha256 == hashlib.sha256(content["edges.parquet"]).hexdigest()
    assert pl.read_csv(content["nodes.csv"]).height == network.node_count
    assert tempoloom.Report.model_validate_json(content["report"]).about(None) == report


@pytest.mark.parametrize("scale", [1, 20])
def test_a_night_is_what_the_library_gives(configure, scale):
    configure(part_events=1000)
    migrate()
    log = tempoloom.read(pl.read_csv(small_log(), infer_schema=False))
    options = {"seed": 1, "scale": scale, "duration": "1.4x", "after": str(log.to_frame()[-40, 2])}
    with uploaded(file=small_log()) as uploads:
        job = create.generate("local", forms.GenerateForm(**uploads, **options))
    work_on()
    tempoloom.fit(log, seed=1).stream(**options).write(expected := io.BytesIO())
    edges, report = (downloads(job)[name] for name in ("edges.csv", "report"))
    assert b"".join(edges.read(0, edges.size)) == expected.getvalue()
    assert b"not the rows that were written" in b"".join(report.read(0, report.size))


def used():
    with database.session() as db:
        return quota.used(db, "local")


def test_parts_need_no_more_quota_than_their_result(job, configure):
    work_on()
    whole = used()
    catalog.delete("local", "dataset", job.dataset_id)
    configure(max_stored_bytes=whole + 100)
    with uploaded(file=small_log(), nodes=NODES) as uploads:
        again = create.generate("local", forms.GenerateForm(**uploads, **OPTIONS))
    work_on()
    assert catalog.job("local", again.id).state == "succeeded"


@pytest.mark.parametrize("stage", ["piece", "assemble", "cancelled"])
def test_the_parts_of_an_unfinished_job_stop_counting_and_are_made_again(job, stage):
    for _ in range({"piece": 3, "assemble": 7, "cancelled": 3}[stage]):
        jobs.succeed(claim := jobs.claim(["cpu"]), **work.handle(claim._asdict(), []))
    before = used()
    catalog.cancel("local", job.id) if stage == "cancelled" else work_on(fails=stage)
    assert (downloads(job), used() < before / 2) == ({}, True)
    assert catalog.get("local", "network", job.resource_id).preview == []
    edit.retry("local", job.id)
    assert work_on() == ["base", *["piece"] * 3, *["assemble"] * 4, "judge"]
    whole = downloads(job)["edges.csv"]
    assert b"".join(whole.read(0, whole.size)).count(b"\n") == 20 * 400 + 1


@pytest.mark.parametrize("room", [30_000, 400_000], ids=["for no generator", "for some parts"])
def test_freeing_what_a_refusal_asks_for_is_enough(job, configure, room):
    limit = 3 << 20
    configure(max_stored_bytes=limit)
    add_file(add_resource("dataset", owner="local"), b"x" * (limit - room))
    for claim in iter(lambda: jobs.claim(["cpu"]), None):
        try:
            jobs.succeed(claim, **work.handle(claim._asdict(), []))
        except TempoloomError as error:
            jobs.fail(claim, error)
    amount, unit = re.search(r"Free at least (\S+) (.)iB", catalog.job("local", job.id).error.detail).groups()
    freed = int(float(amount) * 1024 ** " KM".index(unit))
    configure(max_stored_bytes=limit + freed)
    again = edit.retry("local", job.id)
    work_on()
    assert catalog.job("local", again.id).state == "succeeded"
    assert used() - limit > freed / 2


def test_a_lost_attempt_costs_only_its_part(job):
    jobs.succeed(base := jobs.claim(["cpu"]), **work.handle(base._asdict(), []))
    work.handle((killed := jobs.claim(["cpu"]))._asdict(), [])
    jobs.give_back(killed, TempoloomError("Its worker was killed."))
    assert work_on(fails="judge") == [*["piece"] * 3, *["assemble"] * 4, "judge"]
    whole = downloads(job)["edges.csv"]
    assert (len(whole.parts), b"".join(whole.read(0, whole.size)).count(b"\n")) == (3, 20 * 400 + 1)


@pytest.mark.parametrize(("scale", "part_events"), [(1, 10**6), (1, 500), (3, 3000)])
def test_a_long_network_is_the_librarys_in_one_job_or_in_parts(configure, divide_above, scale, part_events):
    divide_above(1000, 800)
    configure(part_events=part_events)
    migrate()
    options = {"seed": 1, "scale": scale, "duration": "5x"}
    with uploaded(file=small_log(), nodes=NODES) as uploads:
        job = create.generate("local", forms.GenerateForm(**uploads, **options))
    assert ("piece" in work_on()) == (part_events < 10**6)
    log = tempoloom.read(pl.read_csv(small_log(), infer_schema=False), nodes=pl.read_csv(NODES))
    network = tempoloom.fit(log).stream(**options)
    content = {name: b"".join(each.read(0, each.size)) for name, each in downloads(job).items()}
    for name, write in (("edges.csv", network.write), ("nodes.csv", network.write_nodes)):
        write(expected := io.BytesIO())
        assert content[name] == expected.getvalue()
    assert pl.read_parquet(content["edges.parquet"]).height == len(network)
    assert catalog.get("local", "network", job.resource_id).events == len(network)


@pytest.fixture
def long_job(configure, divide_above):
    divide_above(1000, 800)
    configure(part_events=1500)
    migrate()
    with uploaded(file=small_log()) as uploads:
        return create.generate("local", forms.GenerateForm(**uploads, **LONG))


def as_the_library_makes_it():
    tempoloom.fit(pl.read_csv(small_log(), infer_schema=False)).stream(**LONG).write(text := io.BytesIO())
    return text.getvalue()


def beside_the_base(monkeypatch, lost_after=None):
    """Run the base, and each piece the moment that it is queued. Return the chunks stored by then."""
    base, queue, stored = jobs.claim(["cpu"]), jobs.queue_pieces, []

    def and_work(claim, count):
        queue(claim, count)
        for _ in work_on():
            stored.append(sum(1 for _ in snapshots.base_of(network)))
        if lost_after and len(stored) >= lost_after:
            raise jobs.Lost

    with database.session() as db:
        network = db.get_one(Job, base.job_id).resource_id
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "queue_pieces", and_work)
        try:
            jobs.succeed(base, **work.handle(base._asdict(), []))
        except jobs.Lost:
            jobs.give_back(base, None)
    return stored


@pytest.mark.parametrize("lost_after", [None, 2])
def test_pieces_are_written_while_later_chunks_are_made(long_job, monkeypatch, lost_after):
    stored = beside_the_base(monkeypatch, lost_after)
    assert stored == [3, 4, 5][: lost_after or 3]  # parts of 1,500 events end in chunks of 1,200
    assert work_on().count("piece") == 4 - len(stored)
    edges = downloads(long_job)["edges.csv"]
    assert b"".join(edges.read(0, edges.size)) == as_the_library_makes_it()


def test_a_base_that_is_made_again_otherwise_is_not_mixed_with_the_first(long_job, monkeypatch):
    beside_the_base(monkeypatch, lost_after=1)
    monkeypatch.setattr(annealing, "_SHALLOW_PROPOSALS_PER_TIE", 3)
    with pytest.raises(TempoloomError, match="another network from the same seed"):
        work_on()
    catalog.cancel("local", long_job.id)
    edit.retry("local", long_job.id)
    work_on()
    edges = downloads(long_job)["edges.csv"]
    assert b"".join(edges.read(0, edges.size)) == as_the_library_makes_it()
