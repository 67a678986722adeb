"""Public files as their publishers saved them, against figures counted with pandas."""

import numpy as np
import pandas as pd
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read, read_friends
from tempoloom.models.inspection import understand
from tempoloom.models.options.reading import ReadOptions

READINGS = {
    "CollegeMsg.txt.gz": (59_835, 1_899, 16_736_181, 0),
    "out.opsahl-ucsocial": (59_835, 1_899, 16_736_181, 0),
    "email-Eu-core-temporal.txt.gz": (332_334, 986, 69_459_254, 0),
    "sx-mathoverflow.txt.gz": (506_550, 24_818, 203_069_367, 0),
    "soc-sign-bitcoinalpha.csv.gz": (24_186, 3_783, 164_246_400, 0),
    "dblp.txt": (8_237, 1_909, 14, 0),
    "wikipedia.csv": (157_474, 9_227, 2_678_373, 0),
    "sms.csv": (24_333, 568, 2_418_964, 0),
    "workplace_InVS15_tij.dat.gz": (78_249, 217, 993_540, 0),
    "tij_pres_SFHH.txt.zip": (1_417_485, 403, 106_540, 0),
    "highschool_2011.txt.zip": (28_561, 126, 272_330, 0),
    "tnet_malawi_pilot.csv.gz": (102_293, 86, 1_155_800, 0),
    "baboons_obs_data.txt.gz": (3_196, 21, 2_337_300, 2_181),
    "ia-contact.edges": (28_244, 274, 343_361, 0),
    "ia-enron-employees.edges": (50_572, 151, 98_284_399, 0),
    "movielens-ratings.csv.gz": (100_836, 10_334, 709_674_635, 0),
    "ethereum-transactions.csv.gz": (19_968, 10_896, 31_665, 31),
    "amlsim-transactions.csv.gz": (54_428, 1_000, 31_536_000, 0),
    "amlsim-20k-transactions.csv.gz": (120_558, 19_980, 148, 0),
}


@pytest.fixture
def logs(shared):
    return shared / "data" / "logs"


@pytest.mark.parametrize("name", READINGS)
def test_a_real_file_needs_no_options(logs, name):
    _, seen = understand(logs / name)
    assert (seen.events, seen.nodes, seen.span, seen.one_ended) == READINGS[name]
    assert seen.bipartite == name.startswith(("wikipedia", "movielens"))
    assert seen.directed


def test_a_file_without_times_is_refused(logs):
    with pytest.raises(BadFile, match=r"no time column.*user_a, user_b") as refusal:
        read(logs / "fb_friends.csv")
    assert refusal.value.field == "time"


def test_departments(logs):
    log, seen = understand(logs / "workplace_InVS15_tij.dat.gz", nodes=logs / "workplace_InVS15_metadata.txt")
    departments = dict(map(str.split, (logs / "workplace_InVS15_metadata.txt").read_text().splitlines()))
    assert log.nodes["column_2"].to_list() == [departments[node] for node in log.ids]
    assert seen.nodes_without_events == 15


def test_fraud_labels(logs):
    options = ReadOptions(label="isfraud", drop=["fraudStep"])
    log = read(logs / "amlsim-20k-transactions.csv.gz", options, logs / "amlsim-20k-nodes.csv")
    assert log.layout.label == "isFraud"
    assert log.nodes.columns == ["isFraud", "init_balance"]
    expected = pd.read_csv(logs / "amlsim-20k-nodes.csv", index_col=0).loc[log.ids.cast(int).to_list()]
    assert log.nodes.rows() == list(zip(expected.isFraud, expected.init_balance, strict=True))


@pytest.mark.parametrize("name", ["android", "christianity"])
def test_cascades_and_friends(shared, name):
    folder = shared / "data" / "cascades" / name
    log = read(folder / "cascades.txt")
    expected = []
    for line in (folder / "cascades.txt").read_text().splitlines():
        (root, *first), *rest = (entry.split() for entry in line.rstrip(",").split(","))
        expected.append((root, sorted((user, int(time)) for user, time in [(root, first[1]), first, *rest])))
    ids = log.ids.to_numpy()
    found = []
    for cascade in np.unique(log.target):
        rows = log.target == cascade
        users = ids[log.source[rows]]
        found.append((users[0], sorted(zip(users, log.time[rows].tolist(), strict=True))))
    assert log.layout.bipartite
    assert sorted(found) == sorted(expected)

    users = set(ids[log.source])
    pairs = {tuple(line.split(",")) for line in (folder / "edges.txt").read_text().split()}
    friends = read_friends(folder / "edges.txt", log)
    assert set(map(tuple, ids[friends])) == {pair for pair in pairs if set(pair) <= users}
    assert np.isin(friends, log.source).all()
