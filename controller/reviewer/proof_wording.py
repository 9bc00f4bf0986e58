"""How a proof is put to people: exactly what the host saw, and then the test and its failure."""

from pathlib import PurePosixPath

from controller.domain.finding import Finding
from controller.domain.markdown import code, fenced, folded, paragraphs, printable, quoted
from controller.domain.proof import Doubt, Proof, ProofStatus
from controller.domain.text import fit_bytes, shorten

_LEAST_WORTH_SHOWING = 200
_MAX_FAILURE_BYTES = 4_000
_MAX_COMMAND = 200
_CUT = "\n[… cut to fit …]\n"
# A list of our own, since some names after a fence make GitHub draw a diagram or offer a commit.
_LANGUAGES = {
    ".py": "python",
    ".go": "go",
    ".sh": "sh",
    ".rb": "ruby",
    ".rs": "rust",
    ".java": "java",
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "js"),
    **dict.fromkeys((".ts", ".mts", ".cts", ".tsx"), "ts"),
}
_SEEN = {
    ProofStatus.REPRODUCED: "This test passes before this change, and fails after it.",
    ProofStatus.DEMONSTRATED: (
        "This test fails on this change, and passes with the suggested fix. That is weaker than a"
        " reproduction, since the model wrote both the test and the fix."
    ),
    ProofStatus.PASSES: "This test passes on this change.",
    ProofStatus.INCONCLUSIVE: "This test shows nothing either way",
}
_DOUBTS = {
    Doubt.TIMED_OUT: "it ran out of time",
    Doubt.KILLED: "it was killed",
    Doubt.NO_COMMAND: "the test command was not found",
    Doubt.SANDBOX_FAULT: "the sandbox failed",
    Doubt.NOT_LOADED: "it could not be loaded",
    Doubt.SKIPPED: "it was skipped",
    Doubt.FLAKY: "it failed only some of the time",
    Doubt.FAILS_BEFORE: "it does not pass before this change either",
    Doubt.RIGGED: "it passed, but so did a test that must fail",
    Doubt.OUT_OF_RUNS: "the review had used up its runs",
}


def seen(proof: Proof) -> str:
    """What the host saw, in our own words. It is plain text and Markdown alike."""
    said = _SEEN[proof.status]
    if proof.status is ProofStatus.INCONCLUSIVE:
        why = proof.doubt and _DOUBTS.get(proof.doubt, proof.doubt)
        return f"{said}: {why}." if why else f"{said}."
    if proof.status is ProofStatus.REPRODUCED and proof.suggestion_passes is not None:
        effect = "makes" if proof.suggestion_passes else "does not make"
        return f"{said} The suggested fix {effect} it pass."
    return said


def holding(finding: Finding) -> Proof | None:
    """Its proof, if that shows the fault. Of any other, a pull request is told nothing."""
    return finding.proof if finding.proof and finding.proof.holds else None


def claim(proof: Proof) -> str:
    return f"**{proof.status.capitalize()}.** {seen(proof)}"


def exhibit(proof: Proof, room: int) -> str:
    """The test and its failure, folded, in `room` bytes even as part of a list. Or nothing."""
    limit = room
    while proof.test and limit >= _LEAST_WORTH_SHOWING:
        shown = folded("The test and its failure", blocks(excerpt(proof, limit)))
        if len(shown.encode()) + 2 * (shown.count("\n") + 2) <= room:
            return shown
        limit = limit * 2 // 3
    return ""


def excerpt(proof: Proof, limit: int) -> Proof:
    """For showing only: its test and its output each fit `limit` bytes."""
    test = fit_bytes(printable(proof.test), limit, _CUT)
    return proof.changed(test=test, output=ends_of(proof.output, min(limit, _MAX_FAILURE_BYTES)))


def ends_of(output: str, limit: int) -> str:
    """Runners put causes first, and verdicts last."""
    whole = printable(output).encode()
    if len(whole) <= limit:
        return whole.decode()
    half = (limit - len(_CUT.encode())) // 2
    return (whole[:half] + _CUT.encode() + whole[-half:]).decode(errors="ignore")


def blocks(proof: Proof) -> str:
    """Each is quoted, so that no bot finds a command or a marker at the start of a line."""
    language = _LANGUAGES.get(PurePosixPath(proof.test_path).suffix, "text")
    runner = code(shorten(proof.command, _MAX_COMMAND)) if proof.command else "It"
    at = f" at {proof.commit[:7]}" if proof.commit else ""
    output = proof.output.strip("\n")
    return paragraphs(
        code(proof.test_path),
        quoted(fenced(proof.test.strip("\n"), language)),
        f"{runner} printed{at}:" if output else "",
        quoted(fenced(output)) if output else "",
    )
