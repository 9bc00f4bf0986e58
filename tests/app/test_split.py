"""`serve --steps`: processes that share a database, and each work on some of the steps."""

import sqlite3
import threading
from contextlib import closing

import pytest
import requests
from sqlalchemy import text

from controller.store.database import Database
from tests.harness.process import Server, eventually, start
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing

NO_CREDENTIALS = dict.fromkeys(("GCP_PROJECT_ID", "VERTEX_ACCESS_TOKEN", "VERTEX_BASE_URL"))
LABELS = ["pullwarden/autofix"]


def keys_of(server):
    return {it["key"] for it in server.logged("reconciled")}


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_two_processes_share_the_steps(request, tmp_path, variables, github, repo, models, kind):
    shared = {"ENABLE_AUTOFIX": True}
    if kind == "postgresql":
        shared["DATABASE_URL"] = request.getfixturevalue("postgres").new_database(migrated=True)
    models.script = proposing()
    with (
        Server(tmp_path, variables(**shared, STEPS="review"), "--steps", " AutoFix ,ci") as fixer,
        Server(tmp_path, variables(**shared, **NO_CREDENTIALS, STEPS="validate")) as validator,
    ):
        validator.await_first_sweep()
        pr = repo.open_pull("stuff", GOOD_BODY, labels=LABELS)
        fixer.relay(github, until=lambda: pr.check() and pr.check().conclusion == "success")
        eventually(lambda: keys_of(fixer))
        for server in (fixer, validator):
            assert requests.get(f"{server.url}/readyz").ok
            assert 'queue_depth{step="review"}' in requests.get(f"{server.admin_url}/metrics").text
    assert pr.title == GOOD_TITLE
    assert keys_of(fixer) == {"acme/api#1/autofix"}
    assert keys_of(validator) == {"sweep:", "sweep:1", "acme/api#1"}


def test_validation_alone_needs_no_model_cache_or_sandbox(
    monkeypatch, tmp_path, variables, github, repo
):
    monkeypatch.setattr("tests.harness.process.start", start)  # A fork has the SDKs already.
    switches = {"ENABLE_AUTOFIX": True, "ENABLE_REVIEW": True, "SANDBOX": "kubernetes"}
    env = variables(**switches, **NO_CREDENTIALS, PYTHONPROFILEIMPORTTIME=1)
    with Server(tmp_path, env, "--steps", "validate") as server:
        pr = repo.open_pull("stuff", GOOD_BODY, labels=[*LABELS, "pullwarden/review"])

        def has_queued_both():
            metrics = requests.get(f"{server.admin_url}/metrics").text
            return all(f'depth{{step="{it}"}} 1.0' in metrics for it in ("autofix", "review"))

        server.relay(github, until=has_queued_both)
    assert "Autofix is working on this." in pr.check().summary
    imported = {line.rpartition("|")[2].strip() for line in server.lines}
    assert "sqlalchemy" in imported
    assert not imported & {"pydantic_ai", "google.genai", "anthropic", "openai", "genai_prices"}
    assert not (tmp_path / "cache").exists()


def test_a_new_sqlite_file_that_another_process_is_setting_up_is_waited_for(tmp_path):
    other = sqlite3.connect(tmp_path / "new.db", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, other.close).start()
    with closing(Database(f"sqlite:///{tmp_path / 'new.db'}")) as database:
        assert database.scalar(text("PRAGMA journal_mode")) == "wal"


def test_doctor_asks_nothing_of_models_where_only_validation_runs(cli, variables, models, repo):
    env = variables(ENABLE_REVIEW=True, STEPS="Validate", **NO_CREDENTIALS)
    assert (cli("doctor", env=env).exit_code, models.lookups) == (0, [])


def test_an_unknown_step_is_refused_with_the_real_ones(cli, variables):
    result = cli("serve", "--steps", "validate,reveiw", env=variables())
    assert result.exit_code == 2
    assert "there is no step 'reveiw'" in result.stderr
    assert "validate, autofix, review, lessons, answer, ci" in result.stderr
