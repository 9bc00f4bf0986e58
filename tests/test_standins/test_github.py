import base64
import hashlib
import hmac

import github
import pytest
import requests

from tests.standins.github import GitHub, anchor_error
from tests.standins.github.bare import git

from .conftest import SOURCE, Api

THREADS = """{ repository(owner: "acme", name: "api") { pullRequest(number: 1) {
  reviewThreads(first: 5) { nodes { line isOutdated } } } } }"""


@pytest.mark.parametrize("prefix", ["", "/api/v3"])
def test_pygithub_signs_in_as_the_app_and_pages(tmp_path, prefix):
    with GitHub(tmp_path, api_prefix=prefix) as gh:
        repo = gh.repo("acme/api")
        for title in "abc":
            repo.open_pull(title)
        auth = github.Auth.AppAuth(gh.app_id, gh.private_key).get_installation_auth(1)
        options = {"api_version": "2022-11-28", "per_page": 2, "seconds_between_requests": 0}
        client = github.Github(auth=auth, base_url=gh.url, seconds_between_writes=0, **options)

        assert [pull.title for pull in client.get_repo("acme/api").get_pulls()] == ["c", "b", "a"]
        assert client.requester.graphql_query(THREADS, {})[1]["data"]
        assert gh.writes == []


def test_a_token_is_held_to_its_repositories_permissions_and_lifetime(gh, api, pr):
    gh.repo("other/secret", installation=2)
    run = {"name": "lint", "head_sha": pr.head_sha}

    assert api("GET", "/repos/other/secret").status_code == 404
    assert Api(gh, gh.personal_token("alice"))("POST", "~/check-runs", **run).status_code == 403
    gh.permissions["checks"] = "read"
    assert api("POST", "~/check-runs", **run).status_code == 403
    gh.expire_tokens()
    assert api("GET", "~").status_code == 401


def test_check_runs_count_bytes_and_never_reopen(api, pr):
    run = {"name": "lint", "head_sha": pr.head_sha, "conclusion": "success"}
    oversized = {"title": "Lint", "summary": "é" * 40_000}
    assert api("POST", "~/check-runs", **run, output=oversized).status_code == 422

    run_id = api("POST", "~/check-runs", **run).json()["id"]
    api("PATCH", f"~/check-runs/{run_id}", status="in_progress")
    assert pr.check("lint").status == "completed"


@pytest.mark.parametrize(
    ("anchor", "reason"),
    [
        ({"line": 7}, None),
        ({"line": 13, "start_line": 7}, None),
        ({"line": 10, "side": "LEFT"}, None),
        ({"line": 14}, "must be part of the diff"),
        ({"line": 30, "start_line": 10}, "same hunk"),
        ({"line": 10, "start_line": 10}, "must precede"),
        ({"line": 1, "path": "other.py"}, "could not be resolved"),
    ],
)
def test_one_bad_anchor_refuses_the_whole_review(api, repo, pr, anchor, reason):
    good = {"path": "src/app.py", "line": 10, "body": "Why?"}
    comments = [good, good | anchor]
    reply = api("POST", "~/pulls/1/reviews", event="COMMENT", body="Notes", comments=comments)

    error = anchor_error(repo.path, pr.base_sha, pr.head_sha, comments[1])
    assert reason in error if reason else error is None
    assert reply.json().get("errors") == (reason and [error])
    assert len(pr.threads) == (0 if reason else 2)


def test_threads_follow_their_lines_until_those_change(api, pr):
    comments = [{"path": "src/app.py", "line": line, "body": "Why?"} for line in (10, 30)]
    pr.post_review("Notes", comments=comments)
    pr.push({"src/app.py": "new\n" + SOURCE.replace("line 10\n", "ten\n")})

    pull = api.graphql(THREADS)["data"]["repository"]["pullRequest"]
    expected = [{"line": 11, "isOutdated": False}, {"line": None, "isOutdated": True}]
    assert pull["reviewThreads"]["nodes"] == expected


def test_the_base_sha_lags_until_a_rebase_which_keeps_the_patch(api, repo, pr):
    def changed_lines():
        [file] = api("GET", "~/pulls/1/files").json()
        return [line for line in file["patch"].splitlines() if line[0] in "+-"]

    before = changed_lines()
    tip = repo.commit({"src/app.py": "header\n" + SOURCE})
    assert api("GET", "~/pulls/1").json()["base"]["sha"] != tip

    pr.rebase()
    pr.push({}, amend=True)
    assert api("GET", "~/pulls/1").json()["base"]["sha"] == tip
    assert (changed_lines(), len(pr.commits)) == (before, 1)


