"""After changing the tables: `python -m tempoloom.migrations "Add a column"` drafts the revision."""

import sys

from alembic import command
from alembic.script import ScriptDirectory

from tempoloom.workers import database
from tempoloom.workers.setup import alembic_config, migrate

migrate()
with database.transaction() as db:
    config = alembic_config(db)
    number = len(list(ScriptDirectory.from_config(config).walk_revisions())) + 1
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
