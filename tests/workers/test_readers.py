import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from tempoloom.models.errors import TempoloomError
from tempoloom.workers import readers
from tempoloom.workers.child import Child
from tempoloom.workers.findings import Intake
from tempoloom.workers.setup import migrate
from tempoloom.workers.turns import Turns
from tests.servers import until


def test_a_key_with_no_place_gets_the_spare_one_and_then_keys_take_turns():
    turns, served = Turns(2), []

    def take(owner):
        with turns.take(owner):
            served.append(owner)

    def queue(owner):
        before = len(turns.waiting)
        threading.Thread(target=take, args=[owner], daemon=True).start()
        until(lambda: len(turns.waiting) > before)

    with ExitStack() as held:
        held.enter_context(turns.take("ann"))
        held.enter_context(turns.take("ann"))
        queue("ann")
        with turns.take("bob"):  # at once, though Ann has both places and waits for more
            for owner in ("ann", "cat", "cat", "dan", "dan"):
                queue(owner)
        until(lambda: len(served) == 4)
        assert served == ["cat", "dan", "cat", "dan"]
    until(lambda: served[4:] == ["ann", "ann"])


@pytest.mark.parametrize(
    ("upload", "limit", "status", "cause"),
    [
        (b"spin", {"max_read_seconds": 0.3}, 413, "TEMPOLOOM_MAX_READ_SECONDS"),
        (b"spin", {"max_read_memory": 1 << 20}, 413, "TEMPOLOOM_MAX_READ_MEMORY"),
        (b"spin", {"max_stored_bytes": 3}, 413, "TEMPOLOOM_MAX_STORED_BYTES"),
        (b"abort", {}, 413, "memory"),
        (b"crash", {}, 422, "crashed the reader"),
    ],
)
def test_a_reader_that_hangs_swells_or_dies_refuses_its_upload(
    configure, monkeypatch, upload, limit, status, cause
):
    configure(**limit)
    migrate()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(readers, "Child", lambda _, **options: Child("tests.workers.toy", **options))
    monkeypatch.setattr(readers, "readers", lambda pool=readers.Readers(): pool)  # noqa: B008
    try:
        with tempfile.TemporaryFile() as file:
            file.write(upload)
            with (
                pytest.raises(TempoloomError, match=cause) as caught,
                readers.taken_in(Intake(), {"log": file}, "me"),
            ):
                pass
    finally:
        readers.readers().close()
    assert caught.value.status == status
