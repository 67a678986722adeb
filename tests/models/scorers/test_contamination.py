from dataclasses import replace

import numpy as np
import pytest

from tempoloom.models.errors import Unsuitable
from tempoloom.models.files.read import read
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.controls import shuffled
from tempoloom.models.scorers.study import Study
from tests.models.scorers.logs import noise

EPOCH, RNG = 1_700_000_000, np.random.default_rng(0)
LOG = replace(noise(3000, 100), time=EPOCH + 60 * np.arange(3000))
TRAINING = LOG.take(slice(2100))


def squeezed(log):
    """Into the training period."""
    return replace(log, time=np.linspace(EPOCH, TRAINING.time[-1], len(log)).astype(np.int64))


def renamed(log):
    return replace(log, ids=log.ids.shuffle(seed=0))


def joined(*logs):
    return EdgeLog.of(
        *(np.concatenate([getattr(log, name) for log in logs]) for name in ("source", "target", "time"))
    )


def objection(file, log=LOG, **options):
    return Study(log, EvaluateOptions(**options), file).objection


@pytest.mark.parametrize(
    "time",
    [np.arange(3000), LOG.time * 1000, LOG.time // 86_400, EPOCH + np.arange(3000), LOG.time + 10**6],
    ids=["counted", "milliseconds", "days", "counted from the start", "later"],
)
@pytest.mark.parametrize("scorer", ["nat", "evolvegcn-o", "trees"])
def test_a_file_on_another_clock_is_refused(time, scorer):
    with pytest.raises(Unsuitable, match="do not fit the training period"):
        objection(replace(LOG, time=time), scorer=scorer)


@pytest.mark.parametrize(
    "file",
    [
        squeezed(LOG),
        squeezed(renamed(LOG)),
        squeezed(LOG.take(slice(2550, None))),
        squeezed(renamed(LOG.take(slice(1500, None)))),
        squeezed(LOG.take(RNG.random(3000) < 0.3)),
        EdgeLog.of(LOG.source, LOG.target, RNG.permutation(squeezed(LOG).time)),
        joined(shuffled(TRAINING, RNG), squeezed(LOG.take(slice(2550, None)))),
    ],
    ids=["all", "other ids", "the test", "the end with other ids", "a sample", "other order", "among others"],
)
def test_a_file_that_holds_later_events_gets_no_verdict(file):
    assert "holds real events from after the training period" in objection(file)


def test_a_file_that_goes_on_past_the_training_period_gets_no_verdict():
    assert "goes on past the training period" in objection(shuffled(LOG, RNG))
    assert "first 2,100 events" in objection(shuffled(LOG, RNG))


@pytest.mark.parametrize("nodes", [10, 40, 100, 2000])
def test_a_file_that_knows_nothing_later_is_not_suspected_however_many_pairs_it_guesses(nodes):
    log = replace(noise(3000, nodes), time=LOG.time)
    training = log.take(slice(2100))
    for file in (
        training,
        renamed(training),
        shuffled(training, RNG),
        squeezed(noise(20_000, nodes, seed=1)),
    ):
        assert objection(file, log) is None


def test_a_real_log_on_a_coarse_clock_is_told_from_its_shuffle(shared):
    log = read(shared / "data" / "logs" / "workplace_InVS15_tij.dat.gz")
    training = Study(log, EvaluateOptions(task="anomaly")).training
    copy = replace(log, time=np.linspace(*training.time[[0, -1]], len(log)).astype(np.int64))
    assert objection(shuffled(training, RNG), log) is None
    assert objection(renamed(copy), log) is not None


def test_a_file_that_saw_more_than_the_share_is_noted():
    assert "begins before the share" in Study(LOG, EvaluateOptions(train_share=0.2), TRAINING).warnings[0]
