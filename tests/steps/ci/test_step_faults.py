"""Whose fault the check says a failure is, and on what evidence."""

import pytest

from controller.domain.pull_request import ChangedFile
from controller.steps.ci.change import Change
from controller.steps.ci.fault import whose_fault
from controller.steps.ci.log.excerpt import Excerpt, Infrastructure
from controller.steps.ci.record import BaseResult, ChangedLine, Evidence, JobLink
from tests.harness.red_jobs import CART, failing_test, lint_error, network_error, printing
from tests.standins.github import Job, failed

from .conftest import CHECK


def opening(check):
    return check.summary.split("\n\n")[:3]


def marked(check):
    return [(it["path"], it["start_line"]) for it in check.annotations]


@pytest.mark.parametrize("fork", [False, True])
def test_a_changed_line_is_named_and_annotated(warden, repo, open_pull, models, fork):
    pr = open_pull(fork=fork)
    repo.workflow_run("main", {"lint": "success"})
    repo.workflow_run(pr, {"lint": lint_error(), "test": "success"})
    warden.settle()
    check = pr.check(CHECK)
    what, whose, advice = opening(check)
    assert (check.conclusion, check.title) == ("neutral", "lint failed: probably this PR")
    assert "shop/cart.py:20:11: F821 Undefined name `twenty`" in what
    assert f"/blob/{pr.head_sha}/shop/cart.py?plain=1#L20" in whose
    assert "The same job passes on `main`" in whose
    assert advice.endswith("Fix the error and push. The failing step runs `ruff check`.")
    assert marked(check) == [("shop/cart.py", 20)]
    assert not models.requests
    warden.assert_at_rest()


def test_an_unchanged_line_of_a_changed_file_proves_nothing(repo, pr, checked):
    repo.workflow_run(pr, {"lint": lint_error(line=19)})
    check = checked()
    assert (check.title, marked(check)) == ("lint failed: fault unknown", [])
    assert "names `shop/cart.py`, which this PR changes" in check.summary
    assert "no result on `main`" in check.summary


@pytest.mark.parametrize(
    ("event", "logged", "expected"),
    [("pull_request", 23, [20]), ("pull_request", 20, []), ("push", 20, [20])],
)
def test_lines_of_the_merge_commit_are_traced_to_the_head(
    warden, repo, pr, checked, event, logged, expected
):
    repo.commit({"shop/cart.py": f"a = 1\nb = 2\nc = 3\n{CART}z = 0\n"})
    pr.push({"notes.txt": "x\n"})
    repo.workflow_run(pr, {"lint": lint_error(line=logged)}, event=event)
    assert [line for _, line in marked(checked())] == expected


@pytest.mark.parametrize(
    ("logged", "expected"),
    [
        ("shop/cart.py", "shop/cart.py"),
        ("./shop/../shop/cart.py", "shop/cart.py"),
        ("shop\\cart.py", "shop/cart.py"),
        ("/app/shop/cart.py", "shop/cart.py"),
        ("/app/web/src/main.ts", "web/src/main.ts"),
        ("C:\\build\\shop\\cart.py", "shop/cart.py"),
        ("cart.py", "shop/cart.py"),
        ("main.ts", "main.ts"),
        ("src/main.ts", None),  # Two changed files end so.
        ("old/shop/cart.py", None),
        ("/app/workshop/cart.py", None),
        ("/venv/lib/python3.11/site-packages/shop/cart.py", None),
    ],
)
def test_a_path_in_a_log_is_matched_only_where_it_can_be_that_file(logged, expected):
    paths = ("shop/cart.py", "main.ts", "web/src/main.ts", "api/src/main.ts")
    found = Change([ChangedFile(it, "added", "") for it in paths]).file(logged)
    assert (found and found.path) == expected


def test_the_same_failure_on_the_base_excuses_it_even_after_a_fix_there(warden, repo, pr, checked):
    through_our_line = failing_test(at="shop/cart.py:20")
    repo.workflow_run("main", {"test": through_our_line})
    repo.workflow_run(pr, {"test": through_our_line})
    check = checked()
    assert (check.title, marked(check)) == ("test failed: also on the base branch", [])
    assert "fails in the same way on `main`" in opening(check)[1]
    assert "Wait for a fix on `main`" in opening(check)[2]

    repo.commit({"fix.txt": "x"})
    repo.workflow_run("main", {"test": "success"})
    repo.workflow_run(pr, {"docs": "success"}, workflow="Docs")
    _, whose, advice = opening(checked())
    assert "passes there now" in whose
    assert "Update your branch from `main`" in advice


