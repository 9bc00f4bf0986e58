"""The CI check's words. Each failure opens with three lines: what, whose fault, what to do."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import quote

from controller.domain.check import MAX_OUTPUT_BYTES, Annotation, Button, Check
from controller.domain.ci import LogProblem, Source, State
from controller.domain.markdown import code, fenced, folded, paragraphs, printable
from controller.domain.text import counted, shorten
from controller.reconcile.apply import APPLY
from controller.steps.ci import remedy_text
from controller.steps.ci.failures import compares_results
from controller.steps.ci.log.infrastructure import Reason
from controller.steps.ci.log.signals import says_what_to_do
from controller.steps.ci.reading import MAX_BYTES, MAX_JOBS
from controller.steps.ci.record import ChangedLine, Failure, Fault, JobLink, OnBase, Standing
from controller.steps.ci.report import MAX_ANNOTATIONS, MAX_IN_FULL, CiReport

_NEVER_BLOCKS = "This check only explains. It is always neutral, and says nothing of merging."
_APPLY = Button(APPLY.name, "Apply the mend", "Commit the patch that was tested")
_RERUN = "Re-run the job, or ask a maintainer to."
_NO_ACCESS = re.compile(
    r"(?i)(?:http|error|status|code)\W{1,3}40[13]\b|\b40[13] (?:forbidden|unauthori[sz]ed)"
    r"|not accessible by integration|bad credentials|authentication failed"
)
_VERDICTS = {
    Fault.CHANGE: "probably this PR",
    Fault.UNKNOWN: "fault unknown",
    Fault.INFRASTRUCTURE: "the runner or the network",
    Fault.FLAKY: "flaky",
    Fault.BASE: "also on the base branch",
}
_TROUBLES = {
    Reason.NETWORK: "A request over the network failed",
    Reason.RUNNER_LOST: "The runner was shut down or lost",
    Reason.DISK_FULL: "The runner's disk was full",
    Reason.OUT_OF_MEMORY: "The job ran out of memory",
}
_NO_LOG = {
    LogProblem.EXPIRED: "Its log has expired. A new run would write another.",
    LogProblem.MISSING: "GitHub has no log for it yet. If one appears, this check will change.",
    LogProblem.UNREACHABLE: "Its log could not be downloaded. pullwarden will try again.",
    LogProblem.TOO_LARGE: "Its log is too large for pullwarden to read.",
    LogProblem.NO_PERMISSION: "pullwarden may not read its log until an owner grants it the"
    " permission Actions: read.",
}
_OVER_LIMIT = (
    f"It was not read, since pullwarden stops at {MAX_JOBS} failed jobs or"
    f" {MAX_BYTES // 2**20} MiB of logs for one commit."
)


def render(report: CiReport, name: str) -> Check:
    for in_full in (MAX_IN_FULL, 3, 1):
        summary = _summary(report, in_full)
        if len(summary.encode()) <= MAX_OUTPUT_BYTES:
            break
    annotations = tuple(islice(_annotations(report), MAX_ANNOTATIONS))
    title = printable(_title(report))
    buttons = (_APPLY,) if report.may_apply else ()
    return Check(
        name,
        report.conclusion,
        title,
        summary,
        _NEVER_BLOCKS,
        annotations=annotations,
        buttons=buttons,
    )


def decision(failure: Failure) -> str:
    """The same story in a line, for the audit trail."""
    return f"{_outcome(failure)}. {failure.excerpt.headline}".strip()


def notes(report: CiReport) -> str:
    return " ".join(_notes(report))


def _title(report: CiReport) -> str:
    if not report.failures:
        return "The earlier failure is no longer listed"
    standing = [it for it in report.failures if it.standing is not Standing.PASSED]
    if len(standing) == 1 or len(report.failures) == 1:
        return _outcome(report.failures[0])
    if not standing:
        return f"{len(report.failures) + report.omitted} failures passed on a re-run"
    faults = Counter(it.fault for it in standing)
    shares = ", ".join(f"{faults[it]} {_VERDICTS[it]}" for it in Fault if faults[it])
    return f"{len(standing)}{' or more' * bool(report.omitted)} failures: {shares}"


def _outcome(failure: Failure) -> str:
    jobs = failure.jobs[0].name + _and_more(failure.job_count - 1, "job")
    if failure.standing is Standing.PASSED:
        return f"{jobs} failed, then passed on a re-run"
    again = ", and a re-run began" * (failure.standing is Standing.RERUNNING)
    return f"{jobs} {_verb(failure)}{again}: {_VERDICTS[failure.fault]}"


def _summary(report: CiReport, in_full: int) -> str:
    sections = [_in_full(report, it) for it in report.failures[:in_full]]
    sections.append(remedy_text.mends(report.remedies, report.stopped, may_apply=report.may_apply))
    if report.fetch_problem:
        lack = "A cause or a mend needs the code, which could not be fetched."
        sections.append(f"{lack} {report.fetch_problem}")
    if lines := [_in_a_line(it) for it in report.failures[in_full:]]:
        lines += [f"- And {report.omitted} more."] * bool(report.omitted)
        sections.append(paragraphs("**Further failures**", "\n".join(lines)))
    if not report.failures:
        sections.append("A newer result has replaced the one that failed. See CI's own checks.")
    return "\n\n---\n\n".join(filter(None, (*sections, notes(report))))


def _in_full(report: CiReport, failure: Failure) -> str:
    excerpt = failure.excerpt
    source = "log" if _has_log(failure) else "job's output"
    shown = folded(f"The lines that matter in the {source}", fenced(printable(excerpt.text)))
    others = ", ".join(map(_link, failure.jobs[1:]))
    others += _and_more(failure.job_count - len(failure.jobs), "job")
    advice = remedy_text.advice(report.remedies, excerpt.signature) or _advice(report, failure)
    return paragraphs(
        _what(failure),
        " ".join(_whose(report, failure)),
        f"**What to do:** {advice}",
        remedy_text.cause(report.remedies, excerpt.signature),
        others and f"{'Failed alike' if excerpt.signature else 'Also failed'}: {others}.",
        shown if excerpt.text not in ("", excerpt.headline) else "",
    )


def _in_a_line(failure: Failure) -> str:
    jobs = _link(failure.jobs[0]) + _and_more(failure.job_count - 1, "job")
    verdict = "passed on a re-run" if failure.standing is Standing.PASSED else ""
    headline = shorten(failure.excerpt.headline, 120)
    said = code(headline) if headline else _unread(failure)
    return f"- {jobs}, {verdict or _VERDICTS[failure.fault]}. {said}".rstrip()


def _what(failure: Failure) -> str:
    jobs = _link(failure.jobs[0]) + _and_more(failure.job_count - 1, "job")
    headline = failure.excerpt.headline
    said = f":** {code(headline)}" if headline else ".**"
    return f"**Job** {jobs} **{_verb(failure)}{said} {_unread(failure)}".rstrip()


def _whose(report: CiReport, failure: Failure) -> Iterator[str]:
    """The verdict and its evidence, then whatever else bears on it."""
    evidence, trouble = failure.evidence, failure.excerpt.infrastructure
    if failure.fault is Fault.FLAKY and (passed := evidence.passed):
        attempt = f" on attempt {passed.attempt}" if failure.source is Source.JOB else ""
        yield f"**Flaky.** With the same code, {_link(passed)} passed{attempt}."
    elif failure.fault is Fault.BASE:
        yield f"**Not this PR.** {_on_base(report, failure)}"
    elif failure.fault is Fault.INFRASTRUCTURE and trouble:
        yield f"**Probably not the code.** {_TROUBLES[trouble.reason]}."
    elif failure.fault is Fault.CHANGE:
        yield "**Probably this PR.**"
    else:
        yield "**Whose fault is unknown.**"

    also = "" if failure.fault is Fault.CHANGE else " also"
    if evidence.lines:
        lines = _lines(report, evidence.lines)
        yield f"The failure{also} points at {lines}, which this PR changed."
    elif evidence.changes_workflow:
        yield f"This PR{also} changes the workflow's file."
    elif failure.fault is Fault.UNKNOWN and evidence.files:
        files = ", ".join(map(code, evidence.files))
        yield f"The failure names {files}, which this PR changes, but none of the changed lines."
    elif failure.fault is Fault.UNKNOWN and _has_log(failure):
        yield "The log points at no line that this PR changed."
    if failure.fault not in (Fault.FLAKY, Fault.BASE):
        yield _on_base(report, failure)
        if evidence.times_failed > 1:
            yield f"It has failed {evidence.times_failed} times at this commit."


def _on_base(report: CiReport, failure: Failure) -> str:
    base, branch = failure.evidence.base, code(report.base_ref)
    if base is None:
        return f"There is no result on {branch} to compare with."
    job = "The same job" if failure.job_count == 1 else f"The job {code(base.job.name)}"
    commit = f"[{base.sha[:7]}]({base.job.url})" if base.job.url else base.sha[:7]
    there = f"on {branch} ({commit})"
    return {
        OnBase.ALIKE: f"{job} fails in the same way {there}.",
        OnBase.ALIKE_BUT_FIXED: f"{job} failed in the same way {there}, and passes there now.",
        OnBase.DIFFERENT: f"{job} fails {there} too, but in another way.",
        OnBase.NOT_COMPARED: f"{job} fails {there} too, but the two could not be compared.",
        OnBase.PASSES: f"{job} passes {there}.",
    }[base.outcome]


def _advice(report: CiReport, failure: Failure) -> str:
    evidence, branch = failure.evidence, code(report.base_ref)
    if failure.standing is Standing.PASSED:
        if evidence.lines:
            return "Check whether those lines can fail by chance, or it may come back."
        return "Nothing, for this failure. If it comes back, tell whoever looks after that job."
    if failure.standing is Standing.RERUNNING:
        return "See how the re-run ends."
    if failure.fault is Fault.FLAKY:
        return _RERUN
    if failure.fault is Fault.BASE:
        is_fixed = evidence.base and evidence.base.outcome is OnBase.ALIKE_BUT_FIXED
        when = "Update" if is_fixed else f"Wait for a fix on {branch}, then update"
        return f"{when} your branch from {branch}. A re-run alone would test the same code."
    if failure.fault is Fault.INFRASTRUCTURE:
        doubt = "whether this PR changes what the job downloads, or the memory or disk that it uses"
        if evidence.times_failed > 1:
            return f"Another re-run may not help. Check {doubt}."
        return f"{_RERUN} If it fails again, check {doubt}."
    return f"{_where_to_look(failure, branch)} {_step(failure)}".rstrip()


def _where_to_look(failure: Failure, branch: str) -> str:
    evidence, excerpt = failure.evidence, failure.excerpt
    if failure.state is State.STARTUP_FAILURE:
        return "Open the run, where GitHub says what is wrong with the workflow's file."
    if failure.fault is Fault.CHANGE:
        return "Fix the error and push."
    if not _has_log(failure):
        where = "the job" if failure.jobs[0].url else "its details, in this PR's list of checks,"
        return f"Open {where} and read its log."
    if says_what_to_do(excerpt.headline) and not excerpt.failed_tests:
        return "That message says what the job wants. Do it and push."
    if _NO_ACCESS.search(excerpt.headline) and not (excerpt.failed_tests or evidence.files):
        return (
            "The job was refused access, so ask a maintainer to check the job's token and secrets."
            " A fork's run has no secrets, and may only read."
        )
    if evidence.files:
        return f"Look for the cause in {code(evidence.files[0])}, fix it and push."
    if compares_results(excerpt.command):
        return "This job seems only to check how others ended. Look for one that did not pass."
    if evidence.base and evidence.base.outcome is OnBase.PASSES:
        return "Treat it as this PR's, and fix it, unless a re-run passes."
    if excerpt.failed_tests:
        return f"Run that test on your branch and on {branch}. If only yours fails, fix it here."
    return "Fix that error if it concerns your change. If not, show it to a maintainer."


def _step(failure: Failure) -> str:
    command, step = failure.excerpt.command, failure.excerpt.step
    if command and "\n" not in command and len(command) <= 200:
        return f"The failing step runs {code(command)}."
    is_named = step and not (command and command.startswith(step.removeprefix("Run ").rstrip("…")))
    return f"The failing step is {code(shorten(step, 100))}." if is_named else ""


def _notes(report: CiReport) -> Iterator[str]:
    """They must stay true after a push, when no one looks at this commit again."""
    if report.gates:
        yield f"Red only because another job failed: {', '.join(map(_link, report.gates))}."
    if report.cancelled:
        yield f"Cancelled, and not counted as failing: {counted(report.cancelled, 'job')}."
    if report.is_unfinished:
        yield "Some jobs had not finished when this was written."
    if not report.can_read_statuses:
        yield "CI that reports by commit status is left out without Commit statuses: read."


def _annotations(report: CiReport) -> Iterator[Annotation]:
    """GitHub already shows the annotations that were our evidence where there is no log."""
    marked = set()
    for failure in report.failures:
        if failure.fault is not Fault.CHANGE or not _has_log(failure):
            continue
        title = printable(f"{failure.jobs[0].name} failed here")
        for it in failure.evidence.lines:
            if (it.path, it.line) not in marked:
                marked.add((it.path, it.line))
                message = printable(it.message or failure.excerpt.headline)
                yield Annotation(it.path, it.line, it.line, "failure", title, message)


def _lines(report: CiReport, lines: Sequence[ChangedLine]) -> str:
    def link(it: ChangedLine) -> str:
        url = f"{report.repository_url}/blob/{report.head}/{quote(it.path)}?plain=1#L{it.line}"
        logged = f" (given as {code(it.logged_path)})" if it.logged_path else ""
        return f"[{code(f'{it.path}:{it.line}')}]({url}){logged}"

    return ", ".join(map(link, lines[:3])) + " and more" * (len(lines) > 3)


def _verb(failure: Failure) -> str:
    verbs = {State.TIMED_OUT: "timed out", State.STARTUP_FAILURE: "could not start"}
    return verbs.get(failure.state, "failed")


def _has_log(failure: Failure) -> bool:
    return failure.source is Source.JOB and not _unread(failure)


def _unread(failure: Failure) -> str:
    reading = failure.reading
    return _NO_LOG[reading.problem] if reading.problem else _OVER_LIMIT * reading.is_over_limit


def _link(job: JobLink) -> str:
    return f"[{code(job.name)}]({job.url})" if job.url else code(job.name)


def _and_more(number: int, noun: str) -> str:
    return f" and {counted(number, f'more {noun}')}" if number else ""
