"""Counts and dates each key's failures, apart from its allowance of tries."""

from alembic import op
from sqlalchemy import Column, Double, Integer

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("queue", Column("failures", Integer, nullable=False, server_default="0"))
    op.add_column("queue", Column("failing_since", Double))
    op.add_column("queue", Column("failed_at", Double))
