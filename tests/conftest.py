import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).parents[2] / "shared"
SERVICES = {"service", "postgres_service", "each_service", "site"}

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# The tests start over a hundred interpreters, each of which would otherwise compile all the sources again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["TEMPOLOOM_CHECKPOINT_BYTES"] = "0"  # no test may read what another has made
gc.set_threshold(100_000)  # as the command does


def missing(what):
    """Skip a test for want of something that CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture
def divide_above(monkeypatch):
    """Call it to have networks of more than `whole` events made in copies, chunks and pieces."""
    from tempoloom.models.generators import plan
    from tempoloom.models.generators.streaming import chunks

    def divide(whole, base, piece=chunks.PIECE):
        for name, events in {"WHOLE": whole, "BASE": base, "LEAST_COST": 1}.items():
            monkeypatch.setattr(plan, name, events)
        monkeypatch.setattr(chunks, "PIECE", piece)

    return divide


@pytest.fixture
def hasty(monkeypatch, request):
    """Little annealing and refinement, for tests of what must hold however well those go."""
    if _services_of(request.node):  # which would then give other bytes
        return
    from tempoloom.models.generators.weave.refinement import descent
    from tempoloom.models.generators.weave.wiring import annealing

    monkeypatch.setattr(annealing, "_WORK", 1e5)
    monkeypatch.setattr(annealing, "_WORK_PER_EVENT", 0)
    monkeypatch.setattr(descent, "_WORK", 1e5)
    monkeypatch.setattr(descent, "_ROUNDS", 3)
    monkeypatch.setattr(descent, "_WORK_PER_EVENT", 200)


@pytest.fixture(autouse=True)
def _nothing_spent():
    """The ε of one test must not count against the next."""
    if ledger := sys.modules.get("tempoloom.app.ledger"):
        ledger.FITS.clear()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep together the tests that share a service, so that it starts once, and the others of each file."""
    for item in items:
        group = "service" if _services_of(item) - set(vars(item.module)) else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


def _services_of(item):
    """Those that a test names as a fixture or as a parameter."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return SERVICES & {*item.fixturenames, *(each for each in parameters if isinstance(each, str))}


def pytest_collection_finish():
    gc.freeze()  # else each full collection walks all of torch, numba and pandas


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.fixture(scope="session")
def servers():
    """A throwaway PostgreSQL and Redis."""
    from tests.servers import INSTALLED, Servers

    if not INSTALLED:
        missing("PostgreSQL and Redis")
    with Servers() as started:
        yield started


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """A service on SQLite with one worker, shared by all tests. See tests/service.py."""
    from tests.service import Service

    with Service(tmp_path_factory.mktemp("service"), webhook_hosts="127.0.0.1") as started:
        yield started


@pytest.fixture(scope="session")
def postgres_service(tmp_path_factory, servers):
    """The same on PostgreSQL and Redis."""
    from tests.service import Service

    with Service(tmp_path_factory.mktemp("service"), **servers.fresh()) as started:
        yield started


@pytest.fixture(params=["service", "postgres_service"], ids=["sqlite", "postgres"])
def each_service(request):
    return request.getfixturevalue(request.param)
