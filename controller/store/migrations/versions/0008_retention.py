"""Lists the closed pull requests, for retention, and adds the row that probes the disk."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "closed_pulls",
        Column("repository_id", BigInteger, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("at", Double, nullable=False, index=True),
    )
    # Only in a repository that is covered now does "not listed as open" mean closed.
    op.execute(
        "INSERT INTO closed_pulls (repository_id, number, at)"
        " SELECT repository_id, number, max(at) FROM audit"
        " WHERE number > 0 AND repository_id IN (SELECT id FROM repositories)"
        " AND NOT EXISTS (SELECT 1 FROM open_pulls WHERE open_pulls.number = audit.number"
        " AND open_pulls.repository_id = audit.repository_id)"
        " GROUP BY repository_id, number"
    )
    op.create_table(
        "write_probe",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("body", LargeBinary, nullable=False),
    )
