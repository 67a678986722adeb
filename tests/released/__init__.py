"""Files that users of the released commit 736e40b may have stored. They must always open: never remake them.

That commit's service wrote them all from payments.csv, the first 600 events of its example log. The three
generators are its downloads. The database, at revision 0001, holds these resources, by name:

    original              payments.csv, uploaded with the Idempotency-Key "first"
    audited               a Weave generator and its network (seed 1), with an audited report
    corrected             a copy of the original: undirected, without `kind`, with a node table
    from the correction   a generator and its network (seed 2), with a report
    corrected twice       a copy of that copy, without `amount`
    typed                 100 events with a `Type` of Undirected and lists of targets, both read as plain text
    taggen, uploaded      a fitted TagGen generator, and weave.generator as an upload
    compared, evaluated   a comparison with an uploaded network, and a study of EvolveGCN-O with Weave
    cancelled, queued     two networks that were not made yet (seeds 3 and 4)

It also has a key named analyst, which owns nothing. The files of the next release are in second/.
"""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from sqlalchemy import JSON, MetaData, NullPool, create_engine
from sqlalchemy.orm import Session

from tempoloom.workers.setup import alembic_config

FOLDER = Path(__file__).parent
LOG = FOLDER / "payments.csv"
WEAVE = FOLDER / "weave.generator"
WEAVE_WITH_IDS = FOLDER / "weave-with-ids.generator"
TAGGEN = FOLDER / "taggen.generator"


def restore(home, database_url=None, folder=FOLDER):
    """Put a release's database into a data folder and, given an empty PostgreSQL database, copy it there."""
    home.mkdir(parents=True, exist_ok=True)
    path = home / "tempoloom.sqlite"
    path.write_bytes(lzma.decompress((folder / "tempoloom.sqlite.xz").read_bytes()))
    if database_url:
        _copy(path, database_url)
    return path


def _copy(path, database_url):
    engine = create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with closing(sqlite3.connect(path)) as source, Session(engine) as db, db.begin():
        source.row_factory = sqlite3.Row
        [(revision,)] = source.execute("SELECT version_num FROM alembic_version")
        command.upgrade(alembic_config(db), revision)
        (schema := MetaData()).reflect(db.connection())
        schema.remove(schema.tables["alembic_version"])
        for table in schema.sorted_tables:
            for row in source.execute(f"SELECT * FROM {table.name} ORDER BY rowid"):
                values = {
                    column: json.loads(value) if isinstance(table.c[column].type, JSON) else value
                    for column, value in dict(row).items()
                    if value is not None
                }
                db.execute(table.insert().values(values))
