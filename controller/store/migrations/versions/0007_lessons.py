"""Keeps the lessons that people propose."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "lessons",
        Column("repository_id", BigInteger, primary_key=True),
        Column("url", Text, primary_key=True),
        Column("id", Text, nullable=False),
        Column("repository", Text, nullable=False),
        Column("number", Integer, nullable=False),
        Column("by", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("text", Text, nullable=False),
        Column("paths", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("branch", Text, nullable=False),
        Column("commit_sha", Text, nullable=False),
        Column("pull_url", Text, nullable=False),
    )
