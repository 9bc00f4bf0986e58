"""Each job starts with an empty store, and knows only what the signed markers say."""

import pytest

from controller.domain.check import read_marker, write_marker
from controller.domain.lessons import LESSONS_FILE
from controller.steps.review.report import ReviewMarker
from tests.harness.scripts import (
    FAULT,
    GOOD_BODY,
    INJECTABLE,
    MENDED,
    finding,
    naming_lesson,
    proposing,
    reporting,
    skill_of,
    verifying,
    vulnerability,
)
from tests.standins.models import Call

from .conftest import CHECK, REVIEWING

FIX = f"{FAULT} if prices else 0"


def activity(github, models):
    return len(github.writes), len(models.requests)


def test_a_second_run_writes_nothing_and_a_forged_marker_changes_nothing(
    runner, github, models, pr
):
    event = runner.event()
    first = runner.run(event, **REVIEWING)
    assert (first.outputs["review"], float(first.outputs["cost-usd"]) > 0) == ("failure", True)

    # Another workflow, as the same bot, claims a clean review and copies our signature.
    text, _, signature = pr.check(CHECK).text.rpartition("\n")
    [report] = read_marker(text, ReviewMarker).pulls
    clean = ReviewMarker(pulls=(report.changed(record=report.record.changed(findings=())),))
    forged = f"{write_marker(clean)}\n{signature}"
    pr.repo.foreign_check(pr.head_sha, CHECK, app_id=github.app_id, text=forged)

    before = activity(github, models)
    second = runner.run(event, **REVIEWING)
    assert (second.status, second.outputs) == (1, first.outputs | {"cost-usd": "0.000000"})
    assert activity(github, models) == before


def test_two_jobs_review_with_their_own_skills(runner, repo, models):
    repo.commit({".github/pullwarden.yaml": "review: {skills: [docs]}\n"})
    pr = repo.open_pull("feat: add a mean", GOOD_BODY, {"cart.py": MENDED})
    models.script = reporting(finding(quote=FIX))
    pr.comment("@pullwarden review")
    event = runner.event()
    for skill in ("correctness", "security-review"):
        runner.run(event, skill=skill, check_name=f"review/{skill}")
    runs = {run.name: run.conclusion for run in repo.check_runs(pr.head_sha)}
    assert runs == {"review/correctness": "neutral", "review/security-review": "success"}
    skills = [skill_of(turn) for turn in models.requests if turn.number == 1]
    assert skills == ["correctness", "security-review"]


def test_a_force_push_gets_a_follow_up(runner, pr, models):
    runner.run(**REVIEWING)
    models.script = verifying(FIX)
    pr.push({"cart.py": MENDED}, amend=True)
    job = runner.run(**REVIEWING)
    assert (job.status, "**Fixed.**" in job.summary, len(pr.reviews)) == (0, True, 1)


def test_a_job_does_not_wait_out_rapid_pushes(runner, pr, models):
    script = models.script

    def pushing(turn):
        if turn.number == 1 and skill_of(turn) == "correctness" and len(pr.commits) < 4:
            pr.push({"notes.txt": f"Note {len(pr.commits)}.\n"})
        return script(turn)

    models.script = pushing
    runner.run(**REVIEWING)
    assert pr.check("pullwarden/review").title == "1 open finding (1 major)"
    assert (len(pr.commits), [it.commit_id for it in pr.reviews]) == (4, [pr.head_sha])


def test_re_running_the_job_finishes_a_review_that_fell_short(runner, pr, models):
    event = runner.event()
    poor = REVIEWING | {"policy": f"{REVIEWING['policy']}\nbudget: {{perAttemptUsd: 0}}"}
    assert "Re-run the job" in runner.run(event, **poor).summary
    runner.run(event, env={"GITHUB_RUN_ATTEMPT": 2}, **REVIEWING)
    assert len(pr.reviews) == 1


def test_a_held_review_is_disclosed_nowhere_and_bought_once(runner, github, repo, models):
    def script(turn):
        return Call("final_result") if turn.results else [vulnerability()]

    models.script = script
    pr = repo.open_pull("feat: find users", GOOD_BODY, {"users.py": INJECTABLE})
    event = runner.event()
    job = runner.run(event, env={"LOG_LEVEL": "debug"}, **REVIEWING)
    assert (job.status, job.outputs["verdict"], pr.reviews) == (1, "held", [])
    assert "pullwarden review --base origin/main" in pr.check(CHECK).summary
    assert [it for it in ("SQL", "users.py", "critical", "security") if it in str(job)] == []

    before = activity(github, models)
    assert runner.run(event, **REVIEWING).outputs["verdict"] == "held"
    assert activity(github, models) == before


@pytest.mark.parametrize(("bot", "commits"), [("github-actions", 1), ("pullwarden", 2)])
def test_apply_needs_an_apps_token(runner, github, models, pr, bot, commits):
    github.slug, github.permissions["contents"] = bot, "write"
    runner.token = github.installation_token()
    models.script = reporting(finding(suggestion=FIX))
    options = REVIEWING | {"policy": "review: {trigger: automatic, allowApply: true}"}
    runner.run(**options)
    pr.comment("@pullwarden apply")
    job = runner.run(**options)
    assert (len(pr.commits), "only an App's pushes" in job.summary) == (commits, commits == 1)
    assert (job.outputs["verdict"], "Committed 1" in job.summary) == ("pass", commits == 2)


def test_a_later_job_undoes_a_repair_and_none_repeats_it(runner, repo, models):
    models.script = proposing()
    pr = repo.open_pull("stuff", "Fixes #9", labels=["pullwarden/autofix"])
    assert runner.run(autofix="true").outputs["verdict"] == "pass"
    pr.push({"b.txt": "more\n"})
    pr.comment("@pullwarden undo")
    assert runner.run(autofix="true").outputs["verdict"] == "fail"
    pr.push({"c.txt": "yet more\n"})
    runner.run(autofix="true")
    assert (pr.title, pr.body) == ("stuff", "Fixes #9")


def test_a_finding_that_a_lesson_left_out_is_still_listed_by_the_next_job(runner, repo, pr, models):
    opened = runner.event()
    repo.commit({LESSONS_FILE: "## cart.py\n- A cart is never empty.\n"})
    models.script = naming_lesson("A cart", finding())
    first = runner.run(opened, **REVIEWING)
    models.script = reporting()
    pr.push({"notes.txt": "More.\n"})
    for job in (first, runner.run(**REVIEWING)):
        assert (job.status, "Lesson: A cart is never empty." in job.summary) == (0, True)