def test_git_fetches_a_replaced_commit_by_sha_but_only_with_a_token(gh, repo, pr, tmp_path):
    replaced = pr.head_sha
    pr.push({"new.txt": "new\n"}, amend=True)
    git(tmp_path, "init", "--bare", "clone")
    fetch = ("fetch", "--filter=blob:none", "--depth=2", repo.clone_url, replaced)
    with pytest.raises(RuntimeError, match="could not read Username"):
        git(tmp_path / "clone", *fetch, GIT_TERMINAL_PROMPT="0")

    basic = base64.b64encode(f"x-access-token:{gh.installation_token()}".encode()).decode()
    git(tmp_path / "clone", "-c", f"http.extraHeader=Authorization: Basic {basic}", *fetch)
    assert git(tmp_path / "clone", "cat-file", "-t", replaced) == b"commit\n"
    assert gh.git_requests and not gh.requests


def test_actions_become_signed_webhooks(gh, api, repo):
    pr = repo.open_pull("wip", fork=True)
    api("PATCH", "~/pulls/1", title="fix: it")
    button = {"label": "Fix", "description": "Fix it", "identifier": "fix"}
    run = {"name": "lint", "head_sha": pr.head_sha, "conclusion": "failure", "actions": [button]}
    api("POST", "~/check-runs", **run)
    pr.press("lint", "fix")
    pr.rerun_suite()
    repo.merge_group(pr)
    gh.uninstall(1)

    _, edited, _, _, pressed, *rest = gh.take_deliveries()
    assert edited.payload["changes"] == {"title": {"from": "wip"}}
    assert edited.payload["sender"]["login"] == "pullwarden[bot]"
    assert pressed.payload["check_run"]["pull_requests"] == []
    assert [delivery.event for delivery in rest] == ["check_suite", "merge_group", "installation"]
    digest = hmac.new(gh.webhook_secret.encode(), edited.body, hashlib.sha256).hexdigest()
    assert edited.headers["X-Hub-Signature-256"] == f"sha256={digest}"


def test_faults_strike_before_or_after_the_write(gh, api, pr):
    gh.fail("PATCH", r"/pulls/1$")
    gh.fail("PATCH", r"/pulls/1$", status=None, after_effect=True)

    assert api("PATCH", "~/pulls/1", title="lost").status_code == 502
    with pytest.raises(requests.ConnectionError):
        api("PATCH", "~/pulls/1", title="kept")
    assert (pr.title, pr.edits) == ("kept", [{"title": "kept"}])


def test_an_etag_holds_until_someone_gets_in_first(gh, api, pr):
    cached = {"If-None-Match": api("GET", "~/pulls/1").headers["ETag"]}
    assert api("GET", "~/pulls/1", cached).status_code == 304

    gh.before("GET", r"/pulls/1$", lambda: pr.edit(title="raced"))
    assert api("GET", "~/pulls/1", cached).json()["title"] == "raced"


def test_a_renamed_repository_redirects(gh, api, repo, pr):
    repo.rename("acme/core")

    moved = api("GET", "~/pulls/1")
    assert moved.status_code == 301
    assert api("GET", moved.headers["Location"].removeprefix(gh.url)).json()["number"] == 1
    assert api("PATCH", "~/pulls/1", title="lost").status_code == 307


def test_a_reply_needs_a_threads_first_comment_and_no_pending_review(gh, api, pr):
    def reply(to, body="Because."):
        return api("POST", "~/pulls/1/comments", body=body, in_reply_to=to)

    pr.post_review("A note.", comments=[{"path": "src/app.py", "line": 10, "body": "Why?"}])
    root = pr.review_comments[0].id
    posted = reply(root).json()
    assert (posted["in_reply_to_id"], pr.reviews[-1].body) == (root, "")
    assert "in_reply_to_id" not in api("GET", "~/pulls/1/comments").json()[0]
    refused = [reply(posted["id"]), reply(root, " "), reply(root, "x" * 65_537)]
    pr.post_review("", by=gh.bot, state="PENDING")
    assert {it.status_code for it in (*refused, reply(root))} == {422}
    pr.locked = True
    assert api("POST", "~/issues/1/comments", body="Hello.").status_code == 403
