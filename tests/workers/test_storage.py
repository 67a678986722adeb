"""The quota, and the expiry of results."""

import io

import pytest
from sqlalchemy import select

from tempoloom.app.api import catalog
from tempoloom.workers import database, files, jobs, quota, sweep
from tempoloom.workers.errors import OverQuota
from tempoloom.workers.tables import File, Job, Resource
from tests.workers.rows import add_file, add_job, add_resource, change, claim, count, job

pytestmark = pytest.mark.usefixtures("store")


def used(owner):
    with database.session() as db:
        return quota.used(db, owner)


def test_the_quota_is_per_key_and_a_refusal_names_what_to_delete(configure):
    configure(max_stored_bytes=1000)
    add_file(small := add_resource("dataset", name="small.csv"), b"x" * 300)
    add_file(large := add_resource("dataset", name="large.csv"), b"x" * 100)
    add_file(add_resource(dataset_id=large), b"x" * 500)
    add_file(add_resource("dataset", owner="you", name="yours.csv"), b"x" * 1000)
    with pytest.raises(OverQuota) as caught:
        add_file(small, b"x" * 150, "nodes")
    assert "Free at least 50 bytes" in str(caught.value)
    assert str(caught.value).endswith(
        f"dataset 'large.csv' ({large}), 600 bytes; dataset 'small.csv' ({small}), 300 bytes."
    )
    with pytest.raises(OverQuota, match="more than the quota"):
        add_file(small, b"x" * 1001, "nodes")
    add_file(small, b"x" * 100, "nodes")
    with pytest.raises(OverQuota):
        add_job()
    catalog.delete("me", "dataset", large)
    assert (used("me"), used("you"), job(add_job()).state) == (400, 1000, "queued")


def test_a_job_whose_results_do_not_fit_fails_and_stores_nothing(configure):
    configure(max_stored_bytes=1000)
    made = job(job_id := add_job()).resource_id
    held = claim()
    for name in ("edges.csv", "report"):
        files.store(io.BytesIO(b"x" * 600), name, held.holder, made)
    jobs.succeed(held, {}, None)
    sweep.drop_drafts()
    assert (job(job_id).state, job(job_id).error["title"], count(File)) == ("failed", OverQuota.title, 0)


def test_old_results_expire_but_not_uploads_or_what_younger_results_need(configure):
    def result(kind, **sources):
        made = add_resource(kind, dataset_id=dataset, **sources)
        add_file(made, b"result")
        job_id = add_job(resource_id=made)
        with database.transaction() as db:
            db.get_one(Resource, made).job_id = job_id
        jobs.succeed(claim(), {}, None)
        return made

    def left():
        for _ in range(3):
            sweep.sweep()
        with database.session() as db:
            return set(db.scalars(select(Resource.id)))

    dataset, uploaded = add_resource("dataset"), add_resource("generator")
    generator = result("generator")
    compared, unused = (result("network", generator_id=generator) for _ in range(2))
    change(Job, finished_at=Job.finished_at - 3 * 86_400)
    young = result("comparison", network_id=compared)
    assert unused in left()
    configure(keep_results_days=2)
    assert left() == {dataset, uploaded, generator, compared, young}
    change(Job, finished_at=Job.finished_at - 3 * 86_400)
    assert (left(), count(File)) == ({dataset, uploaded}, 0)
