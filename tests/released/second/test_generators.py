import polars as pl
import pytest

import tempoloom
from tests.released import second

pytestmark = pytest.mark.usefixtures("hasty")


@pytest.mark.parametrize("scale", [1, 2])
def test_weave_keeps_its_columns_rules_and_episodes(scale, tmp_path):
    edges, nodes = tempoloom.load(second.WEAVE).sample(seed=1, scale=scale).save(tmp_path / "network.csv")
    second.check_transfers(edges, nodes, scale)


def test_its_episodes_can_be_multiplied():
    frame = tempoloom.load(second.WEAVE).sample(seed=1, oversample=3).to_frame()
    assert frame["alert_id"].drop_nulls().n_unique() == 30


def test_a_private_generator_keeps_its_guarantee_and_its_columns():
    network = tempoloom.load(second.PRIVATE).sample(seed=1)
    guarantee, frame, real = network.guarantee, network.to_frame(), pl.read_csv(second.TRANSFERS)
    assert (guarantee.epsilon, guarantee.delta, guarantee.protect) == (20, 1e-6, "tie")
    assert "transfer_id" in guarantee.html()
    assert second.filled(frame) == real.drop("settled_at", "memo").columns
    assert second.filled(network.node_frame()) == ["id", "region", "age"]
    assert frame.height == pytest.approx(565, rel=0.2)
    assert set(frame["channel"]) >= {"online", "card"}
    assert frame["amount"].median() == pytest.approx(real["amount"].median(), rel=0.3)


def test_taggen_keeps_its_columns():
    frame, real = tempoloom.load(second.TAGGEN).sample(seed=1).to_frame(), pl.read_csv(second.MESSAGES)
    assert (frame.columns, frame.height) == (real.columns, real.height)
    assert frame["amount"].median() == pytest.approx(real["amount"].median(), rel=0.25)
