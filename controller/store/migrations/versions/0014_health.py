"""Adds the failures that replicas have seen, and the name of each installation's account."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "failures",
        Column("component", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("installation", BigInteger, primary_key=True),
        Column("repository_id", BigInteger, primary_key=True),
        Column("detail", Text, nullable=False),
        Column("since", Double, nullable=False),
        Column("last_seen", Double, nullable=False),
        Column("ends_at", Double),
    )
    op.add_column("installations", Column("account", Text))
