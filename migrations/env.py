"""Alembic's entry point. `tempoloom.workers.setup.migrate` supplies the connection and the transaction.

Do not use batch mode: on SQLite it drops the table that it copies, and foreign keys would cascade.
"""

from alembic import context

from tempoloom.workers.tables import Table

context.configure(context.config.attributes["connection"], target_metadata=Table.metadata)
context.run_migrations()