ERROR = "shop/cart.py:{}:1: E501 Line too long"
NO_EXCUSE = {
    "another error": ({"test": failing_test("test_other")}, "but in another way"),
    "another job": ({"docs": printing("ruff check", ERROR.format(3))}, "no result on `main`"),
    "no log": ({"test": failed(None)}, "could not be compared"),
    "one error fewer": ({"test": printing("ruff check", ERROR.format(3))}, "but in another way"),
}


@pytest.mark.parametrize(("on_base", "said"), NO_EXCUSE.values(), ids=NO_EXCUSE)
def test_a_base_that_fails_otherwise_excuses_nothing(repo, pr, checked, on_base, said):
    repo.workflow_run("main", on_base)
    repo.workflow_run(pr, {"test": printing("ruff check", ERROR.format(3), ERROR.format(20))})
    assert checked().title == "test failed: probably this PR"
    assert said in checked().summary


def test_nor_does_one_that_names_fewer_of_our_files(repo, pr, checked):
    old, ours = "Would reformat: old.py", "Would reformat: shop/cart.py"
    repo.workflow_run("main", {"format": printing("ruff format --check", old)})
    repo.workflow_run(pr, {"format": printing("ruff format --check", old, ours)})
    _, whose, advice = opening(checked())
    assert ("but in another way" in whose, "`shop/cart.py`" in advice) == (True, True)


def test_nor_does_one_where_a_part_of_the_matrix_passes(repo, pr, checked):
    repo.workflow_run("main", {"test (a)": failing_test(), "test (b)": "success"})
    repo.workflow_run(pr, {"test (a)": failing_test(), "test (b)": failing_test()})
    assert checked().title.endswith("fault unknown")
    assert "The job `test (b)` passes on `main`" in checked().summary


def test_a_failure_after_a_pass_is_flaky(repo, pr, checked):
    repo.workflow_run(pr, {"test": "success"}).rerun({"test": failing_test()})
    _, whose, advice = opening(checked())
    assert checked().title == "test failed: flaky"
    assert "passed on attempt 1" in whose
    assert "Re-run the job" in advice


def test_the_network_is_blamed_with_less_hope_each_time(repo, pr, checked):
    run = repo.workflow_run(pr, {"build": network_error()})
    what, _, advice = opening(checked())
    assert checked().title == "build failed: the runner or the network"
    assert "Could not resolve host" in what
    assert "Re-run the job" in advice
    run.rerun({"build": network_error()})
    assert "It has failed 2 times" in checked().summary
    assert "Another re-run may not help" in checked().summary


def test_a_lost_runner_leaves_only_an_annotation(repo, pr, checked):
    said = "The hosted runner lost communication with the server."
    note = {"path": ".github", "start_line": 1, "end_line": 1, "annotation_level": "failure"}
    repo.workflow_run(pr, {"test": failed(None, annotations=[note | {"message": said}])})
    assert checked().title == "test failed: the runner or the network"


def test_a_workflow_that_cannot_start_is_the_fault_of_who_changed_it(warden, repo, open_pull):
    for files, verdict in [({".github/workflows/ci.yml": "on: ["}, "this PR"), (None, "unknown")]:
        pr = open_pull(files)
        repo.workflow_run(pr, conclusion="startup_failure")
        warden.settle()
        assert pr.check(CHECK).title.startswith("CI could not start")
        assert pr.check(CHECK).title.endswith(verdict)


JOB = JobLink(name="test")
SIGNS = {
    "passed": {"passed": JOB},
    "base": {"base": BaseResult(outcome="alike", job=JOB, sha="a")},
    "line": {"lines": (ChangedLine(path="a", line=1, message=""),)},
}


@pytest.mark.parametrize(
    ("signs", "trouble", "expected"),
    [
        ("passed base line", "runner_lost", "flaky"),
        ("base line", "runner_lost", "base"),
        ("line", "runner_lost", "infrastructure"),
        ("line", "out_of_memory", "change"),
        ("", "out_of_memory", "infrastructure"),
        ("", None, "unknown"),
    ],
)
def test_which_evidence_outweighs_which(signs, trouble, expected):
    evidence = Evidence(**{name: it for sign in signs.split() for name, it in SIGNS[sign].items()})
    excerpt = Excerpt(infrastructure=trouble and Infrastructure(reason=trouble, line=""))
    assert whose_fault(excerpt, evidence) == expected


