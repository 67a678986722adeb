"""Say where a file is kept, if that is not in the database."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("files", sa.Column("place", sa.String(), nullable=True))
