import io
import subprocess
import sys

import networkx
import numpy as np
import pandas
import polars as pl
import pytest
import safetensors.numpy

import tempoloom
from tempoloom.app.example import example
from tempoloom.models.generators import storage
from tests.service import small_log


@pytest.fixture(scope="module")
def frame():
    return pl.read_csv(small_log())


@pytest.fixture(scope="module")
def generator(frame):
    return tempoloom.fit(frame)


def csv(network):
    network.write(stream := io.BytesIO())
    return stream.getvalue()


def test_importing_every_public_name_loads_neither_torch_nor_numba():
    code = "import sys; from tempoloom import *; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_path_and_both_kinds_of_frame_give_the_same_network(generator, tmp_path):
    (path := tmp_path / "log.csv").write_bytes(small_log())
    for source in (path, str(path), pandas.read_csv(path), tempoloom.read(path)):
        assert csv(tempoloom.fit(source).sample(seed=1)) == csv(generator.sample(seed=1))


def test_a_drawn_seed_is_recorded_and_a_seed_at_fitting_is_the_default(frame, generator):
    first, second = generator.sample(), generator.sample()
    assert csv(first) != csv(second)
    assert csv(generator.sample(seed=first.seed)) == csv(first)
    assert csv(tempoloom.fit(frame, seed=0).sample()) == csv(generator.sample(seed=0))


def test_only_salaries_repeat_their_amount_though_a_larger_network_has_busier_hours():
    network = tempoloom.fit(pl.read_csv(example()), seed=1).sample(seed=1, scale=4).to_frame()
    again = ~pl.struct("sender", "receiver", "amount").is_first_distinct()
    shares = dict(network.group_by("kind").agg(again.mean()).rows())
    assert shares["salary"] == pytest.approx(3 / 4, abs=0.02)  # four paydays
    assert max(shares["purchase"], shares["transfer"]) < 0.03


def test_keep_ids_changes_the_names_and_nothing_else(generator):
    numbered, named = (generator.sample(seed=2, keep_ids=keep).to_frame() for keep in (False, True))
    ends = [node for row in named.select("sender", "receiver").rows() for node in row]
    numbers = {node: number for number, node in enumerate(dict.fromkeys(ends))}
    assert named.with_columns(pl.col("sender", "receiver").replace_strict(numbers)).equals(numbered)


@pytest.mark.parametrize("method", ["weave", "taggen"])
def test_a_saved_generator_samples_the_same(frame, method, tmp_path):
    fitted = tempoloom.fit(frame, method=method)
    fitted.save(tmp_path / "saved")
    assert csv(tempoloom.sample(tmp_path / "saved", seed=4)) == csv(fitted.sample(seed=4))
    assert tempoloom.load(tmp_path / "saved").description.holds_log == (method == "taggen")


def test_a_generator_from_a_later_version_is_refused(generator):
    arrays = safetensors.numpy.load(generator.dumps())
    now, later = (b'"format":%d' % number for number in (storage.FORMAT, storage.FORMAT + 1))
    arrays["description"].data[:] = arrays["description"].tobytes().replace(now, later)
    with pytest.raises(tempoloom.TempoloomError, match="Upgrade"):
        tempoloom.Generator.loads(safetensors.numpy.save(arrays))


def test_a_generator_saved_without_ids_does_not_keep_their_order():
    """Node k has k partners, so its degree tells where it stands in the stored order."""
    rows = [(k, 100 + other, k * other) for k in range(1, 40) for other in range(k)]
    fitted = tempoloom.fit(pl.DataFrame(rows, ["source", "target", "time"], orient="row"))
    network = tempoloom.Generator.loads(fitted.dumps()).sample(seed=1)
    senders, partners = np.unique(network.provenance.origin[network.source], return_counts=True)
    assert abs(np.corrcoef(senders, partners)[0, 1]) < 0.5


def test_a_damaged_generator_is_refused(generator):
    data = bytearray(generator.dumps())
    data[len(data) // 2] ^= 1
    with pytest.raises(tempoloom.TempoloomError, match="damaged"):
        tempoloom.Generator.loads(bytes(data))


@pytest.mark.parametrize("options", [{"methd": "weave"}, {"scale": 2}, {"undirected": True}])
def test_an_option_that_would_have_no_effect_is_refused(frame, options):
    with pytest.raises(tempoloom.TempoloomError, match=next(iter(options))):
        tempoloom.fit(tempoloom.read(frame), **options)


def test_a_report_shows_itself_in_a_notebook(frame):
    _, report = tempoloom.generate(frame, seed=1)
    assert "&lt;svg" in report._repr_html_()


def test_networkx_gets_the_graph_that_it_would_build_itself(frame):
    edges = frame.to_pandas()
    expected = networkx.from_pandas_edgelist(edges, "sender", "receiver", True, networkx.MultiDiGraph)
    assert networkx.utils.graphs_equal(tempoloom.read(frame).to_networkx(), expected)


def test_networkx_keeps_apart_two_sides_that_share_ids():
    ratings = pl.DataFrame({"user": [1, 2], "item": [1, 1], "time": [5, 6]})
    graph = tempoloom.read(ratings, bipartite=True).to_networkx()
    assert set(graph.edges()) == {(("user", "1"), ("item", "1")), (("user", "2"), ("item", "1"))}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pytorch_geometric_gets_events_features_and_labels(frame):
    log = tempoloom.read(frame.with_columns(big=pl.col("amount") > 30), label="big")
    data = log.to_temporal_data()
    assert log.ids.gather(data.src.numpy()).to_list() == frame["sender"].to_list()
    assert data.t.tolist() == frame["time"].to_list()
    assert data.msg[:, 0].tolist() == pytest.approx(frame["amount"].to_list())
    assert data.y.tolist() == (frame["amount"] > 30).to_list()
