"""How findings, coverage and cost are put to people, as Markdown for any page or terminal."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence

from controller.domain.budget import in_dollars
from controller.domain.defuse import defuse, defuse_comment
from controller.domain.finding import Finding, Severity
from controller.domain.markdown import code, paragraphs, quoted
from controller.domain.proof import ProofStatus
from controller.domain.text import counted
from controller.reviewer import proof_wording
from controller.reviewer.result import Review, Skipped, Spend

_SKIPPED_LISTED = 100
_LEAST_SHARE = 2_000
_BARE_CODE = re.compile(
    r"\\.|(`++).+?(?<!`)\1(?!`)|https?://[^\s`]+"  # Escapes, code and addresses are passed over.
    r"|(?P<bare>\b__\w+__\b|(?<=\w)\*++(?=\w))",
    re.DOTALL,
)


def category(review: Review) -> str:
    if review.category is None:
        return ""
    return f"Kind of change: **{review.category.name}** ({defuse(review.category.reason)})."


def heading(finding: Finding) -> str:
    return f"{code(finding.place)}: {literal(finding.title)}"


def bullets(findings: Sequence[Finding], in_full: Container[Finding], room: int) -> str:
    """A list. The tests of those that are `in_full` share what the rest leaves of `room` bytes."""
    rows = [_bullet(it, in_full=it in in_full) for it in findings]
    proofs = {n: proof_wording.holding(it) for n, it in enumerate(findings) if it in in_full}
    proved = [(n, proof) for n, proof in proofs.items() if proof]
    room -= sum(len(row.encode()) + 1 for row in rows)
    for done, (n, proof) in enumerate(proved):
        # Where there is too little for all, the weightiest, which come first, get enough.
        share = max(room // (len(proved) - done), min(room, _LEAST_SHARE))
        if exhibit := proof_wording.exhibit(proof, share):
            added = f"\n\n{_nested(exhibit)}\n"
            rows[n] += added
            room -= len(added.encode())
    return "\n".join(rows)


def _bullet(finding: Finding, *, in_full: bool) -> str:
    proof = proof_wording.holding(finding)
    mark = f", {proof.status}" if proof else ""
    head = f"- **{finding.severity.capitalize()}{mark}** {heading(finding)}"
    if not in_full:
        return f"{head} <sub>ID {finding.id}</sub>"
    rationale = quoted(literal(defuse_comment(finding.rationale)))
    claim = proof_wording.claim(proof) if proof else ""
    return f"{head}<br><sub>{facts(finding)}</sub>\n{_nested(paragraphs(rationale, claim))}"


def _nested(markdown: str) -> str:
    return "\n".join(line and f"  {line}" for line in markdown.split("\n"))


def proved(findings: Sequence[Finding]) -> str:
    """Such as "2 reproduced, 1 demonstrated"."""
    counts = Counter(proof.status for it in findings if (proof := proof_wording.holding(it)))
    return ", ".join(f"{counts[it]} {it}" for it in ProofStatus if counts[it])


def set_aside(review: Review) -> Iterator[tuple[str, str]]:
    """A heading and a list, for the findings that were withdrawn and for those left out."""
    kinds = (
        (review.disproved, "withdrawn: the model's own test shows no fault"),
        (review.unproved, "left out: the policy requires a proof, and there is none"),
    )
    for findings, why in kinds:
        if findings:
            rows = (f"- {it.severity.capitalize()} {heading(it)}" for it in findings)
            yield f"{counted(len(findings), 'finding')} {why}", "\n".join(rows)
    if excused := list(_excused(review)):
        count = len(review.listed_as_excused) + len(review.unlisted)
        yield f"{counted(count, 'finding')} left out because of a lesson", "\n".join(excused)


def _excused(review: Review) -> Iterator[str]:
    for it in review.listed_as_excused:
        yield f"- {it.severity.capitalize()} {heading(it)}\n  - Lesson: {literal(it.lesson)}"
    if review.unlisted:
        yield (
            f"- {len(review.unlisted)} that the gate would not have published, and that only"
            " `pullwarden explain` shows"
        )


def severities(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(
        counted(counts[it], it) if it is Severity.NIT else f"{counts[it]} {it}"
        for it in Severity
        if counts[it]
    )


def coverage(review: Review, excluded_count: int = 0, uncovered_count: int = 0) -> str:
    """The counts stand in for the lengths of lists that have been trimmed."""
    covered = review.coverage
    files = counted(covered.files, "file")
    since = f" changed since {review.since.head[:7]}" if review.since else ""
    if not covered.files and covered.uncovered:
        opening = f"No file{since} could be reviewed."
    elif not covered.files:
        opening = f"No file{since} needs a review."
    elif review.spend.models:
        is_sure = covered.verified and not covered.gaps
        opening = f"{'Read' if is_sure else 'Set out to read'} {files}{since}."
    else:
        opening = f"No model read the {files}{since}."
    if covered.analysers:
        opening += f" Static analysis: {', '.join(covered.analysers)}."
    return paragraphs(
        opening,
        "\n".join(f"- {remark}" for remark in (*covered.gaps, *covered.notes)),
        *_skipped("**Not covered**", covered.uncovered, uncovered_count),
        *_skipped("Left out", covered.excluded, excluded_count),
    )


def spend(spent: Spend) -> str:
    if not spent.models:
        return "Cost: nothing."
    usage = spent.usage
    cached = f" ({usage.cache_read_tokens:,} from the cache)" if usage.cache_read_tokens else ""
    return (
        f"Cost: {in_dollars(spent.cost)} on {', '.join(map(code, spent.models))}, for"
        f" {usage.input_tokens:,} input tokens{cached} and {usage.output_tokens:,} output tokens."
    )


def contained(markdown: str) -> str:
    """A model's prose, defused again because a stored copy may have been cut inside its code.

    A code block is quoted too, so that no bot finds a command at the start of a line.
    """
    markdown = literal(defuse_comment(markdown))
    return quoted(markdown) if "```" in markdown else markdown


def facts(finding: Finding) -> str:
    skills, confidence = ", ".join(finding.skills), f"{finding.confidence:.0%} confidence"
    finder = "" if skills == finding.category else f" · found by {skills}"
    shown = f" · annotated by {code(finding.shown_by)}" if finding.shown_by else ""
    return f"{finding.category}{finder}{shown} · {confidence} · ID {finding.id}"


def literal(defused: str) -> str:
    """Outside backticks, Markdown would take `__init__` and `a*b*c` for emphasis."""
    return _BARE_CODE.sub(
        lambda found: re.sub(r"[_*]", r"\\\g<0>", found[0]) if found["bare"] else found[0], defused
    )


def _skipped(heading: str, files: Sequence[Skipped], count: int) -> Iterator[str]:
    if files:
        count = max(count, len(files))
        rows = [f"- {code(it.path)}: {it.reason}" for it in files[:_SKIPPED_LISTED]]
        more = [f"- and {count - len(rows):,} more"] * (count > len(rows))
        yield f"{heading}, {counted(count, 'file')}:"
        yield "\n".join([*rows, *more])