def test_a_matrix_of_forty_is_one_failure(warden, github, repo, pr, checked):
    jobs = {f"test ({n})": failing_test(at=f"/srv/{n}/shop/cart.py:20") for n in range(40)}
    repo.workflow_run(pr, jobs)
    check = checked()
    assert check.title == "test (0) and 39 more jobs failed: probably this PR"
    assert (check.summary.count("What to do"), len(check.annotations)) == (1, 1)
    warden.assert_at_rest()
    assert len(github.log_storage.requests) == 40
    assert len(repo.check_runs(pr.head_sha, CHECK)) == 1


GATES = [
    printing("exit 1"),
    printing('echo "A job failed"\nexit 1', "A job failed"),
    printing('if [[ "failure" != "success" ]]; then\n  exit 1\nfi'),
    printing("re-actors/alls-green@release/v1", "Some of the required jobs failed"),
]


def test_gates_and_cancelled_jobs_are_no_further_failures(repo, pr, checked):
    gates = {f"gate {n}": it for n, it in enumerate(GATES)}
    repo.workflow_run(pr, {"test (a)": failing_test(), "test (b)": Job("cancelled"), **gates})
    assert checked().title == "test (a) failed: fault unknown"
    assert checked().summary.partition("only because another job failed")[2].count("`gate") == 4
    assert "not counted as failing: 1 job." in checked().summary


def test_a_failure_that_has_passed_since_does_not_account_for_a_red_gate(warden, repo, pr, checked):
    run = repo.workflow_run(pr, {"test": failing_test(), "gate": GATES[2]})
    warden.wait(5)
    run.rerun({"test": "success", "gate": GATES[2]})
    assert checked().title == "gate failed: fault unknown"


def test_a_script_with_a_check_of_its_own_or_with_no_other_failure_is_no_gate(repo, pr, checked):
    is_dirty = printing('if [ -n "$(git status --porcelain)" ]; then\n  exit 1\nfi')
    repo.workflow_run(pr, {"test": failing_test(), "clean": is_dirty})
    repo.workflow_run(pr, {"gate": printing("exit 1")}, workflow="Other")
    assert checked().title == "3 failures: 3 fault unknown"


ADVICE = {
    "a test": (failing_test(), "Run that test on your branch and on `main`"),
    "a formatter": (
        printing("set -e\nblack --check .", "error: would reformat shop/cart.py", step="Format"),
        "Look for the cause in `shop/cart.py`, fix it and push. The failing step is `Format`.",
    ),
    "a changed file that passes": (
        printing("pytest", "shop/cart.py ......", "FAILED t.py::test_a - assert 0"),
        "Run that test",
    ),
    "an instruction": (
        printing("./ci", "Please add a changelog entry."),
        "says what the job wants",
    ),
    "no access": (printing("./ci", "gh: Not accessible (HTTP 403)"), "check the job's token"),
    "a gate alone": (GATES[2], "only to check how others ended"),
    "a script's own check": (
        printing('if ! ./deploy; then\n  echo "failure: no success"\n  exit 1\nfi'),
        "Fix that error if it concerns your change",
    ),
}


@pytest.mark.parametrize(("job", "advice"), ADVICE.values(), ids=ADVICE)
def test_an_unknown_fault_still_has_a_next_step(repo, pr, checked, job, advice):
    repo.workflow_run(pr, {"job": job})
    assert advice in opening(checked())[2]


def test_another_systems_annotations_are_evidence_and_are_not_repeated(repo, pr, checked):
    note = {"path": "shop/cart.py", "start_line": 20, "end_line": 20, "annotation_level": "failure"}
    notes = [note | {"message": "twenty is not defined"}]
    repo.foreign_check(pr.head_sha, "circle", "failure", title="Failed", annotations=notes)
    check = checked()
    assert (check.title, check.annotations) == ("circle failed: probably this PR", [])
    assert "twenty is not defined" in opening(check)[0]


def test_a_bare_status_is_like_no_other_and_its_address_is_left_out(repo, pr, checked):
    for sha, name in [(pr.base_sha, "jenkins"), (pr.head_sha, "jenkins"), (pr.head_sha, "drone")]:
        repo.foreign_status(sha, name, "failure", "Build failed", "https://ci.example.com/1")
    assert checked().title == "2 failures: 2 fault unknown"
    assert "could not be compared" in checked().summary
    assert "example.com" not in checked().summary
