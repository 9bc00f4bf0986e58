"""Keeps who decided what on each held item, and keeps items for a while after they end."""

import json

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text, text

revision = "0017"
down_revision = "0016"

_PENDING = text(
    "SELECT held.id, held.payload AS hold, delivery, intents.payload AS intent, intents.created_at"
    " FROM held JOIN intents ON delivery = 'decision-' || held.id WHERE decided AND NOT used"
)
_KEEP = text("UPDATE held SET decision = :decision WHERE id = :id")


def upgrade() -> None:
    op.add_column("held", Column("decision", Text))
    connection = op.get_bind()
    for row in connection.execute(_PENDING).all():
        intent, findings = json.loads(row.intent), json.loads(row.hold).get("findings", [])
        still_open = (it["id"] for it in findings if it.get("fate", "open") == "open")
        decision = {
            "id": row.delivery,
            "hold": row.id,
            "by": intent["by"],
            "at": row.created_at,
            "publish": intent["findings"],
            "dismiss": [it for it in still_open if it not in intent["findings"]],
            "note": intent["note"],
        }
        connection.execute(_KEEP, {"id": row.id, "decision": json.dumps(decision)})
    op.create_table(
        "ended_holds",
        Column("id", Text, primary_key=True),
        Column("repository_id", BigInteger, nullable=False),
        Column("repository", Text, nullable=False),
        Column("number", Integer, nullable=False),
        Column("installation", BigInteger, nullable=False),
        Column("title", Text, nullable=False),
        Column("url", Text, nullable=False),
        Column("at", Double, nullable=False, index=True),
        Column("payload", Text, nullable=False),
        Column("decision", Text),
    )
