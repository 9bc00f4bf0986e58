"""Lists every pull request with its title, and every name of each repository, for searching."""

import json

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text, text

from controller.domain.markdown import printable
from controller.domain.pull_search import folded

revision = "0013"
down_revision = "0012"

_SAME_PULL = "it.repository_id = audit.repository_id AND it.number = audit.number"
# Earlier releases did not record whether a closed one was merged.
_PULLS = f"""
INSERT INTO pulls (repository_id, number, repository, title, author, state, url, updated_at, words)
SELECT repository_id, number, '', '', '',
    CASE WHEN EXISTS (SELECT 1 FROM open_pulls it WHERE {_SAME_PULL}) THEN 'open'
        WHEN EXISTS (SELECT 1 FROM closed_pulls it WHERE {_SAME_PULL}) THEN 'closed' ELSE '' END,
    '', CAST(max(at) AS BIGINT), ''
FROM audit WHERE number > 0 AND kind != 'erasure' GROUP BY repository_id, number
"""
_NAMES = """
INSERT INTO repository_names (repository_id, name, seen_at)
SELECT repository_id, repository, max(at) FROM audit
WHERE number > 0 AND kind != 'erasure' GROUP BY repository_id, repository
"""
# Validation's decisions have the title that was judged.
_LAST_JUDGED = """
SELECT repository_id, number, details FROM audit WHERE id IN (
    SELECT max(id) FROM audit WHERE kind = 'decision' AND details LIKE '%"policy_sources"%'
    GROUP BY repository_id, number)
"""
_SET_TITLE = (
    "UPDATE pulls SET title = :title, words = :words WHERE repository_id = :of AND number = :pull"
)


def upgrade() -> None:
    texts = ("repository", "title", "author", "state", "url")
    op.create_table(
        "pulls",
        Column("repository_id", BigInteger, primary_key=True),
        Column("number", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in texts),
        Column("updated_at", BigInteger, nullable=False),
        Column("words", Text, nullable=False),
    )
    op.create_table(
        "repository_names",
        Column("repository_id", BigInteger, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("seen_at", Double, nullable=False),
    )
    op.execute(_PULLS)
    op.execute(_NAMES)
    _recover_titles()
    searched = ("number", "state", "words")
    op.create_index("pulls_recent", "pulls", ["updated_at", "repository_id", *searched])
    op.create_index("pulls_repository", "pulls", ["repository_id", "updated_at", *searched])
    op.create_index("pulls_number", "pulls", ["number"])


def _recover_titles() -> None:
    connection, rows = op.get_bind(), []
    for repository_id, number, details in connection.execute(text(_LAST_JUDGED)):
        title = printable(json.loads(details).get("title", ""))
        rows.append({"of": repository_id, "pull": number, "title": title, "words": folded(title)})
    if rows:
        connection.execute(text(_SET_TITLE), rows)
