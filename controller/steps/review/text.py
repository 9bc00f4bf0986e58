"""The words of the review check."""

import shlex
from collections.abc import Iterator
from datetime import UTC, datetime

from controller.domain.budget import in_dollars
from controller.domain.check import Annotation, Button, Check
from controller.domain.defuse import defuse
from controller.domain.finding import Finding, FindingState
from controller.domain.hold import AWAITING
from controller.domain.markdown import code, fenced, folded, paragraphs, quoted
from controller.domain.pull_request import PullRequest
from controller.domain.text import counted
from controller.reconcile.apply import APPLY
from controller.reconcile.step import Blocker
from controller.reviewer import proof_wording, wording
from controller.steps.review.quiet import QUIET_SECONDS
from controller.steps.review.record import Wait
from controller.steps.review.report import ReviewReport
from controller.steps.review.requests import APPLY_WITH_TESTS, FULL_REVIEW, REVIEW
from controller.steps.review.skip import Filter, Skip

_REVIEW = Button(REVIEW.name, "Review", "Review what has not been reviewed")
_FULL_REVIEW = Button(FULL_REVIEW.name, "Review in full", "Review the whole change again")
_APPLY = Button(APPLY.name, "Apply suggestions", "Commit the open suggestions")
_APPLY_WITH_TESTS = Button(
    APPLY_WITH_TESTS.name, "Apply with tests", "Commit the suggestions and their tests"
)
_MAX_LIST_BYTES = 40_000  # Tests may fill the list of findings so far. The rest is for coverage.
_ADVISORY = "This check is advisory: it never fails."
_BLOCKING = (
    "This check is blocking: it needs a whole review, and no finding that is major or worse."
)
_OPERATORS = "the operator's policy"
_WAITS = {
    Wait.DRAFT: (
        "this is a draft",
        "A draft waits until it is marked ready. For a review now, someone with write permission"
        " can {ask}.",
    ),
    Wait.UNLABELLED: ("no review was asked for", "Add the label {label}, {ask}."),
    Wait.UNASKED: ("no review was asked for", "Someone with write permission can {ask}."),
    Wait.FORK_MOVED: (
        "this commit needs a maintainer's go-ahead",
        "On a fork, a label covers only the commit that it was put on. Someone with write"
        " permission can add {label} again, {ask}.",
    ),
    Wait.CAPPED: (
        "its automatic reviews are used up",
        "A pull request gets {allowed}. Someone with write permission can {ask}.",
    ),
    Wait.SUSPENDED: (
        "reviews are suspended",
        "Whoever runs pullwarden has suspended its policy. The review starts when that is lifted.",
    ),
    Wait.PAUSED: ("pullwarden is paused", "The work goes on by itself when that is lifted."),
    Wait.SKIPPED: (
        "the policy skips it",
        "For a review all the same, someone with write permission can {ask}.",
    ),
    Wait.PREDATES: (
        "it was here before the set-up that would review it",
        "Installing pullwarden or changing its policy starts no review. Add the label {label}"
        " afresh, {ask}.",
    ),
    Wait.FORGOTTEN: (
        "its review was deleted",
        "Whoever runs pullwarden had it forget this repository, and it buys no review again by"
        " itself. Push a commit, or someone with write permission can {ask}.",
    ),
    Wait.NO_POLICY: (
        "this repository's policy cannot be used",
        "The `pullwarden/validate` check says why.",
    ),
}

_SKIPPED_FOR = {
    Filter.AUTHORS: "the author",
    Filter.LABELS: "the label",
    Filter.TITLES: "the title",
    Filter.BASE_BRANCHES: "the base branch",
    Filter.HEAD_BRANCHES: "the head branch",
}


def render(report: ReviewReport, name: str) -> Check:
    # An annotation can only sit on a line of the head commit.
    on_head = (it for it in report.record.open_findings if report.review and it.side == "RIGHT")
    outside = [
        finding
        for finding in on_head
        if not (finding.shown_by or report.record.has_comment(finding))
    ]
    return Check(
        name=name,
        conclusion=report.conclusion,
        title=_headline(report),
        summary=_body(report),
        text=_BLOCKING if report.blocking else _ADVISORY,
        annotations=() if report.running else tuple(map(_annotation, outside)),
        buttons=tuple(_buttons(report)),
    )


def why_waiting(wait: Wait) -> str:
    return _WAITS[wait][0]


