from contextlib import closing

import pytest
from sqlalchemy import text

from controller.domain.audit import Entry, Kind
from controller.store.audit import AuditTrail, Origin
from controller.store.database import Database

ORIGIN = Origin(1, "acme/api", 1, "delivery", "policy")


@pytest.fixture
def trail(database):
    trail = AuditTrail(database)
    trail.append(ORIGIN, [Entry(Kind.MODEL_CALL, "Asked \0", transcript="The prompt")])
    return trail


def test_no_statement_changes_a_row(database, trail):
    replace = "REPLACE INTO audit SELECT * FROM audit" if database.is_sqlite else "TRUNCATE audit"
    for statement in ("UPDATE audit SET text = ''", "DELETE FROM audit", replace):
        with pytest.raises(Exception, match="append-only"), database.write() as connection:
            connection.execute(text(statement))
    assert len(trail.story(1, 1)) == 1


def test_the_proof_leaves_nothing_behind_and_can_fail(database, trail):
    assert (trail.tampering_allowed(), trail.story(-1, 0)) == ([], [])
    drop = "audit_no_delete" if database.is_sqlite else "audit_append_only ON audit"
    with database.write() as connection:
        connection.execute(text(f"DROP TRIGGER {drop}"))
    assert "DELETE" in trail.tampering_allowed()


def test_a_transcript_expires_and_its_digest_stays(trail, clock):
    name = trail.story(1, 1)[0].details["transcript"]
    for days, expected in ((29, "The prompt"), (1, None)):
        clock.advance(days * 86_400)
        trail.expire_transcripts(30)
        assert trail.transcript(name) == expected


def test_a_new_sqlite_file_is_private(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/new/p.db")) as database:
        database.migrate()
        assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("new/*")} == {0o600}
