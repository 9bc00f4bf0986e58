"""Adds the pace of background work, and the sweep's progress."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Text

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "paces",
        Column("installation", BigInteger, primary_key=True, autoincrement=False),
        Column("next_start", Double, nullable=False),
        Column("payload", Text, nullable=False),
    )
    op.add_column("repositories", Column("sweep_due", Boolean))
    op.add_column("repositories", Column("swept_at", Double))
    op.add_column("repositories", Column("default_branch", Text))
    op.add_column("repositories", Column("pushed_at", Text))
    op.add_column("repositories", Column("sweep_memory", Text))
