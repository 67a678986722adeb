"""Large downloads in a folder or a bucket. This process plays the API and the workers."""

import gzip
import io
import shutil
from contextlib import suppress

import polars as pl
import pytest
from fastapi import Request

import tempoloom
from tempoloom.app.api import catalog, create, forms
from tempoloom.app.api.downloads import response
from tempoloom.models.errors import BadOption
from tempoloom.workers import database, files, jobs, outside, quota, sweep, work
from tempoloom.workers.errors import Deleted, Unavailable
from tempoloom.workers.setup import migrate, prepare
from tempoloom.workers.tables import File, Job
from tests.servers import until
from tests.service import small_log
from tests.workers.rows import change, count
from tests.workers.test_sampling import downloads, work_on
from tests.workers.uploads import uploaded

pytestmark = pytest.mark.usefixtures("hasty")


@pytest.fixture(params=["folder", "bucket"])
def kept(request, configure, tmp_path, divide_above, monkeypatch):
    """Gives the sizes of what is kept outside."""
    divide_above(2000, 2000, piece=1000)
    monkeypatch.setattr(outside, "BLOCK", 50_000)
    bucket = request.getfixturevalue("bucket") if request.param == "bucket" else None
    place = f"s3://{bucket.name}/downloads/" if bucket else tmp_path / "downloads"
    configure(downloads=place, large_download_bytes=5000, part_events=3000)
    prepare()
    if bucket:
        return lambda: sorted(each.size for each in bucket.objects.all() if each.size)

    def sizes():
        with suppress(FileNotFoundError):  # a sweep is removing them
            return sorted(each.stat().st_size for each in place.glob("fil_*"))
        return sizes()

    return sizes


def order(**options):
    with uploaded(file=small_log()) as uploads:
        return create.generate("local", forms.GenerateForm(**uploads, seed=1, report=False, **options))


def swept(kept):
    sweep.sweep()
    return not kept() and not files.has_orphans_outside()


@pytest.mark.parametrize("scale", [2, 20], ids=["one job", "in parts"])
def test_downloads_have_their_bytes_and_ranges_count_and_go_when_deleted(kept, scale):
    job = order(scale=scale)
    work_on()
    files.purge_outside()
    stored, log = downloads(job), tempoloom.read(pl.read_csv(small_log(), infer_schema=False))
    tempoloom.fit(log).stream(seed=1, scale=scale).write(expected := io.BytesIO())
    edges, expected = stored["edges.csv"], expected.getvalue()
    for start, stop in ((0, edges.size), (7, 9), (edges.size // 3, edges.size - 1)):
        assert b"".join(edges.read(start, stop)) == expected[start:stop]
    if packed := stored.get("edges.csv.gz"):
        assert gzip.decompress(b"".join(packed.read(0, packed.size))) == expected
    parts = {part.id: part for each in stored.values() for part in each.parts}.values()
    large = [part.size for part in parts if part.name.startswith(("edges.", "nodes.")) and part.size >= 5000]
    assert kept() == sorted(large)
    with database.session() as db:
        assert quota.used(db, "local") > sum(large) > edges.size
    catalog.delete("local", "dataset", job.dataset_id)
    until(lambda: swept(kept), "the files to go")
    assert count(File) == 0


def test_expired_results_and_the_drafts_of_a_lost_attempt_go(kept, configure):
    job = order(scale=2)
    work.handle((lost := jobs.claim(["cpu"]))._asdict(), [])
    jobs.give_back(lost, None)
    assert kept()
    until(lambda: swept(kept), "the drafts to go")
    work_on()
    assert downloads(job)["edges.csv"].size in kept()
    change(Job, finished_at=Job.finished_at - 3 * 86_400)
    configure(keep_results_days=2)
    until(lambda: swept(kept), "the results to expire")


def test_bytes_that_arrive_after_their_draft_was_swept_are_removed(kept, monkeypatch):
    job, write = order(), outside.write

    def late(*arguments):
        sweep.drop_drafts()
        files.purge_outside()
        write(*arguments)

    monkeypatch.setattr(outside, "write", late)
    with pytest.raises(Deleted):
        files.store_download(io.BytesIO(b"x" * 6000), "edges.csv", "job_gone/1", job.resource_id)
    assert kept() == []


@pytest.mark.parametrize("kept", ["folder"], indirect=True)
def test_an_outage_loses_nothing_and_a_changed_setting_keeps_what_was_stored(kept, tmp_path, configure):
    first, second = order(scale=2), order(scale=2)
    work_on()
    assert {each.stat().st_mode & 0o777 for each in (tmp_path / "downloads").glob("fil_*")} == {0o600}
    edges = downloads(second)["edges.csv"]
    shutil.move(tmp_path / "downloads", tmp_path / "away")
    catalog.delete("local", "dataset", first.dataset_id)
    (tmp_path / "downloads").mkdir()  # as a mount point is left
    configure(downloads=tmp_path / "downloads")
    request = Request({"type": "http", "method": "GET", "headers": []})
    network = catalog.find("local", "network", second.resource_id)
    for attempt in (prepare, files.purge_outside, lambda: response(request, network, "edges.csv")):
        with pytest.raises(Unavailable):
            attempt()
    (tmp_path / "away").replace(tmp_path / "downloads")
    configure(downloads="")
    before = len(kept())
    files.purge_outside()
    assert (len(kept()), next(edges.read(0, 6))) == (before / 2, b"sender")


def test_a_place_that_cannot_be_used_stops_the_start(configure, tmp_path, bucket):
    (tmp_path / "file").touch()
    for place in (tmp_path / "file" / "downloads", f"s3://{bucket.name}-mistyped/downloads"):
        configure(downloads=place)
        migrate()  # which is all that revoking a key needs
        with pytest.raises(Unavailable, match="TEMPOLOOM_DOWNLOADS: cannot use"):
            prepare()
    for place in ("downloads", "s3://key:secret@lake/downloads", "http://127.0.0.1/x"):
        configure(downloads=place)
        with pytest.raises(BadOption, match="an absolute path") as caught:
            migrate()
        assert "secret" not in str(caught.value)
