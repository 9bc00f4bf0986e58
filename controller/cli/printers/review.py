"""A review and its findings: as text, as JSON, and as SARIF 2.1.0 for scanners and editors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from textwrap import indent
from urllib.parse import quote

from rich.console import Console

from controller.cli.terminal import ReviewFormat, say, say_json, say_markdown
from controller.domain.budget import in_dollars
from controller.domain.finding import Finding, Severity
from controller.domain.markdown import fenced, paragraphs, printable
from controller.domain.proof import Proof
from controller.domain.text import counted
from controller.reviewer import proof_wording, wording
from controller.reviewer.result import Review, Spend
from controller.reviewer.saved import Reuse

_COLOURS = {"critical": "bright_red", "major": "red", "minor": "yellow", "nit": "blue"}
_PUBLIC = {
    *("id", "path", "start_line", "line", "side", "severity", "category", "confidence"),
    *("title", "rationale", "quote", "suggestion", "proof"),
}
_SARIF_LEVELS = {Severity.MINOR: "warning", Severity.NIT: "note"}


@contextmanager
def show_progress() -> Iterator[tuple[Callable[[Review], None], Callable[[str], None]]]:
    """Gives what to call with the review so far, and what to call with a warning."""
    console = Console(stderr=True)
    with console.status("Reviewing") as status:
        yield (
            lambda it: status.update(f"Reviewing: {counted(len(it.findings), 'finding')} so far"),
            lambda warning: console.print(printable(warning), markup=False),
        )


def print_review(
    review: Review, reuse: Reuse | None, output: ReviewFormat, *, is_empty: bool
) -> None:
    if output is not ReviewFormat.TEXT:
        say_json(_as_json(review, reuse) if output is ReviewFormat.JSON else _as_sarif(review))
        return
    if is_empty:
        say_markdown(paragraphs(*review.coverage.gaps, *review.coverage.notes))
        return
    say_markdown(wording.category(review))
    for finding in review.findings:
        print_finding(finding)
    tally = f": {wording.severities(review.findings)}" if review.findings else ""
    if proved := wording.proved(review.findings):
        tally += f"; {proved}"
    whole = "" if review.coverage.complete else " The review is incomplete."
    say(f"{counted(len(review.findings), 'finding')}{tally}.{whole}")
    aside = (f"{heading}.\n\n{rows}" for heading, rows in wording.set_aside(review))
    say_markdown(paragraphs(*aside, wording.coverage(review), _cost(review.spend, reuse)))


def _cost(spend: Spend, reuse: Reuse | None) -> str:
    if reuse is None:
        return wording.spend(spend)
    then = in_dollars(reuse.cost)
    if reuse.resumed:
        now = wording.spend(spend) if spend.usage.input_tokens else "Cost: nothing this time."
        return f"This carried on from a saved, incomplete review, which had cost {then}. {now}"
    return (
        f"This is a saved review, which cost {then} then and nothing this time."
        " Use `--fresh` to review again."
    )


def finding_as_json(finding: Finding) -> dict[str, object]:
    return finding.model_dump(include=_PUBLIC) | {"skills": finding.skills}


def print_finding(finding: Finding) -> None:
    say(f"{finding.place}: {finding.severity}: {finding.title}", _COLOURS[finding.severity])
    fix = "" if finding.suggestion is None else f"Replace it with:\n{fenced(finding.suggestion)}"
    rationale = wording.contained(finding.rationale)
    say_markdown(paragraphs(fenced(finding.quote), rationale, fix, f"*{wording.facts(finding)}*"))
    if finding.proof:
        print_proof(finding.proof)
    say()


def print_proof(proof: Proof) -> None:
    """Not as Markdown, which would wrap the test's lines and spoil it for copying."""
    say(f"  {proof.status.capitalize()}. {proof_wording.seen(proof)}", "cyan")
    if proof.problem:
        say(f"  {' '.join(proof.problem.split())}")
    for heading, text in ((proof.test_path, proof.test), (f"$ {proof.command}", proof.output)):
        if text.strip():
            say(f"  {' '.join(heading.split())}")
            # A bar and not only spaces, which a CI runner strips before it looks for its commands.
            say(indent(printable(text).strip("\n"), "  | ", lambda line: True))


def _as_json(review: Review, reuse: Reuse | None) -> dict[str, object]:
    coverage = review.coverage.model_dump()
    return {
        "findings": list(map(finding_as_json, review.findings)),
        "disproved": list(map(finding_as_json, review.disproved)),
        "unproved": list(map(finding_as_json, review.unproved)),
        "excused": [finding_as_json(it) | {"lesson": it.lesson} for it in review.excused],
        "sandbox_runs": review.sandbox_runs,
        "category": review.category and review.category.model_dump(),
        "complete": review.coverage.complete,
        **{name: coverage[name] for name in ("excluded", "uncovered", "gaps", "notes")},
        "models": review.spend.models,
        "usage": review.spend.usage.model_dump(),
        "cost_usd": review.spend.cost / 1_000_000,
        "saved": reuse and {"cost_usd": reuse.cost / 1_000_000, "resumed": reuse.resumed},
    }


def _as_sarif(review: Review) -> dict[str, object]:
    coverage = review.coverage
    rules = [{"id": category} for category in sorted({it.category for it in review.findings})]
    remarks = (*coverage.gaps, *(f"{it.path}: {it.reason}" for it in coverage.uncovered))
    aside = (f"{heading}.\n{rows}" for heading, rows in wording.set_aside(review))
    invocation = {
        "executionSuccessful": coverage.complete,
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": text}}
            for level, texts in (("error", remarks), ("note", (*coverage.notes, *aside)))
            for text in texts
        ],
    }
    driver = {"name": "pullwarden", "version": version("pullwarden"), "rules": rules}
    results = list(map(_sarif_result, review.findings))
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return {"version": "2.1.0", "runs": [run]}


def _sarif_result(finding: Finding) -> dict[str, object]:
    place = {
        "artifactLocation": {"uri": quote(finding.path)},
        "region": dict(zip(("startLine", "endLine"), finding.head_lines, strict=True)),
    }
    proof, claim = proof_wording.holding(finding), ""
    if proof:
        claim = f"{proof.status.capitalize()} by {proof.test_path}. {proof_wording.seen(proof)}"
    return {
        "ruleId": finding.category,
        "level": _SARIF_LEVELS.get(finding.severity, "error"),
        "message": {"text": paragraphs(finding.title, finding.rationale, claim)},
        "locations": [{"physicalLocation": place}],
        "properties": finding.model_dump(include={"severity", "confidence", "side"})
        | {"skills": finding.skills}
        | ({"proof": finding.proof.model_dump()} if finding.proof else {}),
    }
