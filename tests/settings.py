"""Fixtures for tests that use the service's modules in their own process."""

import pytest
import redis
from sqlalchemy import text

from tempoloom.workers import broker, database
from tempoloom.workers.settings import settings
from tempoloom.workers.setup import migrate
from tests.service import PATIENT, environment


def forget_settings():
    if database.engine.cache_info().currsize:
        database.engine().dispose()
    for cached in (settings, database.engine, database.sqlite_path, broker.celery):
        cached.cache_clear()


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Give this process and its children other settings, until the test ends."""

    def apply(**values):
        for name, value in environment({"home": tmp_path / "home"} | values).items():
            monkeypatch.setenv(name, value)
        forget_settings()

    apply(database_url="", broker_url="", **PATIENT)
    yield apply
    forget_settings()


@pytest.fixture(scope="session")
def spare_urls(servers):
    """One database for all these tests, since making and removing one each is slow."""
    return servers.fresh()


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, configure):
    """An empty, migrated database and broker, used from this process."""
    if request.param == "postgres":
        configure(**request.getfixturevalue("spare_urls"))
        redis.from_url(broker.url()).flushdb()
        with database.session() as db:
            db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    migrate()
    return request.param
