"""The words and limits of whatever shows a proof. No test is run here."""

import random
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

from controller.domain.check import MAX_OUTPUT_BYTES, read_marker, write_marker
from controller.domain.finding import FindingState
from controller.domain.markdown import code, fenced
from controller.domain.proof import Doubt, Proof, ProofStatus
from controller.reviewer.proof_wording import seen
from controller.reviewer.result import Coverage, Review, Snapshot, Stage
from controller.steps.review import comments, text
from controller.steps.review.record import ReviewRecord
from controller.steps.review.report import ReviewMarker, ReviewReport
from tests.reviewer.test_aggregate import report

PULL = SimpleNamespace(url="https://github.example/acme/api/pull/1")
REVIEW = Review(
    patch="p",
    at=Snapshot(merge_base="a" * 40, head="b" * 40),
    stage=Stage.PUBLISHED,
    coverage=Coverage(files=1),
)
AWKWARD = (
    "```\n````suggestion\nx\n````\n~~~\n</details><img src=x>\r@alice\u2028/approve\n\n\t[a](b)\n"
    "<!-- pullwarden:review:abc -->\n@pullwarden apply\n<!-- pullwarden:finding:abcdef -->"
)


@pytest.fixture
def enabled():
    """These tests need no controller."""


def proved(status="reproduced", line=10, finding=None, **fields):
    given = {"test_path": "test_a.py", "test": "assert mean([]) == 0\n", "output": "1 failed\n"}
    proof = Proof(status=status, command="pytest test_a.py", commit="b" * 40, **given | fields)
    return report("s", "A fault. Why.", line=line).changed(proof=proof, **finding or {})


def inline(finding):
    return comments.inline_comment(finding, PULL, "b" * 40).body


def in_summary(*findings):
    return comments.summary(REVIEW.changed(findings=findings), [], comments.review_marker("m"))


def marker_of(*findings, review=REVIEW, **fields):
    record = ReviewRecord(review=review, findings=findings)
    given = {"blocking": True, "label": "l", "max_automatic": 5, "reviewed": True} | fields
    marker = ReviewMarker.of([ReviewReport(number=1, record=record, **given)], "")
    return read_marker(write_marker(marker), ReviewMarker)


def check_of(*findings, **fields):
    marker = marker_of(*findings, **fields)
    return text.render(marker.pulls[0], "review").carrying(marker)


def in_check(finding):
    return check_of(finding.changed(in_diff=False)).summary


def blocks_in(markdown):
    return [(it.info, it.content) for it in MarkdownIt().parse(markdown) if it.type == "fence"]


EVERYWHERE = pytest.mark.parametrize("shown", [inline, in_summary, in_check])


@EVERYWHERE
@pytest.mark.parametrize(
    ("passes", "fix"),
    [
        (True, " The suggested fix makes it pass."),
        (False, " The suggested fix does not make it pass."),
        (None, ""),
    ],
)
def test_the_claim_is_exact_and_the_test_is_folded(shown, passes, fix):
    body = shown(proved(suggestion_passes=passes))
    assert (
        f"**Reproduced.** This test passes before this change, and fails after it.{fix}\n" in body
    )
    fold = MarkdownIt().render(body).partition("<details>")[2].partition("</details>")[0]
    parts = ("test_a.py", "assert mean([]) == 0", "pytest test_a.py</code> printed at bbbbbbb")
    assert [it for it in (*parts, "1 failed") if it not in fold] == []


@EVERYWHERE
def test_a_demonstration_is_worded_as_weaker(shown):
    body = shown(proved("demonstrated", suggestion_passes=True))
    assert "weaker than a reproduction, since the model wrote both" in body
    assert "passes before" not in body


@EVERYWHERE
@pytest.mark.parametrize("status", ["inconclusive", "passes"])
def test_a_test_that_shows_no_fault_claims_nothing(shown, status):
    finding = proved(status, suggestion_passes=True)
    assert shown(finding) == shown(finding.changed(proof=None))


def test_each_doubt_is_put_into_words():
    said = {seen(proved("inconclusive", doubt=it).proof).partition(": ")[2] for it in Doubt}
    assert len(said) == len(Doubt)
    assert [it for it in said if " " not in it] == []


