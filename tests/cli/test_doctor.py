import json


def errors(result):
    checks = json.loads(result.stdout)["checks"]
    return {check["part"]: check["message"] for check in checks if check["level"] == "error"}


def test_a_sound_setup_passes_without_buying_anything(cli, variables, models, repo):
    env = variables(ENABLE_AUTOFIX=True, FALLBACK_MODELS="claude-sonnet-5-5")
    result = cli("doctor", env=env)
    assert result.exit_code == 0, result.stdout
    assert (models.lookups, models.requests) == (["gemini-3.8-flash", "claude-sonnet-5-5"], [])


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


def test_in_a_cluster_it_does_not_claim_that_the_defaults_apply(cli, variables):
    said = cli("doctor", env=variables(POLICY_NAMESPACE="ci")).stdout
    assert ("kubectl -n ci get prp" in said, "defaults apply" in said) == (True, False)
