import copy

import pytest

from tests.service import Service, small_log


@pytest.fixture(scope="session")
def generated(service):
    """A finished /v1/generate job on the shared service."""
    return service.finish(service.create("/v1/generate", file=small_log(), seed=1))


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """A service with keys, small limits and no worker, so that its jobs stay queued."""
    limits = {"max_bytes": 100_000, "max_queued_jobs": 3, "max_network_events": 10_000}
    allowed = {"require_keys": True, "webhook_hosts": "127.0.0.1"}
    with Service(tmp_path_factory.mktemp("guarded"), workers=0, **allowed, **limits) as started:
        started.keys = {name: started.add_key(name) for name in ("ann", "bob", "cat", "dan", "eve")}
        yield started


@pytest.fixture
def acting_as(guarded):
    """The guarded service, seen with someone's key."""

    def view(name):
        seen = copy.copy(guarded)
        seen.http = guarded.client(guarded.keys[name])
        return seen

    return view
