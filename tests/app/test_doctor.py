import json
import os
import shutil

import pytest

from controller.app.doctor import diagnose
from controller.app.settings import Settings
from controller.domain.errors import InvalidConfiguration
from controller.git import local
from controller.git.command import GitFailed, git
from tests.harness.environment import policy_file


def errors(result):
    checks = json.loads(result.stdout)["checks"]
    return {check["part"]: check["message"] for check in checks if check["level"] == "error"}


def test_a_sound_setup_passes_without_buying_anything(cli, variables, models, repo):
    env = variables(ENABLE_AUTOFIX=True, FALLBACK_MODELS="claude-sonnet-5-5")
    result = cli("doctor", env=env)
    assert result.exit_code == 0, result.stdout
    assert (models.lookups[:2], models.requests) == (["gemini-3.8-flash", "claude-sonnet-5-5"], [])
    assert "! models" not in result.stdout


@pytest.mark.parametrize(
    "model", ["gemini:gemini-3.8-flash", "anthropic:claude-sonnet-5-5", "openai:gpt-4.1"]
)
def test_a_wrong_key_is_an_error_if_used_and_else_a_warning(cli, variables, repo, model):
    key = f"{model.partition(':')[0].upper()}_API_KEY"
    env = variables(ENABLE_AUTOFIX=True, **{key: "a-wrong-key"})
    unused = cli("doctor", env=env)
    [warning] = [line for line in unused.stdout.splitlines() if line.startswith("! models")]
    assert (unused.exit_code, f"check `{key}`" in warning) == (0, True)
    used = cli("doctor", "--format", "json", env=env | {"FALLBACK_MODELS": model})
    assert f"check `{key}`" in errors(used)["models"]
    assert "a-wrong-key" not in unused.output + used.output


@pytest.mark.parametrize(
    "spec",
    [
        "autofix: {model: claude-sonnet-5-5}",
        "review: {model: claude-sonnet-5-5}",
        "review: {skillModels: {tests: none, correctness: claude-sonnet-5-5}}",
    ],
)
def test_the_models_that_policies_name_are_tried(cli, variables, models, repo, tmp_path, spec):
    models.unknown = {"claude-sonnet-5-5"}
    env = variables(
        ENABLE_AUTOFIX=True, ENABLE_REVIEW=True, POLICY_FILE=policy_file(tmp_path, spec)
    )
    found = errors(cli("doctor", "--format", "json", env=env))
    assert "`claude-sonnet-5-5` answered 404" in found["models"]


def test_no_provider_is_asked_when_no_model_is_wanted(cli, variables, models, repo, tmp_path):
    file = policy_file(tmp_path, "review: {model: claude-sonnet-5-5}")
    result = cli("doctor", env=variables(ENABLE_REVIEW=True, AGENT_MODEL="none", POLICY_FILE=file))
    assert (result.exit_code, models.lookups) == (0, [])


def test_each_fault_is_named_with_its_remedy(cli, variables, github, models, tmp_path):
    github.permissions["pull_requests"] = "read"
    models.unknown = {"gemini-3.8-flash"}
    env = variables(ENABLE_AUTOFIX=True, POLICY_FILE="absent", DATABASE_URL=f"sqlite:///{tmp_path}")
    result = cli("doctor", "--format", "json", env=env)
    found = errors(result)
    assert (result.exit_code, set(found)) == (1, {"policy", "store", "github", "models"})
    assert "permission pull_requests: write" in found["github"]
    assert "no such model" in found["models"]


def test_a_wrong_app_id_is_named(cli, variables):
    result = cli("doctor", "--format", "json", env=variables(GITHUB_APP_ID=1))
    assert "check GITHUB_APP_ID" in errors(result)["github"]


def test_it_warns_that_undo_would_go_unheard(cli, variables, github):
    env = variables(ENABLE_AUTOFIX=True)
    github.events = ["pull_request"]
    assert "event issue_comment" in cli("doctor", env=env).stdout
    github.events.append("issue_comment")
    assert "undo" not in cli("doctor", env=env).stdout


def test_it_names_what_replies_and_the_lessons_pull_request_need(cli, variables, github, tmp_path):
    def said(spec, **switches):
        env = variables(AGENT_MODEL="none", POLICY_FILE=policy_file(tmp_path, spec), **switches)
        return cli("doctor", env=env).stdout

    github.permissions.update(pull_requests="read", contents="read")
    assert "for replies to mentions, add: permission pull_requests: write" in said("review: {}")
    assert "replies" not in said("answers: {enabled: false}")
    assert "lessons" not in said("review: {}")
    assert "of lessons, add: permission contents: write" in said("review: {}", ENABLE_REVIEW=True)
    assert "of lessons" not in said("lessons: {propose: list}", ENABLE_REVIEW=True)


