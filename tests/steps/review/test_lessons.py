"""What a lesson on the base branch does to a review, and what it may never do."""

from contextlib import nullcontext

import pytest

from controller.domain.check import MAX_OUTPUT_BYTES, read_marker
from controller.domain.lessons import LESSONS_FILE
from controller.reviewer import collector, evidence
from controller.steps.review.report import ReviewMarker
from controller.store.audit import story_of
from tests.faults.analysers import without_analysers
from tests.harness.scripts import (
    BASE,
    FAULTY,
    INJECTABLE,
    MENDED,
    finding,
    lesson_in,
    naming_lesson,
    reporting,
    skill_of,
    vulnerability,
)
from tests.harness.warden import Crash
from tests.standins.models import Call

from .conftest import CHECK, last_results, reviews_run

LESSON = "A cart is never empty."
LESSONS = f"## `cart.py`\n\n- {LESSON}\n\n## `web/`\n\n- Pages may be slow.\n"
TITLE = "An empty cart divides by zero"


@pytest.fixture(autouse=True)
def blocking(enabled, warden, models, request):
    warden.restart("review: {mode: blocking, contextTokens: 0}")
    models.script = naming_lesson(LESSON, finding())
    with nullcontext() if "analyser" in request.node.name else without_analysers():
        yield


@pytest.fixture
def repo(github):
    return github.repo("acme/api", {"cart.py": BASE, LESSONS_FILE: LESSONS})


def marked(pr):
    [report] = read_marker(pr.check(CHECK).text, ReviewMarker).pulls
    return report.model_dump_json()


def test_a_finding_that_a_lesson_leaves_out_is_listed_and_does_not_block(warden, pr, models):
    warden.assert_at_rest()
    check = pr.check(CHECK)
    assert (check.conclusion, check.title, pr.reviews) == ("success", "No open findings", [])
    assert "1 finding left out because of a lesson" in check.summary
    assert f"- Major `cart.py:6`: {TITLE}\n  - Lesson: {LESSON}" in check.summary
    assert not any("Pages may be slow" in turn.text for turn in models.requests)
    [told] = story_of(warden.store.audit, "acme/api", 1).findings
    assert (told["fate"], told["lesson"]) == ("excused", LESSON)


def test_another_folders_lessons_leave_no_trace_in_a_request(warden, open_pull, models):
    warden.restart("review: {}")
    models.script = reporting()
    open_pull({"other.py": "from cart import total\n\nPages = total([])\n"})
    warden.settle()
    assert models.requests
    assert not any("lesson" in str(turn.body).casefold() for turn in models.requests)


def test_a_pull_requests_own_lessons_do_not_count(warden, open_pull, models):
    models.script = naming_lesson("Mine", finding())
    pr = open_pull({"cart.py": FAULTY, LESSONS_FILE: "- Mine.\n\n## Front end\n- Lost.\n"})
    warden.settle()
    check = pr.check(CHECK)
    assert (check.title, len(pr.threads)) == ("1 open finding (1 major)", 1)
    assert all(lesson_in(it, LESSON) and not lesson_in(it, "Mine") for it in models.requests)
    assert "takes effect once it is merged" in check.summary
    assert '"Front end" on line 3: it names no path' in check.summary


def test_a_path_that_matches_no_file_is_named(warden, repo, open_pull):
    repo.commit({LESSONS_FILE: "## `cart.py`, `Cart.py`, `new/`\n- One.\n## *.sql\n- Two.\n"})
    pr = open_pull({"new/a.txt": "Hello.\n", LESSONS_FILE: "## `cart.py`, `nwe/`\n- One.\n"})
    warden.settle()
    summary = pr.check(CHECK).summary
    assert "names paths that match no file: `Cart.py`; `*.sql`." in summary
    assert "Its new version names paths that match no file: `nwe/`." in summary


@pytest.mark.parametrize(
    ("named", "fields", "told"),
    [
        (LESSON, {"lesson": "abc123"}, "No lesson has that id"),
        ("Pages", {}, "not for this file"),
        (LESSON, {"severity": "critical"}, "No lesson excuses a critical"),
    ],
)
def test_the_host_decides(warden, open_pull, models, named, fields, told):
    models.script = naming_lesson(named, finding(**fields))
    pr = open_pull({"cart.py": FAULTY, "web/page.txt": "Hello.\n"})
    warden.settle()
    assert (pr.check(CHECK).conclusion, len(pr.threads)) == ("failure", 1)
    assert told in last_results(models)[0][1]


@pytest.mark.parametrize("names_it", ["correctness", "security-review"])
def test_a_finding_stands_if_one_skill_names_no_lesson(warden, pr, models, names_it):
    def script(turn):
        lesson = LESSON if skill_of(turn) == names_it else "No such lesson"
        return naming_lesson(lesson, finding(), skill=skill_of(turn))(turn)

    models.script = script
    warden.settle()
    assert (len(pr.threads), "because of a lesson" in pr.check(CHECK).summary) == (1, False)


