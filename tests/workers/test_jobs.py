import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from tempoloom.models.errors import Unsuitable
from tempoloom.workers import broker, database, files, jobs, sweep
from tempoloom.workers.tables import File, Job, Now, Worker
from tests.workers.rows import add_job, change, claim, count, job

pytestmark = pytest.mark.usefixtures("store")


def expire():
    change(Job, lease_until=Job.lease_until - 1000)
    sweep.expire_leases()


def resend():
    change(Job, sent_at=0)
    sweep.resend()


def test_of_many_deliveries_one_gets_the_job():
    job_id = add_job()
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(claim, [job_id] * 8))
    assert [(each.job_id, each.attempt) for each in claims if each] == [(job_id, 1)]


def test_an_attempt_past_its_lease_can_write_nothing():
    stale = claim(job_id := add_job())
    made = job(job_id).resource_id
    files.store(io.BytesIO(b"stale"), "edges.csv", stale.holder, made)
    expire()
    current = claim(job_id)
    for write in (
        lambda: jobs.renew(stale, "step", 0.5),
        lambda: jobs.checkpoint(stale),
        lambda: jobs.succeed(stale, {}, None),
        lambda: jobs.fail(stale, Unsuitable("no")),
        lambda: jobs.give_back(stale, None),
    ):
        with pytest.raises(jobs.Lost):
            write()
    files.store(io.BytesIO(b"current"), "edges.csv", current.holder, made)
    sweep.drop_drafts()
    assert files.find(made, "edges.csv") is None
    jobs.succeed(current, {}, None)
    assert (job(job_id).state, files.find(made, "edges.csv").size, count(File)) == ("succeeded", 7, 1)


def test_a_renewed_lease_is_left_alone():
    held = claim(job_id := add_job())
    change(Job, lease_until=0)
    jobs.renew(held, "wiring", 0.25)
    sweep.expire_leases()
    assert (job(job_id).state, job(job_id).step, job(job_id).progress) == ("running", "wiring", 0.25)


def test_lost_attempts_are_capped_and_those_given_back_are_not():
    job_id = add_job()
    for _ in range(4):
        jobs.give_back(claim(job_id), None)
    for state in ("queued", "queued", "failed"):
        claim(job_id)
        expire()
        assert job(job_id).state == state
    assert "interrupted 3 times" in job(job_id).error["detail"]
    assert claim(job_id) is None


def test_a_job_ends_once():
    jobs.succeed(claim(job_id := add_job()), {}, None)
    ended = job(job_id)
    with database.transaction() as db:
        jobs.cancel(db, ended)
    assert (job(job_id).state, job(job_id).finished_at) == ("succeeded", ended.finished_at)


def test_parts_run_stage_by_stage_and_the_last_ends_the_whole():
    whole, first, left, right, last = add_job("evaluate", stages=[0, 1, 1, 2])
    assert [claim(each) for each in (whole, left, last)] == [None] * 3
    jobs.succeed(claim(first), {}, None)
    assert job(whole).state == "running"
    claims = [claim(left), claim(right)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda held: jobs.succeed(held, {}, None), claims))
    assert broker.depths()["cpu"] == 3  # the two trials, and the summary once
    jobs.succeed(claim(last), {}, None)
    assert (job(whole).state, job(whole).progress) == ("succeeded", 1)


def test_a_part_that_fails_fails_the_whole_and_stops_the_rest():
    whole, *parts = add_job("evaluate", stages=[0, 0, 1])
    for _ in range(3):
        claim(parts[0]), claim(parts[1])
        expire()
    assert (job(whole).state, job(whole).error["status"]) == ("failed", 503)
    assert sorted(job(part).state for part in parts) == ["cancelled", "cancelled", "failed"]


def test_lost_messages_are_sent_again_but_do_not_pile_up():
    for _ in range(3):
        add_job()
    for _ in range(4):
        resend()
    assert broker.depths() == {"cpu": 3, "gpu": 0}


def test_gpu_work_follows_the_gpu_workers():
    wanting, plain = add_job(wants_gpu=True), add_job()
    assert job(wanting).queue == "cpu"
    with database.transaction() as db:
        db.add(Worker(id="one", gpu=True, seen_at=Now()))
    resend()
    assert (job(wanting).queue, job(plain).queue) == ("gpu", "cpu")
    assert jobs.claim(wanting, ["cpu"]) is None
    change(Worker, seen_at=0)
    resend()
    assert jobs.claim(wanting, ["cpu"])
