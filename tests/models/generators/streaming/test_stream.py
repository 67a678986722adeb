import io
import time

import polars as pl
import pytest

import tempoloom
from tempoloom.models.generators.streaming import lift
from tempoloom.models.generators.streaming.pacing import paced
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.log import EdgeLog
from tests.models.episodes.logs import SHAPES, alerts, kind_of, payments

pytestmark = pytest.mark.usefixtures("hasty")

REAL = payments([SHAPES["cycle"](5)] * 6, accounts=300, events=570).with_row_index("payment_id")
NODES = pl.DataFrame({"id": range(300), "tier": ["gold", "basic", "basic"] * 100})


@pytest.fixture(scope="module")
def generator():
    return tempoloom.fit(REAL, nodes=NODES)


@pytest.fixture
def network(generator, divide_above):
    divide_above(2000, 1200, piece=1)
    return generator.stream(seed=1, scale=20)


def written(network, *arguments, **options):
    network.write(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_any_number_of_parts_gives_the_bytes_of_the_network_in_memory(generator, network, format):
    assert written(network, format) == written(generator.sample(seed=1, scale=20), format)
    expected = [written(piece, format) for piece in network]
    for parts, order in [(2, [1, 0]), (3, [2, 0, 1]), (5, range(5))]:
        again = Stream(network.chunks, network.copies, len(network), generator.description)
        made = {part: [written(piece, format) for piece in again.pieces(part, parts)] for part in order}
        assert [text for part in range(parts) for text in made[part]] == expected


def test_pieces_make_one_network_with_unique_keys_and_nodes_in_order_of_appearance(network):
    frames = [piece.to_frame() for piece in network]
    frame = pl.concat(frames)
    assert (network.copies, max(map(len, frames))) == (10, 10 * lift.SEGMENT)
    assert len(frame) == len(network) == 20 * len(REAL) == frame["payment_id"].n_unique()
    assert frame["time"].is_sorted()
    ends = frame.select("source", "target").to_numpy().ravel().tolist()
    assert list(dict.fromkeys(ends)) == list(range(network.node_count))
    assert [kind_of(each) for each in alerts(frame)] == ["cycle"] * 20 * 6


def test_ids_in_the_real_shape_stay_the_same_across_pieces(network):
    account = "ACC-" + (pl.col("source", "target") * 7919 + 10**7).cast(pl.String)
    real = REAL.with_columns(account.name.keep())
    generator = tempoloom.fit(real)
    numbered, shaped = (
        pl.concat(piece.to_frame() for piece in generator.stream(seed=1, scale=20, id_style=style))
        for style in ("number", "like")
    )
    pairs = pl.DataFrame({"number": numbered["source"], "id": shaped["source"]}).unique()
    assert len(pairs) == pairs["number"].n_unique() == pairs["id"].n_unique()
    assert pairs["id"].str.contains(r"\d{8}$").all()
    assert not set(pairs["id"]) & {*real["source"], *real["target"]}


def test_saved_files_are_those_of_the_network_in_memory(network, tmp_path):
    ours, theirs = network.save(tmp_path / "a.csv"), network.whole().save(tmp_path / "b.csv")
    assert [path.read_bytes() for path in ours] == [path.read_bytes() for path in theirs]
    assert pl.read_csv(ours[1])["id"].to_list() == list(range(network.node_count))


def test_what_is_too_large_for_memory_can_still_be_streamed(generator, network, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_MAX_MEMORY_EVENTS", "5000")
    with pytest.raises(tempoloom.TempoloomError, match="in pieces"):
        generator.sample(scale=20)
    assert len(generator.stream(scale=20)) == len(network)
    monkeypatch.setenv("TEMPOLOOM_MAX_NETWORK_EVENTS", "5000")
    with pytest.raises(tempoloom.TempoloomError, match="12,000 events"):
        generator.stream(scale=20)


def test_paced_events_come_when_they_are_due(monkeypatch):
    clock = [100.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    pieces = EdgeLog.of([0] * 3, [1] * 3, [50, 50, 60]), EdgeLog.of([0] * 2, [1] * 2, [60, 250])
    seen = [(clock[0], piece.time.tolist()) for piece in paced(pieces, 10)]
    assert seen == [(100, [50, 50]), (101, [60]), (101, [60]), (120, [250])]