def test_in_a_cluster_it_does_not_claim_that_the_defaults_apply(cli, variables):
    said = cli("doctor", env=variables(POLICY_NAMESPACE="ci", KUBECONFIG="absent")).stdout
    assert "the cluster's policies were not examined" in said
    assert ("kubectl -n ci get prp" in said, "defaults apply" in said) == (True, False)


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ("review: {mode: blocking}", "set review.ignore and review.skills,"),
        ("review: {mode: blocking}, repositoryOverrides: [review]", "and review.skills, so"),
        ("review: {mode: blocking}, repositoryOverrides: [review.skills]", "set review.skills,"),
        ("review: {mode: blocking}, repositoryOverrides: [validation]", None),
        ("review: {mode: blocking, enabled: false}", None),
        ("review: {mode: advisory}", None),
    ],
)
def test_it_warns_when_repositories_can_narrow_a_blocking_review(
    cli, variables, repo, tmp_path, spec, named
):
    env = variables(ENABLE_REVIEW=True, AGENT_MODEL="none", POLICY_FILE=policy_file(tmp_path, spec))
    result = cli("doctor", env=env)
    assert (result.exit_code, "! policy" in result.stdout) == (0, bool(named))
    assert not named or named in result.stdout


def test_a_managed_agent_on_vertex_is_refused(cli, variables, repo, tmp_path):
    file = policy_file(tmp_path, "review: {engine: managed, managedAgent: an-agent}")
    env = variables(ENABLE_REVIEW=True, POLICY_FILE=file)
    refused = errors(cli("doctor", "--format", "json", env=env))
    assert "`gemini:gemini-3.8-flash`" in refused["models"]
    assert cli("doctor", env=env | {"AGENT_MODEL": "gemini:gemini-3.8-flash"}).exit_code == 0


@pytest.fixture
def old_git(tmp_path, monkeypatch):
    """Ubuntu 22.04's version, whose `grep` has no `--max-count`."""
    program = tmp_path / "bin" / "git"
    program.parent.mkdir()
    program.write_text(f"""#!/bin/sh
case "$*" in
  *--version) echo "git version 2.34.1" ;;
  *--max-count*) echo "error: unknown option" >&2; exit 129 ;;
  *) exec {shutil.which("git")} "$@" ;;
esac
""")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


def test_an_old_git_is_named(cli, variables, old_git):
    result = cli("doctor", "--format", "json", env=variables(ENABLE_REVIEW=True))
    assert "git 2.38 or later, and this is 2.34" in errors(result)["source"]


def test_an_old_git_is_named_by_the_first_failure(old_git):
    with local.empty_repository() as repository:
        commit = local.commit(repository, None, {"a.txt": local.store(repository, b"a")})
        with pytest.raises(InvalidConfiguration, match=r"git 2\.38 or later, and this is 2\.34"):
            repository.holding(commit, "a")
        with pytest.raises(GitFailed):
            git(repository.path, "cat-file", "-p", "absent")


def test_ci_without_its_optional_rights_is_a_warning(cli, variables, github, repo, tmp_path):
    env = variables(POLICY_FILE=policy_file(tmp_path, "ci: {enabled: true}"))
    result = cli("doctor", env=env)
    assert result.exit_code == 0, result.stdout
    assert "to read logs, add: permission actions: read, event workflow_run" in result.stdout
    github.installations[1].approved = dict(github.permissions)
    github.grant_ci()
    assert "an owner of acme has to approve: permission actions" in cli("doctor", env=env).stdout
    github.installations[1].approved = None
    assert "ci.enabled" not in cli("doctor", env=env).stdout


def test_the_dashboards_faults_are_named_with_their_remedies(github):
    oauth = {
        "github_client_id": github.oauth.client_id,
        "github_client_secret": github.oauth.client_secret,
        "dashboard_url": "https://pw.example",
        "dashboard_operators": "olga",
    }
    faults = [
        (oauth | {"github_client_secret": "a-wrong-one"}, "error", "GITHUB_CLIENT_SECRET"),
        (oauth | {"github_client_id": "4242"}, "error", "no App with this GITHUB_CLIENT_ID"),
        (oauth | {"dashboard_url": "http://pw.example"}, "warning", "not https://"),
        (oauth | {"dashboard_operators": ""}, "warning", "set DASHBOARD_OPERATORS"),
        ({"dashboard_operators": "olga"}, "warning", "no effect"),
        ({"dashboard_url": "https://pw.example"}, "warning", "authors cannot sign in"),
        ({"dashboard_token": "short"}, "warning", "could be guessed"),
        ({"dashboard_port": 8081}, "error", "DASHBOARD_PORT needs"),
    ]
    for given, level, words in faults:
        found = diagnose(Settings.load(github_api_url=github.url, **given), "dashboard")
        [fault] = [it for it in found if it.level != "ok"]
        assert (fault.level, words in fault.message) == (level, True), fault