def why_cancelled(pull: PullRequest, sha: str) -> str:
    if sha != pull.head_sha:
        return "A newer commit has replaced this one."
    return "Reviews were switched off." if pull.is_open else "The pull request was closed."


def _headline(report: ReviewReport) -> str:
    if report.awaits_code:
        return "Waiting for the code…"
    if report.running:
        return "Waiting for the pushes to pause…" if report.awaits_quiet else "Reviewing…"
    if report.held:
        return AWAITING
    if report.review is None:
        return f"Not reviewed: {why_waiting(report.wait)}" if report.wait else "Not reviewed yet"
    findings = report.record.open_findings
    tally = f"{counted(len(findings), 'open finding')} ({wording.severities(findings)})"
    if proved := wording.proved(findings):
        tally += f", {proved}"
    coverage = report.review.coverage
    if report.blocking and coverage.unread_scripts:
        return f"A minified script is not reviewed{f'; {tally}' if findings else ''}"
    if coverage.complete and coverage.excluded and not (coverage.files or report.review.since):
        return tally if findings else "Nothing to review: every file is left out"
    if coverage.complete:
        return tally if findings else "No open findings"
    return f"Not reviewed in full: {tally}" if findings else "Not reviewed in full"


def _body(report: ReviewReport) -> str:
    if report.awaits_code:
        return f"{report.awaits_code} The review goes on by itself once the code is fetched."
    if report.awaits_quiet:
        return f"The review starts when there has been no push for {QUIET_SECONDS} seconds."
    if report.running:
        return "Findings, if there are any, will arrive as one review."
    if report.held and report.stateless:
        command = fenced(
            f"pullwarden review --base {shlex.quote(f'origin/{report.base_ref}')}", "sh"
        )
        return paragraphs(
            "This review was held. A maintainer can see it in a checkout of this branch:", command
        )
    if report.held:
        return paragraphs("This review awaits a maintainer.", *_pause(report))
    category = wording.category(report.review) if report.review else ""
    return paragraphs(
        category,
        *_next_step(report),
        *_application(report),
        *_findings(report),
        *_set_aside(report),
        *_account(report),
    )


def _next_step(report: ReviewReport) -> Iterator[str]:
    if report.skipped_by:
        yield _why_skipped(report.skipped_by, report.blocking)
    if report.pause:
        yield from _pause(report)
    elif report.wait and report.review is None:
        allowed = counted(report.max_automatic, "automatic review")
        yield _WAITS[report.wait][1].format(
            label=code(report.label), allowed=allowed, ask=_ask(report)
        )
    elif report.blocker:
        opening = "This commit is not reviewed." if report.review is None else "It was cut short."
        yield f"{opening} {report.blocker.message} {_resumption(report.blocker, report.stateless)}"
    elif report.review and report.blocking and not report.review.coverage.verified:
        yield f"A blocking check cannot rest on this review. To have another, {_ask(report)}."
    elif report.review and report.review.coverage.gaps:
        yield f"To try the unfinished part again, {_ask(report)}."
    elif report.review is None:
        yield "This commit is not reviewed."
    if report.review and report.blocking and (scripts := report.review.coverage.unread_scripts):
        yield (
            f"Code could hide in {', '.join(map(code, scripts))}, so this check cannot pass. Commit"
            " readable source instead. If a file is trusted, a maintainer can mark it"
            " `linguist-generated` in the base branch's `.gitattributes`, or add it to"
            f" `review.ignore`; then {_ask(report)}."
        )


def _pause(report: ReviewReport) -> Iterator[str]:
    if report.pause:
        yield f"{report.pause.markdown} {_WAITS[Wait.PAUSED][1]}"


def _why_skipped(skip: Skip, is_blocking: bool) -> str:
    rule = f"`review.skip.{skip.filter}` has {code(skip.pattern)}"
    said = f"{rule}, which matches {_SKIPPED_FOR[skip.filter]} {code(skip.matched)}."
    if not is_blocking:
        return said
    if skip.filter is Filter.AUTHORS:
        why = "Every commit is" if skip.passes else "Not every commit is"
        why += " signed as that author's"
    elif skip.filter is Filter.LABELS:
        who = code(skip.labelled_by) if skip.labelled_by else "someone unknown"
        why = f"It was applied by {who}, who may{'' if skip.passes else ' not'} override this check"
    else:
        why = "An author can choose that"
    outcome = "no review is needed" if skip.passes else "the review is only postponed"
    return f"{said} {why}, so {outcome}."


