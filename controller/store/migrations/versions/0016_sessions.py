"""Adds the dashboard's sessions."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "sessions",
        Column("id", Text, primary_key=True),
        Column("account", BigInteger),
        Column("expires_at", Double, nullable=False),
        Column("sealed", Text, nullable=False),
    )
