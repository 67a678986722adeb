"""Say which ties each private measurement was of, and which pairs it protects."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("measurements", sa.Column("ties_sha256", sa.String(), nullable=True))
    op.add_column("measurements", sa.Column("ends_sha256", sa.String(), nullable=True))
    op.add_column("measurements", sa.Column("two_sided", sa.Boolean(), nullable=True))
