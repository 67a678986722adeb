"""Add sign-ins, webhooks, private measurements, and the index by which keys take turns."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_index(op.f("jobs_owner_started_at_idx"), "jobs", ["owner", "started_at"])
    op.create_table(
        "sign_ins",
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("key_id", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("sign_ins_key_id_fkey")),
        sa.PrimaryKeyConstraint("sha256", name=op.f("sign_ins_pkey")),
    )
    op.create_table(
        "webhooks",
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("failure", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("webhooks_job_id_fkey")),
        sa.PrimaryKeyConstraint("job_id", name=op.f("webhooks_pkey")),
    )
    op.create_index(op.f("webhooks_due_at_idx"), "webhooks", ["due_at"])
    op.create_table(
        "webhook_secrets",
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("secret", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("owner", name=op.f("webhook_secrets_pkey")),
    )
    op.create_table(
        "measurements",
        sa.Column("generator_id", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("log_sha256", sa.String(), nullable=False),
        sa.Column("epsilon", sa.Double(), nullable=False),
        sa.Column("delta", sa.Double(), nullable=False),
        sa.Column("protect", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("generator_id", name=op.f("measurements_pkey")),
    )
    op.create_index(op.f("measurements_owner_log_sha256_idx"), "measurements", ["owner", "log_sha256"])
