from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.errors import Unsuitable
from tempoloom.models.files.read import read
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.scorers.labels import UNKNOWN, Features, Labels, giveaways
from tests.models.scorers.logs import noise, with_columns


def table(**columns):
    return with_columns(noise(len(next(iter(columns.values()))), per_timestamp=1), **columns)


def test_classes_run_from_the_commonest_and_unseen_ones_are_unknown():
    labels = Labels.fit(table(Label=["b", "a", "b", None]), "events")
    assert labels.classes == ("b", "a")
    assert labels.encode(table(Label=["a", "c", None, "b"])).tolist() == [1, UNKNOWN, UNKNOWN, 0]


def test_a_signed_rating_means_its_sign():
    log = with_columns(noise(5, label="rating"), rating=[10, -3, 1, None, 7])
    labels = Labels.fit(log, "events")
    assert labels.classes == ("positive", "negative")
    assert labels.encode(log).tolist() == [0, 1, 0, UNKNOWN, 0]


def test_a_label_reads_the_same_from_integers_and_decimals():
    assert Labels.fit(table(label=[0, 0, 1]), "events").encode(table(label=[1.0, 0.0])).tolist() == [1, 0]


def test_the_only_column_of_a_node_table_is_its_label_unless_it_is_a_measure():
    log = noise(nodes=3)
    assert Labels.fit(replace(log, nodes=pl.DataFrame({"team": ["x", "y", "x"]})), "nodes").column == "team"
    assert Features.fit(replace(log, nodes=pl.DataFrame({"height": [1.6, 1.7, 1.9]})), "nodes").width == 1


@pytest.mark.parametrize(
    ("log", "level", "reason"),
    [
        (noise(), "events", "no column for a label"),
        (noise(), "nodes", "Add a node table"),
        (table(kind=["a", "b"], size=[1, 2]), "events", "one of kind, size"),
        (table(label=[1, 1]), "events", "only the class '1'"),
        (table(label=range(200)), "events", "200 different values"),
    ],
)
def test_unusable_labels_are_refused(log, level, reason):
    with pytest.raises(Unsuitable, match=reason):
        Labels.fit(log, level)


def test_features_are_scaled_by_the_training_values_alone():
    features = Features.fit(table(size=[1.0, 10.0, 100.0], kind=["a", "a", "b"], same=[7, 7, 7]), "events")
    later = table(size=[10.0, 1e9, None, -np.inf], kind=["a", "b", None, "new"])
    assert features.encode(later).tolist() == [[0, 1], [1, 0], [0, 0], [-1, 0]]
    assert features.encode(noise(3)).tolist() == [[0, 0]] * 3


@pytest.mark.parametrize("share", [0.01, 0.5])
def test_columns_that_give_the_label_away_are_found_and_hidden(share):
    rng = np.random.default_rng(0)
    label = rng.random(4000) < share
    serial = np.arange(4000)
    log = table(
        label=label,
        alert=np.where(label, serial, -1),
        case=[f"case {number}" if yes else None for number, yes in enumerate(label)],
        risk=rng.random(4000) + label,
        serial=serial,
        text_id=serial.astype(str),
        hint=rng.normal(size=4000) + 1.5 * label,
        kind=np.where(label ^ (rng.random(4000) < 0.1), "wire", "card"),
    )
    assert giveaways(log, "events") == ["alert", "case", "risk"]
    assert [each.column for each in Features.fit(log, "events").encoders] == ["serial", "hint", "kind"]


@pytest.mark.parametrize("kind", [int, str])
def test_a_giveaway_is_found_in_a_handful_of_rare_events_which_oversampling_would_multiply(kind):
    case = np.append([1, 1, 1, 2, 2], np.zeros(2000, int))
    assert giveaways(table(label=case > 0, case=case.astype(kind)), "events") == ["case"]


def test_a_second_name_for_the_label_is_found_in_a_small_table():
    team = np.arange(60) % 12
    log = table(label=team, room=[f"room {each}" for each in team], age=np.random.default_rng(0).random(60))
    assert giveaways(log, "events") == ["room"]


@pytest.mark.parametrize("label", [[None] * 4, [1] * 4])
def test_a_useless_label_still_leaves_the_features(label):
    assert Features.fit(table(label=label, size=[1, 2, 3, 4]), "events").width == 1


def test_the_known_giveaways_of_amlsim_are_flagged(shared):
    logs = shared / "data" / "logs"
    flagged = giveaways(read(logs / "amlsim-transactions.csv.gz", ReadOptions(label="is_sar")), "events")
    assert flagged == ["alert_id"]  # the amount tells much, but honestly
    options = ReadOptions(label="isFraud")
    log = read(logs / "amlsim-20k-transactions.csv.gz", options, logs / "amlsim-20k-nodes.csv")
    assert giveaways(log, "nodes") == ["fraudStep"]
