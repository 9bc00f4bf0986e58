import json

import pytest

from tests.harness.environment import policy_file
from tests.standins.github.routes.routing import ApiCall

BODY = "Explains what changes, and why it has to."
STRICT = "repositories: ['acme/api*'], validation: {types: [feat, fix, deps]}"


@pytest.fixture
def backtest(cli, variables, github, models, tmp_path):
    def run(*arguments, spec=STRICT, **overrides):
        personal = {"GITHUB_APP_ID": None, "GITHUB_APP_PRIVATE_KEY": None}
        env = variables(**personal | {"GITHUB_TOKEN": github.personal_token()} | overrides)
        return cli("backtest", *arguments, "--policy", str(policy_file(tmp_path, spec)), env=env)

    yield run
    assert (github.writes, models.requests, list(tmp_path.glob("*.db"))) == ([], [], [])


def result_of(run):
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)


def numbers(entries):
    return [entry["number"] for entry in entries]


def test_it_tells_what_would_fail_change_and_be_repaired(backtest, repo):
    repo.open_pull("feat: add export", BODY, labels=["pullwarden/review"])
    repo.open_pull("docs: explain [red]export\x1b[2J", BODY).close()
    repo.open_pull("Fix: close the file", BODY)
    repo.open_pull("deps: update the parser", BODY, draft=True)
    prices = '{"gemini-3.8-flash": {"input": 1, "output": 10}}'
    found = result_of(backtest("acme/api", "--format", "json", MODEL_PRICES=prices))
    changes = [numbers(found[name]) for name in ("failing", "newly_failing", "newly_passing")]
    assert (changes, found["repairable_by_rule"]) == ([[3, 2], [2], [4]], 1)
    cost = found["review_cost"]
    assert (cost["triggered"], cost["reviewable"]) == (1, 3)
    assert cost["per_review_usd"] == pytest.approx(2 * 3 * (0.0105 + 0.01), rel=0.01)

    text = backtest("acme/api").stdout
    assert "acme/api#2 docs: explain [red]export" in text and "\x1b" not in text
    assert "`docs` is not an allowed type" in text and "How that is estimated" in text


def test_a_terminal_gets_a_progress_bar_and_the_limit_takes_the_newest(backtest, repo):
    for title in ("older", "newer"):
        repo.open_pull(title, BODY)
    terminal = {"TTY_COMPATIBLE": "1", "TERM": "xterm"}
    result = backtest("acme/api", "--limit", "1", "--format", "json", **terminal)
    assert numbers(result_of(result)["failing"]) == [2]
    assert "Judging pull requests" in result.stderr


def test_the_repositorys_own_file_still_applies(backtest, github):
    own = {".github/pullwarden.yaml": "validation: {types: [docs]}"}
    github.repo("acme/api", own).open_pull("docs: explain export", BODY)
    assert result_of(backtest("acme/api", "--format", "json"))["failing"] == []
    closed = result_of(backtest("acme/api", "--format", "json", spec="repositoryOverrides: []"))
    assert "may be set only by" in closed["newly_failing"][0]["reasons"][0]


@pytest.mark.parametrize(("owner", "as_app"), [("acme", False), ("acme", True), ("alice", False)])
def test_an_owner_covers_what_the_policy_matches(backtest, github, owner, as_app):
    for name in ("api", "api-private", "site"):
        github.repo(f"{owner}/{name}", private="private" in name).open_pull("stuff")
    app = {"GITHUB_APP_ID": github.app_id, "GITHUB_APP_PRIVATE_KEY": github.private_key}
    spec = f"repositories: ['{owner}/api*']"
    found = result_of(backtest(owner, "--format", "json", spec=spec, **app if as_app else {}))
    assert found["repositories"] == [f"{owner}/api", f"{owner}/api-private"]


def test_it_pages_and_keeps_what_it_has_at_a_long_rate_limit(backtest, github, repo, monkeypatch):
    page = ApiCall.page

    def two_to_a_page(call, *arguments):
        call.query["per_page"] = "2"
        return page(call, *arguments)

    monkeypatch.setattr(ApiCall, "page", two_to_a_page)
    head = repo.open_pull("feat: add export", BODY).head_sha
    for _ in range(4):
        repo.open_pull("feat: add export", BODY, head_sha=head)

    def limit_the_third_page():
        if sum(it.path.endswith("/pulls") for it in github.requests) == 2:
            github.fail("GET", "/pulls$", 403, headers={"retry-after": "1800"})

    github.before("GET", "/pulls$", limit_the_third_page, times=3)
    result = backtest("acme/api", "--format", "json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["complete"], found["judged"]) == (2, False, 4)
    assert "--max-wait 1800" in result.stderr


def test_it_sits_out_a_short_limit_and_a_fault(backtest, github, repo, monkeypatch):
    waits = []
    monkeypatch.setattr("controller.github.history.sleep", waits.append)
    repo.open_pull("feat: add export", BODY)
    github.fail("GET", "/pulls$", 429, headers={"retry-after": "30"})
    github.fail("GET", "/files$", 502)
    result = backtest("acme/api", AGENT_MODEL="openai:unheard-of")
    assert (result.exit_code, waits[0]) == (0, 30)
    assert "pause of 30 s" in result.stderr and "MODEL_PRICES" in result.stdout


@pytest.mark.parametrize(
    ("target", "overrides", "message"),
    [
        ("a/b/c", {}, "is not OWNER"),
        ("acme/site", {}, "the policy covers acme/api*"),
        ("acme/api", {}, "does not exist"),
        ("acme/api", {"GITHUB_TOKEN": "wrong"}, "check GITHUB_TOKEN"),
    ],
)
def test_mistakes_are_named(backtest, target, overrides, message):
    result = backtest(target, **overrides)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
