import polars as pl
import pytest

import tempoloom
from tests import released

pytestmark = pytest.mark.usefixtures("hasty")

REAL = pl.read_csv(released.LOG)


@pytest.mark.parametrize(
    "path", [released.WEAVE, released.WEAVE_WITH_IDS, released.TAGGEN], ids=lambda p: p.stem
)
def test_a_released_generator_samples(path):
    frame = tempoloom.load(path).sample(seed=1).to_frame()
    assert (frame.columns, frame.height) == (REAL.columns, REAL.height)
    assert frame["timestamp"].is_sorted()
    assert set(frame["kind"]) == set(REAL["kind"])
    assert frame["amount"].median() == pytest.approx(REAL["amount"].median(), rel=0.25)


@pytest.mark.parametrize(
    "path", sorted(released.FOLDER.rglob("*.generator")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_generator_of_any_release_can_be_saved_again(path, tmp_path):
    generator = tempoloom.load(path)
    frame = generator.sample(seed=1).to_frame()
    generator.save(tmp_path / "again")
    assert tempoloom.load(tmp_path / "again").sample(seed=1).to_frame().equals(frame)


def test_only_a_generator_with_ids_can_keep_them():
    frame = tempoloom.load(released.WEAVE_WITH_IDS).sample(seed=1, keep_ids=True).to_frame()
    assert set(frame["sender"]) <= {*REAL["sender"], *REAL["receiver"]}
    with pytest.raises(tempoloom.TempoloomError, match="without the real ids"):
        tempoloom.load(released.WEAVE).sample(keep_ids=True)
