"""Categories that are not known to be harmless, through the library."""

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.errors import BadOption
from tests.models.attributes.logs import graph, redraw, screen, with_columns

NAMES = ["Zorvex", "Quillon", "Halberg"]


def payments():
    """Each name has its own range of amounts, and the commonest the lowest."""
    rng, log = np.random.default_rng(0), graph(600, 60)
    which = rng.choice(3, len(log), p=[0.6, 0.3, 0.1])
    return with_columns(
        log,
        tag=np.array(NAMES)[which],
        kind=rng.choice(["TRANSFER", "Cash out"], len(log)),
        amount=(10.0**which * rng.uniform(1, 5, len(log))).round(2),
    )


def named_in(text):
    return [name for name in NAMES if name in text]


def test_a_stand_in_keeps_the_frequency_and_the_dependences_of_its_category():
    log = payments()
    real, drawn = (
        each.attributes.group_by("tag").agg(pl.len(), pl.median("amount")).sort("len", descending=True)
        for each in (log, redraw(log))
    )
    assert drawn["tag"].to_list() == ["category-1", "category-2", "category-3"]
    assert drawn.drop("tag").to_numpy() == pytest.approx(real.drop("tag").to_numpy(), rel=0.1)
    assert [(note.name, note.stand_ins) for note in screen(log)] == [("tag", 3), ("kind", 0), ("amount", 0)]


@pytest.mark.parametrize(("kept", "advice"), [([], "unchecked"), (["tag"], "keep")])
def test_real_values_come_out_only_if_asked_for(kept, advice):
    log = tempoloom.read(
        pl.DataFrame({"source": (p := payments()).source, "target": p.target, "time": p.time}).hstack(
            p.attributes
        )
    )
    generator = tempoloom.fit(log, keep_values=kept)
    network = generator.sample(seed=0)
    report = tempoloom.compare(log, network)
    for text in (network.to_frame().write_csv(), report.html(), generator.dumps().decode("latin-1")):
        assert named_in(text) == NAMES * len(kept)
    assert report.sections["attributes"].figures["events.tag"].error < 0.02
    assert report.sharing.advice == advice


def test_an_unknown_column_is_refused_with_the_known_ones():
    with pytest.raises(BadOption, match="'tag', 'kind', 'amount'"):
        tempoloom.fit(payments(), keep_values=["tags"])


def test_a_network_that_is_uploaded_again_keeps_its_stand_ins():
    network = redraw(payments())
    assert set(redraw(network).attributes["tag"]) == set(network.attributes["tag"])
