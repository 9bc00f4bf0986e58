"""The GraphQL read of a pull request, and REST as the way on without it."""

import pytest

from tests.harness.scripts import GOOD_BODY
from tests.standins.github import graph_points

VALIDATE = "pullwarden/validate"


def queries(github):
    return [it for it in github.requests if it.path == "/graphql"]


def test_both_apis_give_the_same_pull_request_and_check(warden, github):
    repo = github.repo("Acme/API", private=True)
    plain = repo.open_pull("fix: x", "a\r\nb", {"a.txt": "a\n"}, labels=["B", "a"])
    plain.post_review("Hm.", comments=[{"path": "a.txt", "line": 1, "body": "Why?"}])
    plain.push({"b": "c"})
    repo.open_pull("stuff", None, {"c": "d"}, author="bob", draft=True, fork=True)
    repo.open_pull("fix: y", GOOD_BODY, {"d": "e"}, author="renovate[bot]")
    merged = repo.open_pull("fix: z", GOOD_BODY, {"e": "f"})
    warden.settle()
    merged.merge()
    plain.rerun()
    repo.foreign_check(plain.head_sha, VALIDATE, "failure")
    warden.settle()
    client = warden.clients.github.repository("acme/api")
    for pr in repo.pulls:
        read = client.read_pull(pr.number, [VALIDATE, "absent"])
        assert read.pull == client.pulls.read(pr.number)
        assert read.runs == {VALIDATE: client.checks.newest(pr.head_sha, VALIDATE), "absent": None}
        assert read.runs[VALIDATE].id == pr.check().id
    assert {graph_points.points(it.body) for it in queries(github)} == {1}


def test_a_list_that_was_cut_short_is_not_taken_for_all_there_is(warden, github, repo):
    labelled = repo.open_pull("fix: x", GOOD_BODY, labels=[f"l{it}" for it in range(101)])
    busy = repo.open_pull("fix: x", GOOD_BODY, {"a": "b"})
    for number in range(20):
        repo.foreign_check(busy.head_sha, f"earlier {number}", app_id=github.app_id)
    warden.assert_at_rest()
    assert len(repo.check_runs(busy.head_sha, VALIDATE)) == 1
    client = warden.clients.github.repository("acme/api")
    assert len(client.read_pull(labelled.number).pull.labels) == 101


@pytest.mark.parametrize(
    ("status", "message"), [(None, ""), (200, "undefinedField"), (200, "FORBIDDEN"), (429, "")]
)
def test_after_a_failure_rest_is_used_for_a_minute(warden, github, repo, status, message):
    pr = repo.open_pull("stuff", GOOD_BODY)
    warden.settle()
    github.requests.clear()
    github.fail("POST", "/graphql", status, message=message)
    for title, conclusion in (("fix: x", "success"), ("stuff", "failure")):
        pr.edit(title=title)
        assert [outcome.ending for outcome in warden.wait(29)] == ["done"]
        assert pr.check().conclusion == conclusion
    assert (len(queries(github)), len(repo.runs)) == (1, 1)
    github.requests.clear()
    pr.label("triage")
    warden.wait(32)
    assert [it.path for it in github.requests] == ["/graphql"]


def test_running_out_of_points_pauses_nothing(warden, github, repo):
    github.limits.enforce(graphql=1)
    for number in range(4):
        pr = repo.open_pull("fix: x", GOOD_BODY, {"a": str(number)})
        assert [outcome.ending for outcome in warden.wait(600)] == ["done"]
        assert pr.check().conclusion == "success"
    assert len(queries(github)) == 2  # The second was refused, until the quota resets.


def test_a_new_policy_file_is_seen_at_the_next_event(warden, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    repo.commit({".github/pullwarden.yaml": "validation: {types: [feat]}"})
    pr.label("triage")
    warden.settle()
    assert pr.check().conclusion == "failure"
