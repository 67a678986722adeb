import hashlib
import io
import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.workers import database, files, sweep
from tempoloom.workers.errors import DiskFull, Unavailable
from tempoloom.workers.setup import migrate
from tempoloom.workers.tables import Chunk, File
from tests.workers.rows import add_resource, change, count

DATA = random.Random(0).randbytes(2 * files.CHUNK + 1000)
near_a_seam = st.builds(
    lambda n, off: max(0, n * files.CHUNK + off), st.integers(0, 2), st.integers(-2, 1000)
)


def adopt(resource_id):
    with database.transaction() as db:
        files.adopt(db, "upload", ["log"], resource_id)


def test_any_range_reads_back(store):
    files.store(io.BytesIO(DATA), "log", "upload")
    adopt(resource_id := add_resource())
    file = files.find(resource_id, "log")
    assert (file.size, file.sha256, count(Chunk)) == (len(DATA), hashlib.sha256(DATA).hexdigest(), 3)

    @given(st.lists(near_a_seam, min_size=2, max_size=2).map(sorted))
    def check(ends):
        assert b"".join(files.read(file, *ends)) == DATA[slice(*ends)]

    check()


def test_a_stalled_upload_is_removed_and_cannot_be_adopted_afterwards(store):
    files.store(io.BytesIO(DATA), "log", "upload")
    change(File, touched_at=0)
    files.touch("upload")
    sweep.drop_drafts()
    assert count(Chunk) == 3
    change(File, touched_at=0)
    sweep.drop_drafts()
    assert count(File) == count(Chunk) == 0
    with pytest.raises(Unavailable, match="stalled"):
        adopt(add_resource())


def test_sqlite_keeps_room_to_record_a_failure(configure, monkeypatch):
    migrate()
    nearly_full = shutil.disk_usage(".")._replace(free=files.RESERVE - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    with pytest.raises(DiskFull):
        files.store(io.BytesIO(DATA), "log", "upload")
    assert count(Chunk) == 0
