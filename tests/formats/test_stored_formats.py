"""What any release has stored must open, whole, in every later one."""

import base64
import json
import re
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.main

from controller.app.settings import Settings
from controller.app.steps import steps
from controller.cli.app import app
from controller.domain.budget import Month
from controller.domain.check import read_marker
from controller.domain.documents import load_documents
from controller.domain.policy_layers import parse_policies
from controller.steps.autofix.record import AutofixRecord
from controller.steps.review.record import ReviewRecord
from controller.store.audit import story_of
from tests.harness.scripts import GOOD_TITLE

FORMATS = Path(__file__).parent
every_release = pytest.mark.parametrize(
    "release", sorted(FORMATS.glob("v*")), ids=lambda it: it.name
)


def named(file):
    return str(file.relative_to(FORMATS))


def public_names():
    def walk(command, path):
        yield path
        yield from (
            f"{path} {it}" for option in command.params for it in option.opts if it.startswith("--")
        )
        for name, child in getattr(command, "commands", {}).items():
            yield from walk(child, f"{path} {name}")

    return {
        *walk(typer.main.get_command(app), "pullwarden"),
        *map(str.upper, Settings.model_fields),
    }


@every_release
def test_its_database(release, tmp_path, request):
    with closing(sqlite3.connect(tmp_path / "pullwarden.db")) as database:
        database.executescript((release / "database.sql").read_text())
    store = request.getfixturevalue("warden").store
    pull = SimpleNamespace(repository_id=store.audit.repository_id("acme/api"), number=1)
    [edit] = store.records.load(pull, "autofix", AutofixRecord).edits
    [finding] = store.records.load(pull, "review", ReviewRecord).open_findings
    [item] = store.held.listed()
    assert (edit.text, finding.place, item.hold.findings[0].confidence) == (
        GOOD_TITLE,
        "a.txt:1",
        0.65,
    )
    assert store.inventory.all_last_seen(pull.repository_id)[pull.number].head == finding.commit
    assert story_of(store.audit, "acme/api", 1).cost == store.ledger.spent_on(pull) > 0
    both = store.audit.cost(pull.repository_id, 1) + store.audit.cost(pull.repository_id, 2)
    [line] = store.spend.statement("repository", Month(2026, 12)).lines
    assert (line.name, line.requests, line.amount) == ("acme/api", 8, both)
    request.getfixturevalue("clock").advance(1)
    assert [it.kind for it in store.queue.claim("validate").work.intents] == ["full-review"]


@pytest.mark.parametrize("file", sorted(FORMATS.glob("v*/*.sql")), ids=named)
def test_its_records(file):
    kinds = {step.name: step.record for step in steps(None, None)}
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(file.read_text())
        rows = database.execute("SELECT step, payload FROM records").fetchall()
    assert rows
    for step, payload in rows:
        read = kinds[step].model_validate_json(payload)
        assert read.model_dump(mode="json", exclude_unset=True) == json.loads(payload)


@pytest.mark.parametrize("file", sorted(FORMATS.glob("v*/*markers.json")), ids=named)
def test_its_markers(file):
    kinds = {step.check.name: step.check.marker for step in steps(None, None) if step.check}
    texts = json.loads(file.read_text())
    assert len(texts) >= 2
    for check, text in texts.items():
        stored = json.loads(zlib.decompress(base64.b64decode(re.search(r"v1:(\S+)", text)[1])))
        assert read_marker(text, kinds[check]).model_dump(mode="json", exclude_unset=True) == stored


@every_release
def test_its_policy(release):
    content = (release / "policy.yaml").read_bytes()
    [policy], [written] = parse_policies(content, "policy"), load_documents(content, "policy")
    assert policy.model_dump(mode="json", by_alias=True, exclude_unset=True) == written


@every_release
def test_its_commands_flags_and_variables(release):
    assert set((release / "interface.txt").read_text().splitlines()) - public_names() == set()


def test_what_the_second_release_added_to_the_database(tmp_path, request):
    with closing(sqlite3.connect(tmp_path / "pullwarden.db")) as database:
        database.executescript((FORMATS / "v0.2" / "database.sql").read_text())
    store = request.getfixturevalue("warden").store
    assert store.pauses.covering("other/api").by == "dana"
    assert [(number, it.mode) for _, number, it in store.previews.current()] == [
        (1, "warn"),
        (2, "warn"),
    ]


def test_a_decision_that_was_pending_at_the_upgrade_still_is(tmp_path, request):
    asked = {"wish": "decide", "by": "dana", "findings": [], "note": "Test data"}
    with closing(sqlite3.connect(tmp_path / "pullwarden.db")) as database:
        database.executescript((Path(__file__).parent / "v0.2" / "database.sql").read_text())
        database.execute("UPDATE held SET decided = 1")
        intent = "INSERT INTO intents SELECT 'key', 'decision-' || id, ?, 1, 0 FROM held"
        database.execute(intent, [json.dumps(asked)])
        database.commit()
    [item] = request.getfixturevalue("warden").store.held.listed()
    assert item.decision.account.startswith("dana decided to dismiss 1 finding. It is pending")


def test_what_the_third_release_added_to_the_database(tmp_path, request):
    with closing(sqlite3.connect(tmp_path / "pullwarden.db")) as database:
        database.executescript((FORMATS / "v0.3" / "steps.sql").read_text())
    store = request.getfixturevalue("warden").store
    [lesson] = store.lessons.of(store.audit.repository_id("acme/lesson"))
    pull = SimpleNamespace(repository_id=store.audit.repository_id("acme/proof"), number=1)
    [finding] = store.records.load(pull, "review", ReviewRecord).open_findings
    assert (lesson.state, finding.proof.status) == ("proposed", "reproduced")
