import itertools
import threading

import pytest

from controller.domain.check import read_marker
from controller.domain.work import PullKey, Work
from controller.steps.validate.report import ValidateMarker
from tests.harness.scripts import GOOD_BODY

CHECK = "pullwarden/validate"
OWN = ".github/pullwarden.yaml"


def test_a_failing_check_says_what_to_change_and_turns_green_without_a_push(warden, repo):
    pr = repo.open_pull("Fix:login", None)
    warden.settle()
    assert pr.check().conclusion == "failure"
    assert "```text\nfix: login\n```" in pr.check().summary
    assert "at least 20 characters" in pr.check().summary
    assert "No push is needed" in pr.check().summary.split("###")[0]  # It is true of both fields.
    first = read_marker(pr.check().text, ValidateMarker).pulls[0].generation

    pr.edit(title="fix: login", body=GOOD_BODY)
    warden.settle()
    assert [run.conclusion for run in repo.check_runs(pr.head_sha)] == ["success"]
    assert read_marker(pr.check().text, ValidateMarker).pulls[0].generation != first
    warden.assert_at_rest(times=20)


def test_with_warm_caches_a_new_pull_request_costs_two_requests(warden, github):
    repo = github.repo("acme/api", {OWN: "validation: {}", "pull_request_template.md": "Hi"})
    repo.open_pull("fix: first", GOOD_BODY)
    warden.settle()
    before = len(github.requests)
    pr = repo.open_pull("fix: second", GOOD_BODY)
    warden.settle()
    assert (len(github.requests) - before, pr.check().conclusion) == (2, "success")


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_live_title_is_judged_whatever_the_order_of_events(warden, github, repo, order):
    pr = repo.open_pull("bad", GOOD_BODY)
    pr.edit(title="worse")
    pr.edit(title="fix: good")
    deliveries = github.take_deliveries()
    for index in order:
        warden.deliver([deliveries[index]])
        warden.settle()
        assert pr.check().conclusion == "success"


@pytest.mark.parametrize(
    "path",
    [
        ".github/pull_request_template.md",
        "PULL_REQUEST_TEMPLATE.md",
        "docs/Pull_Request_Template.txt",
        ".github/PULL_REQUEST_TEMPLATE/bug.md",
    ],
)
def test_an_untouched_template_is_no_description(warden, github, path):
    template = "Please tell us what this change is for.\n"
    pr = github.repo("acme/api", {path: template}).open_pull("fix: x", template)
    warden.settle()
    assert pr.check().conclusion == "failure"
    pr.edit(body=template + GOOD_BODY)
    warden.settle()
    assert pr.check().conclusion == "success"


def test_a_merge_group_gets_the_verdict_of_its_pull_request(warden, repo, models):
    warden.restart(ENABLE_AUTOFIX=True)
    good, edited = (repo.open_pull("fix: x", GOOD_BODY) for _ in range(2))
    shas = [repo.merge_group(pr) for pr in (good, edited)]
    edited.edit(title="changed in the queue")
    warden.settle()
    assert [repo.check_runs(sha, CHECK)[0].conclusion for sha in shas] == ["success", "failure"]
    assert models.requests == []
    warden.assert_at_rest()


@pytest.mark.parametrize("ask", ["rerun", "rerun_suite"])
def test_a_rerun_on_a_fork_makes_one_new_run(warden, repo, ask):
    pr = repo.open_pull("fix: x", GOOD_BODY, fork=True, author="stranger")
    warden.settle()
    warden.lose_database()
    getattr(pr, ask)()
    warden.assert_at_rest()
    assert [run.conclusion for run in repo.check_runs(pr.head_sha)] == ["success"] * 2


@pytest.mark.parametrize("leave", [lambda pr: pr.close(), lambda pr: pr.push({"b": "c"})])
def test_on_a_shared_commit_the_worst_verdict_wins_until_it_leaves(warden, repo, leave):
    good = repo.open_pull("fix: ok", GOOD_BODY)
    bad = repo.open_pull("bad", GOOD_BODY, head_sha=good.head_sha)
    warden.assert_at_rest()
    assert (good.check().conclusion, good.check().title[:3]) == ("failure", "#2:")
    leave(bad)
    warden.settle()
    assert good.check().conclusion == "success"
    assert "#2" not in good.check().summary


def test_two_workers_on_one_commit_take_turns(warden, github, repo):
    good = repo.open_pull("fix: ok", GOOD_BODY)
    repo.open_pull("bad", GOOD_BODY, head_sha=good.head_sha)
    warden.deliver()
    github.latency = 0.05
    workers = [threading.Thread(target=warden.work) for _ in range(2)]
    for action in ("start", "join"):
        for worker in workers:
            getattr(worker, action)()
    [run] = repo.check_runs(good.head_sha)
    assert (run.conclusion, run.external_id) == ("failure", "2,1")


def test_another_apps_check_of_the_same_name_is_not_believed(warden, repo):
    pr = repo.open_pull("bad", GOOD_BODY)
    warden.settle()
    ours = pr.check()
    pr.push({"a": "b"})
    repo.foreign_check(pr.head_sha, CHECK, title=ours.title, summary=ours.summary, text=ours.text)
    warden.settle()
    assert pr.check().conclusion == "failure"
    assert repo.check_runs(pr.head_sha)[0].conclusion == "success"


def test_each_repository_is_judged_by_its_own_base_branch(warden, github):
    strict = github.repo("acme/strict", {OWN: "validation: {types: [feat]}"})
    plain = github.repo("acme/plain")
    pulls = [
        strict.open_pull("fix: x", GOOD_BODY, files={OWN: "validation: {types: [fix]}"}),
        plain.open_pull("fix: x", GOOD_BODY),
        strict.open_pull("feat: x", GOOD_BODY),
    ]
    warden.settle()
    assert [pr.check().conclusion for pr in pulls] == ["failure", "success", "success"]


def test_a_broken_policy_file_is_reported_and_can_be_mended(warden, github):
    repo = github.repo("acme/api", {OWN: "validation: {typos: [feat]}"})
    bystander = repo.open_pull("fix: x", GOOD_BODY)
    mender = repo.open_pull("fix: policy", GOOD_BODY, files={OWN: ""})
    warden.settle()
    assert [pr.check().conclusion for pr in (bystander, mender)] == ["failure", "success"]
    assert "validation.typos: unknown field" in bystander.check().summary
    repo.commit({OWN: ""})
    bystander.rerun()
    warden.settle()
    assert bystander.check().conclusion == "success"


def test_a_missing_permission_is_named_on_the_check(warden, github, repo):
    del github.permissions["contents"]
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    assert pr.check().conclusion == "failure"
    assert "Contents: read" in pr.check().summary


def test_a_changed_policy_file_validates_again(warden, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    warden.restart(policy="validation: {types: [feat]}")
    warden.store.queue.enqueue([Work(PullKey("acme/api", 1))])
    warden.settle("validate")
    assert pr.check().conclusion == "failure"
