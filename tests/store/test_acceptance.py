from collections import Counter
from contextlib import closing
from types import SimpleNamespace

from alembic import command
from alembic.config import Config
from sqlalchemy import insert

from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.finding import Finding
from controller.domain.hold import Hold
from controller.domain.proof import Proof
from controller.steps.review import history
from controller.steps.review.record import ReviewRecord
from controller.store import schema
from controller.store.database import Database
from controller.store.store import Store
from controller.store.tallies import ACCEPTANCE


def found(name, **fields):
    return Finding(
        id=name, path="a", start_line=1, line=1, severity="major", category="docs", title="t",
        confidence=0.7, quote="", votes={"my skill": 0.7}, commit="", in_diff=True, **fields,
    )  # fmt: skip


PROOF = Proof(status="reproduced", test_path="t", test="t")
HELD = (found("e", state="dismissed"), found("f", state="fixed", proof=PROOF), found("g"))
RECORD = ReviewRecord(
    findings=(found("a", proof=PROOF), found("b", thumbs=(0, 1)), found("c"), found("d")),
    observed=("d",),
    holds=(Hold(id="h", reason="security", created_at=0, patch="", head="", findings=HELD),),
)


def kind(counts, group):
    return {outcome: amount for (it, outcome), amount in counts.items() if it == group}


def test_findings_from_before_the_upgrade_are_counted_as_new_ones_are(database_url, clock):
    pull = {"repository_id": 1, "number": 1}
    named = {"repository": "acme/api", **pull}
    earlier = {"open": 2, "disliked": 1}
    with closing(Database(database_url, clock)) as database:
        store = Store(database, [], 60, clock)
        with database.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "controller.store:migrations")
            command.upgrade(config, "0010")
            payload = RECORD.model_dump_json(exclude_defaults=True)
            connection.execute(
                insert(schema.records), {**pull, "step": "review", "payload": payload}
            )
            blank = dict.fromkeys(("delivery", "policy", "actor", "text", "details"), "")
            entry = named | blank | {"at": clock(), "kind": "finding"}
            connection.execute(insert(schema.audit), entry)
            still_open = named | {"installation": 1, "head_sha": "", "watch": "{}"}
            connection.execute(insert(schema.open_pulls), still_open)
            for group in ("skill my skill", "band 0.7"):
                amounts = {(ACCEPTANCE, f"{group} {it}"): n for it, n in earlier.items()}
                store.tallies.add(connection, 0, amounts)
        database.migrate()

        fleet, held = store.acceptance.of_fleet(), {"held-dismissed": 1, "held-fixed": 1}
        assert kind(fleet, "skill my skill") == {"waiting": 2, "disliked": 1, **held}
        assert kind(fleet, "proof reproduced") == {"waiting": 1, "held-fixed": 1}
        assert store.acceptance.of_repositories([1], None) == fleet
        as_new = history.tallies(ReviewRecord(), RECORD)
        assert store.tallies.by_key(ACCEPTANCE) == Counter({k: n for (_, k), n in as_new.items()})

        clock.advance(7 * SECONDS_PER_DAY)
        changed = history.changed_outcomes(RECORD, RECORD.closing({"a": ""}, "fixed"))
        with database.write() as connection:
            store.acceptance.note(connection, SimpleNamespace(**pull), changed)
        to_a_reader = store.acceptance.of_repositories([1], writable=[])
        assert kind(to_a_reader, "band 0.7") == {"fixed": 1, "open": 1, "disliked": 1}
        clock.advance(84 * SECONDS_PER_DAY)
        assert kind(store.acceptance.of_repositories([1], [1]), "band 0.7") == {"fixed": 1}
