"""Replies of GitHub's that are easy to misread."""

import pytest

from controller.domain.errors import RateLimited, Transient
from controller.github import app
from controller.github.credentials import TokenCredentials
from tests.harness.scripts import BASE, FAULTY, GOOD_BODY, finding, reporting


@pytest.fixture
def reviewed(warden, github, models):
    warden.restart(ENABLE_REVIEW=True)
    models.script = reporting(finding())
    repo = github.repo("acme/api", {"cart.py": BASE})
    return repo.open_pull("fix: x", GOOD_BODY, {"cart.py": FAULTY}, labels=["pullwarden/review"])


def test_a_tag_named_like_the_base_branch_does_not_supply_the_policy(warden, github):
    repo = github.repo("acme/api", {".github/pullwarden.yaml": "validation: {types: [feat]}"})
    pr = repo.open_pull("fix: x", GOOD_BODY)
    repo.git.set_ref("refs/tags/main", repo.git.commit([], {"a": "b"}, "No policy", "alice"))
    warden.settle()
    assert pr.check().conclusion == "failure"


def test_a_base_branch_with_no_files_has_no_tree_to_list(warden, github):
    pr = github.repo("acme/api", {}).open_pull("feat: begin", GOOD_BODY)
    warden.settle()
    assert pr.check().conclusion == "success"


@pytest.mark.parametrize(("graphql_failures", "times"), [(0, 1), (None, 2)], ids=["hash", "name"])
def test_a_passing_404_is_not_taken_for_a_branch_with_no_policy(
    warden, github, graphql_failures, times
):
    github.fail("POST", "/graphql", times=graphql_failures)
    repo = github.repo("acme/api", {".github/pullwarden.yaml": "validation: {types: [feat]}"})
    pr = repo.open_pull("fix: x", GOOD_BODY)
    github.fail("GET", "/git/trees/", 404, times=times)
    warden.settle()
    assert pr.check() is None
    warden.wait(2)
    assert pr.check().conclusion == "failure"


def test_a_transferred_issue_is_not_followed_to_another_repository(warden, github, repo):
    issue = repo.issue("Tokens leak", "Here is how.")
    reviews = warden.clients.github.repository("acme/api").reviews
    assert reviews.issue_text(issue.number) == "#1 Tokens leak\nHere is how."
    issue.transfer(github.repo("acme/security", private=True))
    assert reviews.issue_text(issue.number) is None


def test_a_review_refused_as_too_quick_waits_and_keeps_its_comments(warden, github, reviewed):
    github.fail("POST", "/reviews", 422, message="was submitted too quickly")
    warden.settle()
    assert reviewed.reviews == []
    warden.wait(60)
    assert (len(reviewed.reviews), len(reviewed.threads)) == (1, 1)


def test_the_rights_that_setup_asks_for_suffice_for_a_review(warden, github, reviewed):
    needed = app.needed_rights(autofix=False, review=True)
    github.permissions = {"metadata": "read", **needed.permissions}
    warden.settle()
    assert [reaction.content for reaction in reviewed.reactions] == ["rocket"]
    assert 403 not in {exchange.status for exchange in github.requests}


@pytest.mark.parametrize("error", ["RATE_LIMIT", "RATE_LIMITED", "SERVICE_UNAVAILABLE"])
def test_a_token_does_not_disown_its_writes_when_graphql_fails(warden, github, repo, error):
    credentials = TokenCredentials(warden.clients.github.transport, github.installation_token, None)
    github.fail("POST", "/graphql", 200, message=error)
    with pytest.raises(Transient):
        credentials.writes_as(github.bot)
    assert credentials.writes_as(github.bot)


@pytest.mark.parametrize("error", ["RATE_LIMIT", "RATE_LIMITED"])
def test_a_graphql_rate_limit_is_heard_in_both_spellings(warden, github, repo, error):
    github.fail("POST", "/graphql", 200, message=error)
    with pytest.raises(RateLimited):
        warden.clients.github.session("acme/api").graphql("{ viewer { login } }")


@pytest.mark.parametrize(("status", "error"), [(502, "Bad Gateway"), (200, "RATE_LIMITED")])
def test_validation_goes_on_while_graphql_is_down(warden, github, repo, status, error):
    outage = github.fail("POST", "/graphql", status, message=error, times=None)
    pr, other = (repo.open_pull("fix: x", GOOD_BODY) for _ in range(2))
    warden.settle()
    assert (pr.check().conclusion, other.check().conclusion) == ("success", "success")
    assert sum(it.injected for it in github.requests) == 1
    outage.times = 0
    warden.wait(60)
    warden.sweep()
    assert "What will land" in pr.check().summary


def test_a_graphql_outage_rewrites_no_check(warden, github, clock, repo):
    repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    clock.advance(7_200)
    github.fail("POST", "/graphql", times=None)
    warden.assert_at_rest()


def test_a_token_that_signs_its_checks_knows_them_without_graphql(warden, github, repo):
    app = dict.fromkeys(("GITHUB_APP_ID", "GITHUB_APP_PRIVATE_KEY"))
    warden.restart(**app, GITHUB_TOKEN=github.installation_token(), MARKER_SECRET="s" * 32)
    github.fail("POST", "/graphql", times=None)
    pr = repo.open_pull("stuff", GOOD_BODY)
    warden.settle()
    pr.edit(title="fix: x")
    warden.settle()
    assert [run.conclusion for run in repo.runs] == ["success"]
