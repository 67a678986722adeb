import pwd
import stat
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from tempoloom.models.errors import TempoloomError
from tempoloom.workers import broker, database
from tempoloom.workers.settings import settings
from tempoloom.workers.setup import migrate
from tempoloom.workers.tables import Job, Table
from tests.servers import free_port


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_migrations_and_tables_agree(store):
    with database.engine().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_a_database_from_a_newer_version_is_refused(store):
    with database.session() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(TempoloomError, match="newer Tempoloom"):
        migrate()


def test_many_processes_can_set_up_one_private_folder_at_once(configure):
    settings().home.mkdir(mode=0o755)
    command = [sys.executable, "-c", "from tempoloom.workers.setup import migrate; migrate()"]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(3)]] == [0, 0, 0]
    assert mode(settings().home) == 0o700
    assert {mode(path) for path in settings().home.iterdir()} == {0o600}


def test_a_folder_with_other_things_in_it_keeps_its_mode(configure):
    settings().home.mkdir(mode=0o755)
    (settings().home / "notes.txt").touch()
    before = mode(settings().home)
    migrate()
    assert (mode(settings().home), mode(database.sqlite_path())) == (before, 0o600)


def test_with_both_urls_no_folder_is_made_and_a_user_needs_no_home(configure, servers, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    configure(home="")
    with pytest.raises(TempoloomError, match=r"TEMPOLOOM_HOME.*no home"):
        migrate()
    configure(home="", **servers.fresh())
    migrate()
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_be_made_is_named(configure, tmp_path):
    (tmp_path / "file").touch()
    configure(home=tmp_path / "file" / "home")
    with pytest.raises(TempoloomError, match=r"file/home.*TEMPOLOOM_HOME"):
        migrate()


@pytest.mark.parametrize(
    "name",
    [
        *("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND"),
        *("CELERY_CONFIG_MODULE", "CELERY_LOADER", "DJANGO_SETTINGS_MODULE"),
    ],
)
@pytest.mark.filterwarnings("error::celery.exceptions.FixupWarning")
def test_the_settings_of_another_programs_celery_are_not_heeded(configure, monkeypatch, name):
    monkeypatch.setenv(name, "memory://" if name.endswith("URL") else "theirs.settings")
    migrate()
    broker.send([Job(id="job_1", queue="cpu")])
    conf = broker.celery().conf
    assert (conf.broker_read_url, conf.broker_write_url, conf.result_backend) == (*[broker.url()] * 2, None)
    assert broker.depths() == {"cpu": 1, "gpu": 0}


@pytest.mark.parametrize(
    "url", ["postgresql://me:hunter2@127.0.0.1:{port}/db", "mysql://me:hunter2@127.0.0.1/db"]
)
def test_a_bad_database_url_is_named_without_its_password(configure, url):
    configure(database_url=url.format(port=free_port()))
    with pytest.raises(TempoloomError, match=r"(?i)database") as caught:
        migrate()
    assert "hunter2" not in str(caught.value)
