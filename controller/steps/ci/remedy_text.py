"""The words for causes and mends: in the check, in the suggestions, and in refusals."""

from enum import Enum

from controller.domain.defuse import defuse_line
from controller.domain.markdown import code, fenced, paragraphs, printable
from controller.domain.secrets import mask
from controller.domain.text import counted, shorten
from controller.reconcile.refusal import Explanation
from controller.steps.ci.patch import as_diff
from controller.steps.ci.remedy_record import MAX_MENDS, Mend, NoMend, Remedies, Stage

_NO_MEND = {
    NoMend.NO_SANDBOX: "the sandbox is off. Whoever runs pullwarden can turn it on with `SANDBOX`",
    NoMend.NO_COMMAND: "the policy's `ci.commands` has no command for a job that failed",
    NoMend.NO_FIXER: "the job's entry in `ci.commands` has no `fixer`, and no model may be used",
    NoMend.UNASKED: "it needs a model. Someone with write permission can comment `@pullwarden ci`",
    NoMend.UNASKED_FORK: "a fork's code runs only on a commit that a maintainer has asked for."
    " Someone with write permission can comment `@pullwarden ci`",
    NoMend.OWN_COMMIT: "the last commit is pullwarden's own",
    NoMend.OUT_OF_TRIES: f"this pull request has had its {MAX_MENDS} tries",
}
_NOT_MENDED = {
    Stage.PASSES_HERE: "{command} passes in the sandbox, so the failure was not reproduced. CI may"
    " differ in its tools, or in testing this commit merged into the base branch.",
    Stage.FAILS_OTHERWISE: "{command} fails in the sandbox, but not as it did in CI. Check that the"
    " sandbox has the project's dependencies.",
    Stage.UNFINISHED: "{command} did not finish in the sandbox, so the failure was not reproduced.",
    Stage.NO_SANDBOX: "The sandbox failed. When that is dealt with, comment `@pullwarden ci`.",
    Stage.OUT_OF_RUNS: "The try used up its runs in the sandbox.",
    Stage.UNFIXED: "{command} fails in the sandbox too.",
    Stage.UNMENDED: "{command} fails in the sandbox too, and a model found no patch that passes.",
}


class NoRemedy(Enum):
    """Why `@pullwarden ci` brings nothing."""

    NO_MEANS = Explanation(
        "A cause needs a model and `ENABLE_REVIEW`, and a mend needs a sandbox and `ci.fix`.",
        "Whoever runs pullwarden can set up either.",
    )
    NO_POLICY = Explanation(
        "This repository's policy cannot be used.",
        "The `pullwarden/validate` check says why. Ask again when that is mended.",
    )
    FORK_MOVED = Explanation(
        "On a fork a command covers one commit, and another has been pushed since.",
        "Look at the new commit, and ask again.",
    )
    NO_FAILURE = Explanation(
        "No job on this commit has failed with a log that can be read.",
        "If one does, the command will run by itself.",
        waits=True,
    )
    HELD = Explanation(
        "This pull request's review awaits a maintainer.",
        "The command will run by itself after that.",
        waits=True,
    )
    NOTHING_NEW = Explanation(
        "Nothing more can be had for this commit: it has been tried, or a limit has been reached.",
        "The `pullwarden/ci` check says what was found.",
    )

    def explain(self) -> Explanation:
        return self.value


def advice(remedies: Remedies, signature: str) -> str:
    is_mended = remedies.offer is not None and remedies.offer.signature == signature
    return "Read the tested patch under **A mend**, below." if is_mended else ""


def cause(remedies: Remedies, signature: str) -> str:
    """It goes below the evidence's verdict, and never in its place."""
    found = remedies.cause(signature)
    if found is None or not found.quotes:
        return ""
    return paragraphs(
        f"**A model's reading** ({code(found.model)}, which can be wrong):"
        f" {defuse_line(found.words)}",
        "It quotes these lines, which are in the log:",
        fenced(printable("\n".join(found.quotes))),
    )


def mends(remedies: Remedies, stopped: str, *, may_apply: bool) -> str:
    stopped = stopped and f"The model's part has stopped. {stopped}"
    asked, offer = remedies.application, remedies.offer
    outcome = asked.outcome if asked and remedies.head in (asked.head, asked.commit) else ""
    if offer:
        how = "Someone with write permission can commit it with `@pullwarden apply`."
        if not may_apply:
            how = (
                "To use it, commit its suggestions, or give the diff to `git apply --unidiff-zero`."
            )
        diff = fenced(printable(as_diff(offer.edits)), "diff")
        return paragraphs("### A mend", _claim(offer), diff, outcome or how, stopped)
    no_mend = f"No mend was tried: {_NO_MEND[remedies.no_mend]}." if remedies.no_mend else ""
    return paragraphs(outcome, *map(_not_mended, remedies.current_mends), no_mend, stopped)


def review(mend: Mend, suggested: int, *, may_apply: bool) -> str:
    rest = len(mend.edits) - suggested
    return paragraphs(
        _claim(mend),
        f"The patch also has {counted(rest, 'edit')} that cannot be suggested here. The"
        " `pullwarden/ci` check has the whole diff."
        if rest
        else "",
        "Someone with write permission can commit all of it with `@pullwarden apply`."
        if may_apply
        else "",
    )


def suggestion(mend: Mend, number: int) -> str:
    if len(mend.edits) == 1:
        return f"This mends {code(mend.job)}."
    return (
        f"Edit {number} of {len(mend.edits)} to mend {code(mend.job)}. They were tested together."
    )


def _claim(mend: Mend) -> str:
    passes = (
        f"In the sandbox, {_command(mend.command)} fails without this patch and passes with it."
    )
    if not mend.model:
        maker = f"The policy's fixer, {_command(mend.fixer)}, made it."
    else:
        maker = f"A model ({code(mend.model)}) wrote it, so read it before you commit it."
        maker += f" In its words: {defuse_line(mend.words)}" if mend.words.strip() else ""
    return f"**A patch mends {code(mend.job)}.** {passes} {maker}"


def _not_mended(mend: Mend) -> str:
    if mend.stage not in _NOT_MENDED:
        return ""
    why = _NOT_MENDED[mend.stage].format(command=_command(mend.command))
    if mend.stage is Stage.UNFIXED and mend.fixer:
        why += " The fixer gave no patch that could be offered."
    problem = f" {defuse_line(mend.problem)}" if mend.problem else ""
    refused = f" A patch was refused, because {mend.breach.reason}." if mend.breach else ""
    return f"**No mend for {code(mend.job)}.** {why}{problem}{refused}"


def _command(command: str) -> str:
    return code(shorten(mask(command), 200))