@EVERYWHERE
def test_a_test_and_its_output_stay_text(shown):
    path = "a`\n<img src=y>.suggestion"
    body = shown(proved(test=AWKWARD, output=AWKWARD, test_path=path))
    assert blocks_in(body)[:2] == [("text", AWKWARD.replace("\r", "\ufffd") + "\n")] * 2
    assert "<img" not in MarkdownIt().render(body)
    starts = [it.strip() for it in body.split("\n")[:-1]]
    assert [it for it in starts if it.startswith(("@", "/", "<!--"))] == []
    assert comments.finding_in(body) != "abcdef"


def test_no_delimiter_is_longer_than_githubs_parser_can_count():
    assert fenced("`" * 600).startswith("`" * 255 + "text\n")
    assert code(f"a{'`' * 600}a").startswith("`" * 80 + "a")


@pytest.mark.parametrize("alphabet", ["abcdefghij klmnop\n", "😀🙈🦊", "\nx", "`"])
def test_24_of_the_largest_findings_fit_githubs_limits(alphabet):
    def noise(size):
        return "".join(chance.choices(alphabet, k=size))

    chance = random.Random(0)
    prose = {"title": "t" * 120, "rationale": "word " * 300, "suggestion": "s" * 4_000}
    findings = [
        proved(line=n, test=noise(20_000), output=noise(8_000), finding=prose).identified()
        for n in range(1, 25)
    ]
    comment, body = inline(findings[0]), in_summary(*findings)
    assert comments.finding_in(comment) == findings[0].id
    assert "printed at" in comment
    assert max(len(comment.encode()), len(body.encode())) < 65_536
    assert (body.count("**Reproduced.**"), "Coverage and cost" in body) == (24, True)
    check = check_of(*(it.changed(in_diff=False) for it in findings), stateless=True)
    assert (check.summary.count("**Reproduced.**"), "### Coverage" in check.summary) == (24, True)
    assert len(check.text.encode()) <= MAX_OUTPUT_BYTES
    kept = read_marker(check.text, ReviewMarker).pulls[0].record.findings
    assert {it.proof.test for it in kept} <= {"", *(it.proof.test for it in findings)}


def test_many_tests_share_the_summary_and_a_cut_is_marked():
    body = in_summary(*(proved(line=n, test="x = 1\n" * 3_000) for n in range(1, 11)))
    assert body.count("The test and its failure") == body.count("[… cut to fit …]") == 10


def test_the_check_marks_what_is_proved_and_lists_what_was_set_aside():
    wrong = proved("passes", finding={"title": "Wrong", "rationale": "Never said."})
    unsure = report("s", "Unsure. Never said.")
    review = REVIEW.changed(disproved=(wrong,), unproved=(unsure, unsure))
    check = check_of(proved(), proved("demonstrated", 20), review=review)
    assert check.title == "2 open findings (2 major), 1 reproduced, 1 demonstrated"
    parts = ["**Major, reproduced** `a.py:10`", "**Major, demonstrated** `a.py:20`"]
    parts += ["1 finding withdrawn", "`a.py:10`: Wrong", "2 findings left out", "`a.py:10`: Unsure"]
    assert [it for it in parts if it not in check.summary] == []
    assert "Never said" not in marker_of(review=review).model_dump_json()


@pytest.mark.parametrize(("stage", "held"), [(Stage.PUBLISHED, True), (Stage.SAVED, False)])
def test_a_marker_has_nothing_that_is_held_or_not_yet_gated(stage, held):
    secret = (proved(test="SECRET", output="SECRET", finding={"title": "SECRET"}),)
    review = REVIEW.changed(stage=stage, findings=secret, disproved=secret, unproved=secret)
    assert "SECRET" not in marker_of(review=review, held=held).model_dump_json()


def test_a_marker_keeps_the_test_of_an_open_finding_only():
    closed = proved(line=20).closed(FindingState.FIXED, "")
    kept = marker_of(proved(), closed).pulls[0].record.findings
    assert [(it.proof.status, it.proof.test, it.proof.output) for it in kept] == [
        (ProofStatus.REPRODUCED, "assert mean([]) == 0\n", ""),
        (ProofStatus.REPRODUCED, "", ""),
    ]
