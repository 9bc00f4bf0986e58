import pytest

from tests.harness.scripts import FAULTY, GOOD_BODY, GOOD_TITLE, answering, proposing
from tests.reviewer.test_sarif import log, result

from .conftest import CHECK, REVIEWING


def test_a_repair_is_validated_in_the_same_job(runner, repo, models, tmp_path):
    (tmp_path / ".env").write_text("MAX_FIX_ATTEMPTS=0\n")
    models.script = proposing()
    pr = repo.open_pull("stuff", None, labels=["pullwarden/autofix"])
    job = runner.run(autofix="true")
    assert (job.status, job.outputs["verdict"], pr.title) == (0, "pass", GOOD_TITLE)
    assert pr.check().summary in job.summary
    assert not (tmp_path / "pullwarden.db").exists()


def test_a_read_only_token_gets_the_verdict_in_its_summary(runner, github, repo, models):
    pr = repo.open_pull("Fix:x", GOOD_BODY)
    runner.token = github.credentials.for_installation(
        1, dict.fromkeys(("contents", "checks", "pull_requests"), "read")
    )
    event = runner.event()
    job = runner.run(event, **REVIEWING)
    assert (job.status, job.outputs["verdict"], "fix: x" in job.summary) == (1, "fail", True)
    assert "::warning title=pullwarden::This job's token cannot write checks" in job.log
    named = runner.run(event, check_name="security", **REVIEWING)
    assert (named.status, "`checks: write`" in named.log) == (2, True)
    assert (pr.check(), models.requests, "Traceback" in job.log + named.log) == (None, [], False)


def test_a_fork_without_secrets_is_validated_and_nothing_is_written(runner, github, repo):
    repo.open_pull("fix: x", GOOD_BODY, fork=True, author="stranger")
    job = runner.run(marker_secret="", model="gemini:gemini-3.8-flash", env={"GEMINI_API_KEY": ""})
    assert (job.status, "pull_request_target" in job.summary, github.writes) == (0, True, [])


def test_a_fork_is_reviewed_once_a_maintainer_labels_it(runner, repo, models):
    pr = repo.open_pull("fix: x", GOOD_BODY, {"cart.py": FAULTY}, fork=True, author="stranger")
    runner.run(("pull_request_target", runner.event()[1]), **REVIEWING)
    assert (pr.check(CHECK).conclusion, models.requests) == ("action_required", [])
    pr.label("pullwarden/review")
    runner.run(("pull_request_target", runner.event()[1]), **REVIEWING)
    assert len(pr.reviews) == 1


@pytest.mark.parametrize(("actor", "reviews"), [("alice", 1), ("stranger", 0)])
def test_a_manual_run_is_its_actors_command(runner, pr, actor, reviews):
    event = "workflow_dispatch", {"inputs": {"pr-number": "1"}, "sender": {"login": actor}}
    runner.run(event, pr_number=1, skill="correctness", policy="review: {trigger: command}")
    assert len(pr.reviews) == reviews


def test_a_merge_group_gets_every_required_check(runner, repo, pr, models):
    sha = repo.merge_group(pr)
    event = runner.event()
    jobs = [runner.run(event, **REVIEWING), runner.run(event, check_name="security")]
    assert [job.outputs["verdict"] for job in jobs] == ["pass", "pass"]
    names = [run.name for run in repo.check_runs(sha) if run.conclusion == "success"]
    assert (names, models.requests) == (["pullwarden/validate", CHECK, "security"], [])


def test_a_comment_with_no_command_costs_no_request(runner, github, pr):
    pr.comment("Looks good.")
    job = runner.run(**REVIEWING)
    assert (job.status, job.outputs["verdict"], github.requests) == (0, "skipped", [])


@pytest.mark.parametrize(
    ("name", "subject"),
    [("issue_comment", "issue"), ("pull_request_review_comment", "pull_request")],
)
def test_a_mere_mention_does_the_work_of_the_run_that_it_displaced(
    runner, pr, models, name, subject
):
    models.script = answering(otherwise=models.script)
    pr.comment("Thanks, @PullWarden!")
    payload = runner.event()[1]
    payload[subject] = payload.pop("issue")
    job = runner.run((name, payload), **REVIEWING)
    assert (job.outputs.get("validate"), len(pr.reviews)) == ("success", 1)


def test_a_mention_on_an_issue_costs_no_request(runner, github):
    payload = {
        "action": "created",
        "repository": {"full_name": "acme/api"},
        "sender": {"login": "alice"},
        "issue": {"number": 1},
        "comment": {"body": "@pullwarden review"},
    }
    job = runner.run(("issue_comment", payload), **REVIEWING)
    assert (job.outputs["verdict"], github.requests) == ("skipped", [])


def test_a_passing_fault_is_retried_and_a_daily_cap_is_warned_of(runner, github, pr):
    github.fail("POST", "/check-runs", after_effect=True)
    job = runner.run(policy="budget: {perDayUsd: 3}")
    assert (job.status, len(pr.repo.check_runs(pr.head_sha))) == (0, 1)
    assert "daily cap needs a store" in job.log


def test_a_monthly_cap_is_warned_of(runner, pr):
    assert "monthly or daily cap needs" in runner.run(policy="budget: {perTeamMonthUsd: 3}").log


def test_what_stops_it_is_named(runner, github, pr, tmp_path):
    event = runner.event()
    for options, message in [
        ({"marker_secret": ""}, "set the marker-secret input"),
        ({"pr_number": "one"}, "pr-number"),
        ({"pr_number": 9}, "acme/api#9 does not exist"),
        ({"sandbox_token": runner.token}, "must be a separate"),
        ({"skill": "../x"}, "skill: "),
        ({"check_name": "pullwarden/validate"}, "names a review check"),
        ({"policy": "reveiw: {}"}, "reveiw: unknown field"),
        ({"env": {"POLICY_FILE": tmp_path / "policy.yaml"}}, "is in the workspace"),
        ({"env": {"GITHUB_EVENT_NAME": "workflow_dispatch"}}, "needs the pr-number"),
        ({"env": {"GITHUB_EVENT_PATH": ""}}, "names no event"),
    ]:
        job = runner.run(event, **options)
        assert job.status == 2
        assert message in job.log
    assert github.writes == []


def test_sarif_files_in_the_workspace_are_evidence_and_take_no_comment_away(runner, pr, models):
    text = "An empty cart divides by zero"
    (runner.workspace / "a b.sarif").write_text(log(result(f"{runner.workspace}/cart.py", text)))
    (runner.workspace / "c.sarif").write_text(log(result(text="Second", line=1)))
    event = runner.event()
    missing = runner.run(event, sarif="gone.sarif", **REVIEWING)
    assert (missing.status, "gone.sarif is not a file" in missing.log) == (2, True)
    runner.run(event, sarif="a b.sarif\r\n c.sarif\n", **REVIEWING)
    rows = f"cart.py:6 lint warning: {text}\ncart.py:1 lint warning: Second"
    assert (rows in models.requests[0].prompt, len(pr.review_comments)) == (True, 1)