def _ask(report: ReviewReport) -> str:
    button = "" if report.stateless else "press **Review** above, or "
    return f"{button}comment `@pullwarden review`"


def _resumption(blocker: Blocker, stateless: bool) -> str:
    if stateless:
        return "Re-run the job to try again."
    if blocker.retry_at is None:
        return "Then re-run this check."
    when = datetime.fromtimestamp(blocker.retry_at, UTC)
    return f"The review will retry by itself at {when:%H:%M} UTC on {when:%Y-%m-%d}."


def _application(report: ReviewReport) -> Iterator[str]:
    asked = report.record.application
    if asked and asked.outcome and report.head in (asked.head, *asked.shown_on):
        yield asked.outcome
        places = {finding.id: finding.place for finding in report.record.findings}
        rows = [f"- Added the test {code(path)}." for path in asked.tests]
        for what, reasons in (("", asked.left_out), ("the test of ", asked.tests_left_out)):
            rows += (
                f"- Left out {what}{code(places.get(it, it))}: {defuse(why)}."
                for it, why in reasons.items()
            )
        yield "\n".join(rows)


def _findings(report: ReviewReport) -> Iterator[str]:
    if findings := report.record.open_findings:
        yield "### Open findings" if report.review else "### Open from earlier reviews"
        uncommented = [it for it in findings if not report.record.has_comment(it)]
        yield wording.bullets(findings, uncommented, _MAX_LIST_BYTES)
        advice = (
            "Push a fix, and the next review closes its finding. If a finding is wrong, someone"
            " with write permission can reply `@pullwarden dismiss: reason` in its thread, or"
            " comment `@pullwarden dismiss ID: reason`."
        )
        if report.may_apply:
            advice += " They can commit the suggestions with `@pullwarden apply`."
        if report.may_add_tests:
            advice += " `@pullwarden apply with tests` adds the tests that those make pass."
        yield advice
    if closed := [it for it in report.record.findings if it.state is not FindingState.OPEN]:
        rows = (f"- {wording.heading(it)}\n{_closing(it)}" for it in closed)
        states = (
            f"{n} {state}"
            for state in FindingState
            if (n := sum(it.state is state for it in closed))
        )
        yield folded(f"Closed findings: {', '.join(states)}", "\n".join(rows))


def _set_aside(report: ReviewReport) -> Iterator[str]:
    if report.review:
        yield from (folded(*it) for it in wording.set_aside(report.review))


def _closing(finding: Finding) -> str:
    note = quoted(f"**{finding.state.capitalize()}.** {finding.closing_note}")
    return "\n".join(f"  {line}" for line in note.split("\n"))


def _account(report: ReviewReport) -> Iterator[str]:
    if report.review:
        yield "### Coverage"
        yield wording.coverage(report.review, report.excluded_count, report.uncovered_count)
        if report.ignored_by is not None:
            own = f"this repository's own {code(report.ignored_by)}"
            yield f"`review.ignore` is set in {own if report.ignored_by else _OPERATORS}."
        spend = report.review.spend
        is_more = report.spent > spend.cost and in_dollars(report.spent) != in_dollars(spend.cost)
        total = f" In all, this pull request has cost {in_dollars(report.spent)}."
        yield wording.spend(spend) + total * is_more


def _annotation(finding: Finding) -> Annotation:
    level = "warning" if finding.severity.blocks else "notice"
    message = f"{finding.severity.capitalize()}, {finding.category}: {finding.rationale}"
    if proof := proof_wording.holding(finding):
        message += f"\n\nIt was {proof.status} by a test. The check's summary says more."
    return Annotation(finding.path, finding.start_line, finding.line, level, finding.title, message)


def _buttons(report: ReviewReport) -> Iterator[Button]:
    is_asking_futile = report.wait in (Wait.NO_POLICY, Wait.SUSPENDED)
    if report.running or report.held or report.stateless or is_asking_futile:
        return
    if report.review is None:
        yield _REVIEW
        return
    if report.may_apply:
        yield _APPLY
    if report.review.coverage.gaps:
        yield _REVIEW
    elif report.may_add_tests:  # GitHub takes three buttons.
        yield _APPLY_WITH_TESTS
    yield _FULL_REVIEW
