"""A private generator measures its log once, and the service never forgets what that cost."""

import pytest
from sqlalchemy import select

from tempoloom.app.api import catalog, create, edit, forms
from tempoloom.models.errors import TempoloomError, Unsuitable
from tempoloom.models.generators import fitting
from tempoloom.workers import database, files, jobs, work
from tempoloom.workers.jobs import Lost
from tempoloom.workers.tables import File
from tests.service import small_log
from tests.workers.uploads import uploaded

LOG = small_log(20)
"""Too small for any of these ε, so that a fit ends soon after its measurement."""


@pytest.fixture
def releases(store, monkeypatch):
    """The releases that anything was made from."""
    seen, fit_release = [], fitting.fit_release
    monkeypatch.setattr(fitting, "fit_release", lambda *given: seen.append(given[0]) or fit_release(*given))
    return seen


def attempt(claim):
    with pytest.raises(Unsuitable, match="too few ties") as refusal:
        work.handle(claim._asdict(), [])
    return refusal.value


def spent(dataset_id, owner="local"):
    total = catalog.get(owner, "dataset", dataset_id).privacy_spent
    return total and (total.epsilon, total.protect, total.measurements)


def test_every_attempt_and_retry_has_the_same_release(releases):
    with uploaded(file=LOG) as upload:
        job = create.generate("local", forms.GenerateForm(**upload, epsilon=0.5))
    jobs.give_back(late := jobs.claim(["cpu"]), TempoloomError("It stalled."))
    attempt(second := jobs.claim(["cpu"]))
    jobs.give_back(second, TempoloomError("It was killed."))
    jobs.fail(third := jobs.claim(["cpu"]), attempt(third))
    edit.retry("local", job.id)
    attempt(jobs.claim(["cpu"]))
    assert releases == [releases[0]] * 3
    generator = catalog.get("local", "generator", job.generator_id)
    assert (generator.state, generator.events, generator.has_ids) == ("running", None, False)

    with pytest.MonkeyPatch.context() as patch:  # the first attempt wakes up, having looked too early
        find = files.find
        patch.setattr(files, "find", lambda id, name, *by: None if name == "release" else find(id, name, *by))
        with pytest.raises(Lost):
            work.handle(late._asdict(), [])
    with database.session() as db:
        assert len(db.scalars(select(File).filter_by(name="release", holder=None)).all()) == 1
    assert (len(releases), spent(job.dataset_id)) == (3, (0.5, "tie", 1))


def test_the_total_covers_readings_copies_uploads_and_what_was_deleted(releases):
    def fit(**fields):
        job = create.generator("local", forms.GeneratorForm(**fields))
        jobs.fail(claim := jobs.claim(["cpu"]), attempt(claim))
        return job

    with uploaded(file=LOG) as upload, uploaded(file=small_log(21)) as other:
        first = fit(**upload, epsilon=0.25, protect="node").dataset_id
        assert spent(first) == (0.25, "node", 1)
        edit.reading("local", first, None, forms.ReadingForm(drop=["amount"]))
        catalog.delete("local", "generator", fit(dataset_id=first, epsilon=0.5).generator_id)
        catalog.delete("local", "dataset", fit(dataset_id=first, undirected=True, epsilon=0.125).dataset_id)
        assert spent(first) == (0.875, "tie", 3)
        catalog.delete("local", "dataset", first)
        again = create.dataset("local", forms.DatasetForm(**upload)).privacy_spent
        assert (again.epsilon, again.delta) == (0.875, pytest.approx(3e-6))
        assert create.dataset("someone", forms.DatasetForm(**upload)).privacy_spent is None
        assert create.dataset("local", forms.DatasetForm(**other)).privacy_spent is None


def test_the_total_covers_the_same_ties_in_other_bytes_and_knows_what_it_bounds(releases):
    def fit(file, **fields):
        with uploaded(file=file) as upload:
            job = create.generator("local", forms.GeneratorForm(**upload, epsilon=0.25, **fields))
        jobs.fail(claim := jobs.claim(["cpu"]), attempt(claim))
        return job.dataset_id

    first = fit(LOG)
    second = fit(LOG.replace(b",", b";"), bipartite=True)
    assert spent(first) == spent(second) == (0.75, "tie", 2)
    assert catalog.get("local", "dataset", first).privacy_spent.same_ends
    fit(LOG, source="sender", target="amount")
    assert catalog.get("local", "dataset", second).privacy_spent.same_ends is False
