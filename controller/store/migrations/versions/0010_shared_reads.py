"""Lets steps share one read of a pull request, and tell whether a check has changed since."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("queue", Column("pull_read", Text))
    op.create_table(
        "lock_versions",
        Column("name", Text, primary_key=True),
        Column("version", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
