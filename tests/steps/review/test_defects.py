"""What an analyser is sure of is a finding, whatever a model says."""

from functools import partial

import pytest

from controller.reviewer import evidence
from controller.reviewer.analysis.analyse import analyse
from tests.harness.scripts import finding, reporting, verifying
from tests.reviewer.analysis.test_secrets import GOOGLE
from tests.standins.models import Call

from .conftest import CHECK, last_results

LINE = "    return price * rate"
UNDEFINED = {"tax.py": f"def tax(price):\n{LINE}\n"}


def on_the_line(title, rationale, **fields):
    return finding(path="tax.py", line=2, quote=LINE, title=title, rationale=rationale, **fields)


CRASH = partial(on_the_line, "Every call crashes", "Nothing sets `rate`, so it raises an error.")


@pytest.fixture(autouse=True)
def blocking(warden, enabled, models):
    warden.restart("review: {mode: blocking}")
    models.script = reporting()


def test_a_silent_model_loses_no_defect_and_cannot_call_it_fixed(warden, open_pull, models):
    pr = open_pull(UNDEFINED)
    warden.assert_at_rest()
    assert ["Undefined name `rate`" in it.body for it in pr.review_comments] == [True]

    models.script = verifying("LIMIT = 3")
    pr.push({"tax.py": UNDEFINED["tax.py"] + "LIMIT = 3\n"})
    warden.settle()
    assert (pr.check(CHECK).conclusion, len(pr.review_comments)) == ("failure", 1)

    models.script = reporting()
    pr.push({"tax.py": "rate = 2\n" + UNDEFINED["tax.py"]})
    warden.settle()
    assert pr.check(CHECK).conclusion == "success"


def test_a_model_that_gives_up_loses_no_defect(warden, open_pull, models):
    models.script = lambda _: Call("final_result", complete=False)
    pr = open_pull(UNDEFINED)
    warden.settle()
    pr.press(CHECK, "review")
    warden.settle()
    assert ["Undefined name" in it.body for it in pr.review_comments] == [True]


def test_an_engine_that_cannot_run_loses_no_defect(warden, open_pull):
    warden.restart("review: {mode: blocking, engine: managed}")
    pr = open_pull(UNDEFINED)
    warden.settle()
    assert "Undefined name `rate`" in pr.check(CHECK).summary


@pytest.mark.parametrize(
    ("report", "comments"),
    [
        (CRASH(), 1),
        (CRASH(severity="nit", confidence=0.2), 1),
        (on_the_line("Cents are lost", "Floats round badly."), 2),
    ],
)
def test_a_defect_that_the_model_finds_too_is_said_once(
    warden, open_pull, models, report, comments
):
    models.script = reporting(report)
    pr = open_pull(UNDEFINED)
    warden.settle()
    [ours] = [it.body for it in pr.review_comments if "ruff" in it.body]
    assert (ours[:10], ours.count("Undefined name `rate`")) == ("**Major:**", 1)
    assert len(pr.review_comments) == comments


def test_the_second_pass_cannot_refute_a_defect(warden, open_pull, models):
    def script(turn):
        if "try to refute one finding" in turn.prompt:
            return Call("final_result", refuted=True, reason="Fine.", path="tax.py", quote=LINE)
        return reporting(on_the_line("Undefined name `rate`", "It crashes."))(turn)

    warden.restart("review: {refute: true}")
    models.script = script
    pr = open_pull(UNDEFINED)
    warden.settle()
    assert ["found by ruff" in it.body for it in pr.review_comments] == [True]


def test_a_later_push_that_breaks_an_untouched_line_is_caught(warden, open_pull):
    pr = open_pull({"tax.py": "rate = 2\n\n\n" + UNDEFINED["tax.py"]})
    warden.settle()
    pr.push(UNDEFINED)
    warden.settle()
    assert [it.line for it in pr.review_comments] == [2]


def test_a_syntax_error_at_the_end_of_a_file_is_a_finding(warden, open_pull):
    warden.restart("review: {mode: blocking}", AGENT_MODEL="none")
    pr = open_pull({"tax.py": "RATES = [1,\n\n\n"})
    warden.settle()
    assert (pr.check(CHECK).conclusion, len(pr.review_comments)) == ("failure", 1)


def test_an_analyser_that_fails_leaves_a_models_review_incomplete(warden, open_pull, monkeypatch):
    monkeypatch.setattr(evidence, "analyse", partial(analyse, seconds=0.001))
    pr = open_pull({"slow.py": "SLOW = 1\n"})
    warden.settle()
    assert pr.check(CHECK).conclusion == "failure"
    assert "ruff" in pr.check(CHECK).summary


def test_a_model_cannot_call_a_public_key_a_leak(warden, open_pull, models):
    path = "ios/GoogleService-Info.plist"
    leak = {"severity": "major", "category": "security", "title": "Revoke this API key"}
    models.script = reporting(finding(path=path, line=2, quote="[masked]", **leak))
    pr = open_pull({path: f"<key>API_KEY</key>\n<string>{GOOGLE}</string>\n"})
    warden.settle()
    assert (pr.check(CHECK).conclusion, pr.reviews) == ("success", [])
    assert "public by design" in last_results(models)[0][1]
