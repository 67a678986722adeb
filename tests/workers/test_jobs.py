import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from tempoloom.models.errors import Unsuitable
from tempoloom.workers import broker, database, files, jobs, sweep
from tempoloom.workers.errors import Internal, explain
from tempoloom.workers.tables import File, Job, Now, Worker
from tests.workers.rows import add_job, change, claim, count, job

pytestmark = pytest.mark.usefixtures("store")


def expire():
    change(Job, lease_until=Job.lease_until - 1000)
    sweep.expire_leases()


def claim_new():
    add_job()
    return claim()


def owners_in_turn(count):
    """Whose jobs one worker does."""
    for _ in range(count):
        jobs.succeed(held := claim(), {}, None)
        time.sleep(0.002)  # SQLite's clock has milliseconds
        yield job(held.job_id).owner


def test_of_many_deliveries_one_gets_the_job():
    job_id = add_job()
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(jobs.claim, [["cpu"]] * 8))
    assert [(each.job_id, each.attempt) for each in claims if each] == [(job_id, 1)]


def test_an_attempt_past_its_lease_can_write_nothing():
    job_id = (stale := claim_new()).job_id
    made = job(job_id).resource_id
    files.store(io.BytesIO(b"stale"), "edges.csv", stale.holder, made)
    expire()
    current = claim()
    for write in (
        lambda: jobs.renew(stale, "step", 0.5),
        lambda: jobs.checkpoint(stale),
        lambda: jobs.succeed(stale, {}, None),
        lambda: jobs.fail(stale, Unsuitable("no")),
        lambda: jobs.give_back(stale, None),
    ):
        with pytest.raises(jobs.Lost) as caught:
            write()
        assert not isinstance(explain(caught.value), Internal)  # which a child would log as a fault
    files.store(io.BytesIO(b"current"), "edges.csv", current.holder, made)
    sweep.drop_drafts()
    assert files.find(made, "edges.csv") is None
    jobs.succeed(current, {}, None)
    assert (job(job_id).state, files.find(made, "edges.csv").size, count(File)) == ("succeeded", 7, 1)


def test_a_renewed_lease_is_left_alone():
    job_id = (held := claim_new()).job_id
    change(Job, lease_until=0)
    jobs.renew(held, "wiring", 0.25)
    sweep.expire_leases()
    assert (job(job_id).state, job(job_id).step, job(job_id).progress) == ("running", "wiring", 0.25)


def test_lost_attempts_are_capped_and_those_given_back_are_not():
    job_id = add_job()
    for _ in range(4):
        jobs.give_back(claim(), None)
    for state in ("queued", "queued", "failed"):
        claim()
        expire()
        assert job(job_id).state == state
    assert "interrupted 3 times" in job(job_id).error["detail"]
    assert claim() is None


def test_a_job_ends_once():
    job_id = add_job()
    jobs.succeed(claim(), {}, None)
    ended = job(job_id)
    with database.transaction() as db:
        jobs.cancel(db, ended)
    assert (job(job_id).state, job(job_id).finished_at) == ("succeeded", ended.finished_at)


def test_parts_run_stage_by_stage_and_the_last_ends_the_whole():
    whole, first, left, right, last = add_job("evaluate", stages=[0, 1, 1, 2])
    held = claim()
    assert (held.job_id, claim()) == (first, None)
    jobs.succeed(held, {}, None)
    assert job(whole).state == "running"
    claims = [claim(), claim()]
    assert ([each.job_id for each in claims], claim()) == ([left, right], None)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda held: jobs.succeed(held, {}, None), claims))
    assert broker.depths()["cpu"] == 3  # the two trials, and the summary once
    jobs.succeed(claim(), {}, None)
    assert (job(last).state, job(whole).state, job(whole).progress) == ("succeeded", "succeeded", 1)


def test_a_part_that_fails_fails_the_whole_and_stops_the_rest():
    whole, *parts = add_job("evaluate", stages=[0, 0, 1])
    for _ in range(3):
        claim(), claim()
        expire()
    assert (job(whole).state, job(whole).error["status"]) == ("failed", 503)
    assert sorted(job(part).state for part in parts) == ["cancelled", "cancelled", "failed"]


def test_keys_take_turns_with_their_jobs_and_parts():
    add_job("evaluate", stages=[0] * 6, owner="ann")
    assert list(owners_in_turn(2)) == ["ann", "ann"]
    for owner in ("bob", "bob", "bob", "cat"):
        add_job(owner=owner)
    assert " ".join(owners_in_turn(8)) == "bob cat ann bob ann bob ann ann"


def test_a_free_worker_goes_to_the_key_that_has_fewest():
    for owner in ("ann", "ann", "bob", "bob", "bob"):
        add_job(owner=owner)
    assert job(claim().job_id).owner == "ann"  # and it runs on
    assert list(owners_in_turn(4)) == ["bob", "bob", "bob", "ann"]


def test_a_job_whose_message_was_lost_becomes_overdue():
    add_job()
    change(Job, sent_at=Now() + 1000)
    assert not jobs.is_overdue(["cpu"])
    change(Job, sent_at=0)
    assert (jobs.is_overdue(["cpu"]), jobs.is_overdue(["gpu"])) == (True, False)


def test_gpu_work_follows_the_gpu_workers():
    wanting, plain = add_job(wants_gpu=True), add_job()
    assert job(wanting).queue == "cpu"
    with database.transaction() as db:
        db.add(Worker(id="one", gpu=True, seen_at=Now()))
    sweep.reroute()
    assert (job(wanting).queue, job(plain).queue) == ("gpu", "cpu")
    assert (jobs.claim(["cpu"]).job_id, jobs.claim(["cpu"])) == (plain, None)
    change(Worker, seen_at=0)
    sweep.reroute()
    assert jobs.claim(["cpu"]).job_id == wanting


def test_more_jobs_can_wait_than_a_statement_can_have_parameters():
    first = add_job(wants_gpu=True)
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 66000)"
    same = ", ".join(
        column.name for column in Job.__table__.columns if column.name not in ("id", "resource_id")
    )
    with database.transaction() as db:
        db.execute(text(f"INSERT INTO jobs (id, {same}) {numbers} SELECT id || i, {same} FROM jobs, n"))
        db.add(Worker(id="one", gpu=True, seen_at=Now()))
    sweep.reroute()
    assert (jobs.claim(["cpu"]), jobs.claim(["gpu"]).job_id) == (None, first)