def test_no_lesson_leaves_out_what_an_analyser_reports(warden, open_pull, models):
    quote = "    return totl(prices)"
    report = finding(quote=quote, title="`totl` is not defined", rationale="`totl` is a typo.")
    models.script = naming_lesson(LESSON, report)
    pr = open_pull({"cart.py": f"{BASE}\n\ndef mean(prices):\n{quote}\n"})
    warden.settle()
    assert (len(pr.threads), "because of a lesson" in pr.check(CHECK).summary) == (1, False)


def test_the_second_pass_is_shown_no_lesson(warden, pr, models):
    def script(turn):
        if "# Your skill" in turn.prompt:
            return naming_lesson(LESSON, finding(severity="critical"))(turn)
        return Call("final_result", refuted=False, reason="It holds.")

    warden.restart("review: {refute: true}")
    models.script = script
    warden.settle()
    [challenge] = (turn for turn in models.requests if "# Your skill" not in turn.prompt)
    assert LESSON not in challenge.text


@pytest.mark.parametrize("confidence", [0.3, 0.65])
def test_what_the_gate_would_keep_back_is_only_counted(warden, pr, models, confidence):
    warden.restart("gate: {minConfidence: 0.5, minMeanConfidence: 0.7}")
    models.script = naming_lesson(LESSON, finding(confidence=confidence))
    warden.settle()
    check = pr.check(CHECK)
    assert (check.conclusion, TITLE in check.summary + marked(pr)) == ("success", False)
    assert "1 that the gate would not have published" in check.summary


def test_nothing_is_listed_beside_a_held_vulnerability(warden, open_pull, models):
    warden.restart("gate: {holdPrivateSecurity: true}")
    models.script = naming_lesson(LESSON, finding(), vulnerability())
    pr = open_pull({"cart.py": FAULTY, "users.py": INJECTABLE})
    warden.settle()
    assert pr.check(CHECK).title == "Awaiting a maintainer"
    assert TITLE not in pr.check(CHECK).summary + marked(pr)
    warden.store.held.decide(warden.store.held.listed()[0].hold.id, [], "Known", "maintainer")
    warden.settle()
    assert "1 finding left out" in pr.check(CHECK).summary
    assert TITLE not in pr.check(CHECK).summary + marked(pr)
    assert "excused" in [it["fate"] for it in story_of(warden.store.audit, "acme/api", 1).findings]


def test_a_new_lesson_buys_no_review_until_one_is_asked_for(warden, repo, pr, models):
    def ask():
        pr.comment("@pullwarden review")
        warden.settle()

    models.script = naming_lesson("Means", finding(confidence=0.1))
    warden.settle()
    repo.commit({LESSONS_FILE: f"{LESSONS}- Pages may be large.\n"})
    ask()
    repo.commit({LESSONS_FILE: f"{LESSONS}## *.py\n- Means are rough.\n"})
    models.script = naming_lesson("Means", finding())
    pr.rebase()
    warden.sweep()
    warden.settle()
    assert reviews_run(models) == 1
    ask()
    ask()
    assert (reviews_run(models), "Lesson: Means are rough." in pr.check(CHECK).summary) == (2, True)


def test_it_stays_listed_while_its_code_remains(warden, pr, models):
    warden.settle()
    models.script = reporting()
    warden.lose_database()
    pr.push({"cart.py": f"import math\n{FAULTY}"})
    warden.settle()
    assert f"`cart.py:7`: {TITLE}" in pr.check(CHECK).summary
    pr.push({"cart.py": MENDED})
    warden.settle()
    assert TITLE not in pr.check(CHECK).summary


def test_it_survives_a_crash_and_is_not_bought_again(warden, pr, models, monkeypatch):
    def crash(*_):
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(evidence, "report_defects", crash)
        warden.settle()
    warden.restart()
    warden.wait(61)
    assert (reviews_run(models), f"Lesson: {LESSON}" in pr.check(CHECK).summary) == (1, True)


def test_they_take_no_other_findings_place_and_none_is_lost(warden, repo, open_pull, models):
    count = collector.MAX_FINDINGS + 1
    repo.commit({LESSONS_FILE: f"## `data/`\n- Long {'é' * 2_000}\n"})
    files = {f"data/{n}.txt": f"{n}{' x' * 1_000}\n" for n in range(count)}
    reports = (finding(path=path, line=1, quote=text[:9]) for path, text in files.items())
    models.script = naming_lesson("Long", *reports, finding(severity="nit"))
    pr = open_pull({"cart.py": FAULTY, **files})
    warden.restart("review: {contextTokens: 0}")
    warden.settle()
    check = pr.check(CHECK)
    assert "2 open findings (1 major, 1 nit)" in check.title
    assert check.summary.count("Lesson: Long") == collector.MAX_FINDINGS
    assert len(check.summary.encode()) < MAX_OUTPUT_BYTES / 2
