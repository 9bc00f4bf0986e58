"""The words of the review check."""

from collections.abc import Iterator
from datetime import UTC, datetime

from controller.domain.check import REVIEW_CHECK, Annotation, Button, Check
from controller.domain.finding import Fate, Finding
from controller.domain.markdown import code, folded, paragraphs, quoted
from controller.domain.review import Wait
from controller.domain.setback import Setback
from controller.domain.text import counted
from controller.domain.work import Wish
from controller.reconcile.review.state import ReviewReport, ReviewState
from controller.review import wording

_REVIEW = Button(Wish.REVIEW, "Review", "Review what has not been reviewed")
_FULL_REVIEW = Button(Wish.FULL_REVIEW, "Review in full", "Review the whole change again")
_ASK = "press **Review** above, or comment `@pullwarden review`"
_WAITS = {
    Wait.DRAFT: ("this is a draft", "The review starts when it is marked ready."),
    Wait.UNLABELLED: ("no review was asked for", "Add the label {label}, " + _ASK + "."),
    Wait.UNASKED: ("no review was asked for", "Someone with write permission can " + _ASK + "."),
    Wait.FORK_MOVED: (
        "this commit needs a maintainer's go-ahead",
        "On a fork, a label covers only the commit that it was put on. Someone with write"
        " permission can add {label} again, " + _ASK + ".",
    ),
    Wait.CAPPED: (
        "its automatic reviews are used up",
        "A pull request gets {allowed}. Someone with write permission can " + _ASK + ".",
    ),
    Wait.SUSPENDED: (
        "reviews are suspended",
        "Whoever runs pullwarden has suspended its policy. The review starts when that is lifted.",
    ),
    Wait.PREDATES: (
        "it was here before the set-up that would review it",
        "Installing pullwarden or changing its policy starts no review. Add the label {label}"
        " afresh, " + _ASK + ".",
    ),
    Wait.NO_POLICY: (
        "this repository's policy cannot be used",
        "The `pullwarden/validate` check says why.",
    ),
}


def render(state: ReviewState) -> Check:
    worst = state.pulls[0]
    title, summary = headline(worst), _body(worst)
    if len(state.pulls) > 1:
        opening = "These pull requests share this commit, so they share this check."
        sections = (f"## #{it.number}: {headline(it)}\n\n{_body(it)}" for it in state.pulls)
        title, summary = f"#{worst.number}: {title}", paragraphs(opening, *sections)
    outside = [it for it in worst.record.open_findings if worst.review and not it.in_diff]
    return Check(
        name=REVIEW_CHECK,
        conclusion=worst.conclusion,
        title=title,
        summary=summary,
        text=f"Mode: {'blocking' if worst.blocking else 'advisory'}.",
        external_id=",".join(str(report.number) for report in state.pulls),
        annotations=() if worst.running else tuple(map(_annotation, outside)),
        buttons=_buttons(worst),
    )


def headline(report: ReviewReport) -> str:
    if report.running:
        return "Reviewing…"
    if report.held:
        return "Awaiting a maintainer"
    if report.review is None:
        return f"Not reviewed: {_WAITS[report.wait][0]}" if report.wait else "Not reviewed yet"
    findings = report.record.open_findings
    tally = f"{counted(len(findings), 'open finding')} ({wording.severities(findings)})"
    if report.review.coverage.complete:
        return tally if findings else "No open findings"
    return f"Not reviewed in full: {tally}" if findings else "Not reviewed in full"


def _body(report: ReviewReport) -> str:
    if report.running:
        return "Findings, if there are any, will arrive as one review."
    if report.held:
        return "This review awaits a maintainer."
    category = wording.category(report.review) if report.review else ""
    return paragraphs(category, *_next_step(report), *_findings(report), *_account(report))


def _next_step(report: ReviewReport) -> Iterator[str]:
    if report.wait and report.review is None:
        allowed = counted(report.max_automatic, "automatic review")
        yield _WAITS[report.wait][1].format(label=code(report.label), allowed=allowed)
    elif report.setback:
        opening = "This commit is not reviewed." if report.review is None else "It was cut short."
        yield f"{opening} {report.setback.reason} {_resumption(report.setback)}"
    elif report.review and report.review.coverage.gaps:
        yield f"To try the unfinished part again, {_ASK}."


def _resumption(setback: Setback) -> str:
    if setback.retry_at is None:
        return "Then re-run this check."
    when = datetime.fromtimestamp(setback.retry_at, UTC)
    return f"The review will retry by itself at {when:%H:%M} UTC on {when:%Y-%m-%d}."


def _findings(report: ReviewReport) -> Iterator[str]:
    if findings := report.record.open_findings:
        yield "### Open findings" if report.review else "### Open from earlier reviews"
        yield "\n".join(wording.bullet(it, in_full=not it.in_diff) for it in findings)
        yield (
            "Push a fix and it is verified. If a finding is wrong, someone with write permission"
            " can reply `@pullwarden dismiss` in its thread, or comment `@pullwarden dismiss ID`."
        )
    if closed := [it for it in report.record.findings if it.fate is not Fate.OPEN]:
        rows = (f"- {code(it.place)} {it.title}\n{_closing(it)}" for it in closed)
        fates = (f"{n} {fate}" for fate in Fate if (n := sum(it.fate is fate for it in closed)))
        yield folded(f"Closed findings: {', '.join(fates)}", "\n".join(rows))


def _closing(finding: Finding) -> str:
    note = quoted(f"**{finding.fate.capitalize()}.** {finding.closing_note}")
    return "\n".join(f"  {line}" for line in note.split("\n"))


def _account(report: ReviewReport) -> Iterator[str]:
    if report.review:
        yield "### Coverage"
        yield wording.coverage(report.review, report.excluded_count, report.uncovered_count)
        yield wording.spend(report.review.spend)


def _annotation(finding: Finding) -> Annotation:
    level = "warning" if finding.severity.blocks else "notice"
    message = f"{finding.severity.capitalize()}, {finding.category}: {finding.rationale}"
    return Annotation(finding.path, finding.start_line, finding.line, level, finding.title, message)


def _buttons(report: ReviewReport) -> tuple[Button, ...]:
    if report.running or report.held or report.wait in (Wait.DRAFT, Wait.NO_POLICY, Wait.SUSPENDED):
        return ()
    if report.review is None:
        return (_REVIEW,)
    return (_REVIEW, _FULL_REVIEW) if report.review.coverage.gaps else (_FULL_REVIEW,)
