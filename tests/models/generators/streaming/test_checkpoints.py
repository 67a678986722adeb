"""A run that continues a network reads the time that it skips, and gives the rows of one that makes it."""

import os
import stat

import pytest

import tempoloom
from tempoloom.models.generators.pipeline.checkpoints import Checkpoints
from tempoloom.models.generators.pipeline.maker import Maker
from tests.models.generators.streaming.test_endless import CASES, generator, tables

pytestmark = pytest.mark.usefixtures("hasty")
NIGHT = {"seed": 1, "duration": "1.5x", "after": "2026-05-01"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("TEMPOLOOM_CHECKPOINT_BYTES")
    monkeypatch.setenv("TEMPOLOOM_CHECKPOINT_DIR", str(tmp_path / "checkpoints"))
    return tmp_path / "checkpoints"


@pytest.fixture
def made(monkeypatch):
    """The number of each chunk that is made and not read."""
    numbers, make = [], Maker.chunk
    monkeypatch.setattr(
        Maker, "chunk", lambda maker, cycles: numbers.append(maker.made) or make(maker, cycles)
    )
    return numbers


def rows(source=None, **options):
    return (source or generator("statements")).sample(**NIGHT | options).to_frame().rows()


@pytest.mark.parametrize(("name", "options"), CASES)
def test_a_continued_network_makes_only_its_new_cycles(name, options, folder, made, monkeypatch):
    first = generator(name).sample(seed=1, duration="1.5x", **options).to_frame()
    later = {"after": str(first[generator(name).description.layout.name_of("time")][-1]), **options}
    made.clear()
    resumed = generator(name).stream(seed=1, duration="2.6x", **later)
    found = [each.rows() for each in tables(resumed)]
    assert made == [2]

    monkeypatch.setenv("TEMPOLOOM_CHECKPOINT_BYTES", "0")
    afresh = generator(name).stream(seed=1, duration="2.6x", **later)
    assert found == [each.rows() for each in tables(afresh)]
    assert resumed.base.provenance.window == afresh.base.provenance.window


def test_a_loaded_generator_finds_them_and_nothing_else_does(folder, made):
    stored = generator("statements").dumps()
    night = rows(tempoloom.Generator.loads(stored))
    assert (rows(tempoloom.Generator.loads(stored)), made) == (night, [0, 1])
    for other in ({"seed": 2}, {"scale": 0.5}, {"start": "2026-01-06"}, {"effort": "quick"}, {"after": None}):
        made.clear()
        rows(tempoloom.Generator.loads(stored), **other)
        assert made[0] == 0


def test_a_second_pass_over_a_stream_makes_no_chunk_again(folder, made):
    stream = generator("statements").stream(seed=1, duration="2.5x")
    first, second = ([piece.to_frame().rows() for piece in stream] for _ in range(2))
    assert (second, made) == (first, [0, 1, 2])


def test_a_shorter_run_does_not_set_the_state_back(folder, made):
    for duration in ("3x", "2x"):
        rows(duration=duration, after=None)
    made.clear()
    rows(duration="4x")
    assert made == [3]


def test_another_users_file_is_not_read(folder, monkeypatch):
    kept = Checkpoints(b"generator", "network")
    kept["a"] = 1
    assert kept["a"] == 1
    monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    with pytest.raises(KeyError):
        kept["a"]


def test_any_file_may_be_lost_or_damaged(folder):
    longer = rows(duration="2.5x")
    for path in folder.iterdir():
        path.unlink()
    rows()
    files = {path: path.read_bytes() for path in sorted(folder.iterdir())}
    for number, lost in enumerate(files):
        for path in folder.iterdir():
            path.unlink()
        for path, data in files.items():
            path.write_bytes(data[: [0, 5, -1][number % 3]] if path == lost else data)
        assert rows(duration="2.5x") == longer


def test_they_are_private_and_show_no_value(folder):
    rows()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert not any(b"balance" in path.read_bytes() for path in folder.iterdir())


def test_the_least_recently_used_give_way_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_CHECKPOINT_BYTES", "2500")
    folder.mkdir()
    (folder / "notes").write_bytes(bytes(9000))
    kept = Checkpoints(b"generator", "network")
    kept["a"] = kept["b"] = bytes(1000)
    for age, name in enumerate("ab"):
        os.utime(kept._place(name)[0], (age, age))
    assert kept["a"] == bytes(1000)
    kept["c"], kept["too large"] = bytes(1000), bytes(3000)

    assert kept["a"] == kept["c"] == bytes(1000)
    assert len(list(folder.iterdir())) == 3
    assert (folder / "notes").exists()


def test_a_folder_that_cannot_be_written_is_named_once(folder, caplog):
    folder.touch()
    assert rows()
    assert caplog.text.count("TEMPOLOOM_CHECKPOINT_DIR") == 1
