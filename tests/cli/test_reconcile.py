import json
from contextlib import ExitStack

import pytest

from controller.git.folders import locked
from controller.store.queue import Queue
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing, reporting


@pytest.mark.parametrize("name", ["Acme/API#1", "https://github.com/acme/api/pull/1/files#diff-1"])
def test_one_pass_repairs_and_reports(cli, variables, repo, models, name):
    models.script = proposing()
    pr = repo.open_pull("stuff", None, labels=["pullwarden/autofix"])
    result = cli("reconcile", name, "--format", "json", env=variables(ENABLE_AUTOFIX=True))
    assert (result.exit_code, pr.title, pr.check().conclusion) == (0, GOOD_TITLE, "success")
    assert json.loads(result.stdout)["checks"][0]["summary"] == pr.check().summary


def test_a_dry_run_needs_only_a_personal_token_and_changes_nothing(
    cli, variables, github, repo, models, tmp_path
):
    repo.open_pull("Fix:x", None, labels=["pullwarden/autofix"])
    token = {"GITHUB_APP_ID": None, "GITHUB_APP_PRIVATE_KEY": None}
    env = variables(**token, GITHUB_TOKEN=github.personal_token(), ENABLE_AUTOFIX=True)
    result = cli("reconcile", "acme/api#1", "--dry-run", env=env)
    assert (result.exit_code, "fix: x" in result.stdout) == (1, True)
    assert (github.writes, models.requests, list(tmp_path.glob("*.db"))) == ([], [], [])
    refused = cli("reconcile", "acme/api#1", env=env)
    assert (refused.exit_code, "personal token" in refused.stderr) == (2, True)


def test_an_installation_token_finds_its_own_check_again(cli, variables, github, repo):
    repo.open_pull("fix: x", GOOD_BODY)
    token = github.installation_token()
    env = variables(GITHUB_APP_ID=None, GITHUB_APP_PRIVATE_KEY=None, GITHUB_TOKEN=token)
    assert [cli("reconcile", "acme/api#1", env=env).exit_code for _ in range(2)] == [0, 0]
    assert len(github.writes) == 1


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("acme/api", {}, "is not OWNER/REPO#N"),
        ("acme/api#9", {}, "does not exist"),
        ("acme/absent#1", {}, "not installed on acme/absent"),
        ("acme/api#1", {"GITHUB_APP_PRIVATE_KEY": "junk"}, "not the PEM private key"),
        ("acme/api#1", {"GITHUB_APP_ID": None}, "set GITHUB_APP_ID"),
        ("acme/api#1", {"ENABLE_AUTOFIX": True, "GCP_PROJECT_ID": None}, "set GCP_PROJECT_ID"),
        ("acme/api#1", {"DATABASE_URL": "mysql://u:hunter22@h/d"}, "DATABASE_URL should be"),
    ],
)
def test_what_stops_it_is_named(cli, variables, repo, name, overrides, message):
    result = cli("reconcile", name, env=variables(**overrides))
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert "hunter22" not in result.stderr


def test_it_waits_for_a_worker_that_holds_the_key(cli, variables, warden, repo):
    pr = repo.open_pull("bad", GOOD_BODY)
    warden.restart(LEASE_SECONDS=1)
    warden.deliver()
    assert warden.store.queue.claim("validate")
    assert cli("reconcile", "acme/api#1", env=variables()).exit_code == 1
    assert pr.check().conclusion == "failure"


def test_it_outwaits_another_process_that_is_fetching(
    cli, variables, repo, models, tmp_path, monkeypatch
):
    models.script = reporting()
    pr = repo.open_pull(GOOD_TITLE, GOOD_BODY, {"a.txt": "a\n"}, labels=["pullwarden/review"])
    (clones := tmp_path / "shared" / "repositories").mkdir(parents=True)
    hand_back, waits = Queue.hand_back, []
    with ExitStack() as other_process:
        other_process.enter_context(locked(clones / f"{repo.id}.git", "writing"))

        def hand_back_and_let_go(queue, lease, delay):
            hand_back(queue, lease, delay)
            waits.append(pr.check("pullwarden/review").conclusion)
            other_process.close()

        monkeypatch.setattr(Queue, "hand_back", hand_back_and_let_go)
        env = variables(ENABLE_REVIEW=True, CACHE_DIR=clones.parent)
        assert cli("reconcile", "acme/api#1", env=env).exit_code == 0
    assert (waits, pr.check("pullwarden/review").conclusion) == ([None], "success")
