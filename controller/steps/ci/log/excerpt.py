"""The lines of a CI log that say why the job failed. docs/ci-logs.md has the method."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from controller.domain.frozen import Frozen
from controller.domain.text import shorten
from controller.steps.ci.log.diagnosis import Clarity, Diagnosis, diagnose, places, signature
from controller.steps.ci.log.infrastructure import Reason, infrastructure
from controller.steps.ci.log.job import Job, Step, read_job
from controller.steps.ci.log.lines import read_lines
from controller.steps.ci.log.masking import Secrets, disarmed
from controller.steps.ci.log.selection import select
from controller.steps.ci.log.signals import Kind
from controller.steps.ci.log.transcript import Transcript, transcribe

LIMIT = 8_000  # Characters.
EMPTY = "The log is empty."
NO_FAILURE = "The log shows no failure."
_EXIT_STATUS = re.compile(r"(?i)exit(?:ed with)? (?:code|status):? '?(-?\d{1,10})\b")
_SUCCEEDS = re.compile(r"(?i)\d pass(?:ed|ing)|^OK\b|\bsuccess(?:ful)?\b|\bsucceeded|code 0\b")
_TIDIES_UP = re.compile(
    r"(?i)upload|artifact|codecov|coveralls|report|clean|\b(?:rm|down|logs|stop)\b"
)


class Place(Frozen, frozen=True):
    path: str  # As the log gives it, less the runner's workspace.
    line: int
    message: str


class Infrastructure(Frozen, frozen=True):
    reason: Reason
    line: str


class Excerpt(Frozen, frozen=True):
    """Every field is masked, and holds no terminal escape or live workflow command."""

    text: str = ""
    step: str = ""
    command: str = ""
    exit_status: int | None = None
    headline: str = ""  # The one line that best says what went wrong.
    failed_tests: tuple[str, ...] = ()
    places: tuple[Place, ...] = ()
    infrastructure: Infrastructure | None = None
    signature: str = ""  # Equal for jobs that fail alike. Empty if the log shows no failure.
    shows_failure: bool = True


class _Examined(NamedTuple):
    step: Transcript
    diagnosis: Diagnosis


def excerpt(chunks: Iterable[bytes], known_secrets: Iterable[str] = ()) -> Excerpt:
    """Reads the log once, in bounded memory."""
    secrets = Secrets(known_secrets)
    job = read_job(read_lines(chunks, secrets), secrets)

    def examine(step: Step) -> _Examined:
        transcript = transcribe(step, secrets)
        return _Examined(transcript, diagnose(transcript))

    failed = [examine(step) for step in job.failed or [job.doubtful or job.last]]
    main = max(reversed(failed), key=_likelihood)
    has_passed = job.is_finished and main.step.is_shell
    if not job.failed and (has_passed or not _looks_failed(main)):
        return _without_failure(job, main)
    others = [("Also failed", it) for it in failed if it is not main]
    if job.failed and main.diagnosis.clarity < Clarity.ERROR:
        # A step that only checks a result has its cause in a step that was allowed to pass.
        earlier = map(examine, job.failed[0].earlier)
        others += [("Earlier step", it) for it in earlier if it.diagnosis.clarity > Clarity.HINT]
    return _of_failure(main, _text(secrets.masked([job.name])[0], main, others))


def _likelihood(failed: _Examined) -> tuple[bool, bool, bool]:
    """A log does not say which step had `continue-on-error` or `if: always()`.

    Of equals, the last is taken: the job went on after the others, so they may have been allowed.
    """
    step, diagnosis = failed
    is_work = diagnosis.clarity is Clarity.LOCATED or not _TIDIES_UP.search(step.name)
    return is_work, bool(diagnosis.tests), diagnosis.clarity >= Clarity.ERROR


def _looks_failed(last: _Examined) -> bool:
    """For a log with no runner's framing, or one that breaks off."""
    step, diagnosis = last
    end = step.lines[-5:]
    if diagnosis.tests or any(it.kind in (Kind.RELAY, Kind.SUMMARY) for it in end):
        return True
    if any(it.kind is not Kind.ROUTINE and _SUCCEEDS.search(it.body) for it in end[-2:]):
        return False
    return diagnosis.clarity > Clarity.HINT


def _without_failure(job: Job, last: _Examined) -> Excerpt:
    is_empty = not (last.step.lines or last.step.name or job.name or job.is_finished)
    headline = EMPTY if is_empty else NO_FAILURE
    # In doubt, the reader may see what we did not.
    is_sure = job.is_finished and not job.doubtful and last.diagnosis.clarity is Clarity.NOTHING
    lines = "" if is_sure else select(last.step.lines, [], LIMIT - len(headline) - 1)
    return Excerpt(text=f"{headline}\n{lines}".strip(), headline=headline, shows_failure=False)


def _of_failure(main: _Examined, text: str) -> Excerpt:
    step, diagnosis = main
    statuses = (_EXIT_STATUS.search(it.body) for it in reversed(step.lines[-10:]))
    status = next((int(it[1]) for it in statuses if it), None)
    trouble = infrastructure(step, diagnosis)
    headline = trouble[1] if trouble else _headline(main, status)
    return Excerpt(
        text=text,
        step=_field(step.name, 200),
        command=shorten(
            "\n".join(map(disarmed, step.script[: None if step.is_shell else 1])), 1_000
        ),
        exit_status=status,
        headline=_field(headline),
        failed_tests=tuple(map(_field, diagnosis.tests)),
        places=tuple(
            Place(path=_field(path, 400), line=line, message=_field(message))
            for path, line, message in places(step, diagnosis)
        ),
        infrastructure=trouble and Infrastructure(reason=trouble[0], line=_field(trouble[1])),
        signature=signature(step, diagnosis, trouble[0] if trouble else headline),
    )


def _headline(main: _Examined, status: int | None) -> str:
    step, diagnosis = main
    verdicts = [step.lines[at].body for at in step.of_kind(Kind.VERDICT)]
    stopped = next((it for it in verdicts if not _EXIT_STATUS.search(it)), "")
    if stopped and not diagnosis.tests:  # Cancelled or timed out: what matters is where it was.
        said = [it.body for it in step.lines if it.kind is not Kind.VERDICT]
        return f"{stopped} Last output: {said[-1]}" if said else stopped
    if diagnosis.clarity > Clarity.NOTHING:
        return diagnosis.headline
    command = shorten(step.name.removeprefix("Run "), 100)
    ended = f"{f'`{command}`' if command else 'The job'} failed"
    ended += "" if status is None else f" with exit status {status}"
    if diagnosis.headline:
        return f"{ended} after printing: {diagnosis.headline}"
    relays = step.of_kind(Kind.RELAY)
    return step.lines[relays[0]].body if relays else f"{ended}, and printed nothing."


def _text(job_name: str, main: _Examined, others: list[tuple[str, _Examined]]) -> str:
    job = _field(f"Job: {job_name}", 200) + "\n" if job_name else ""
    room = LIMIT - len(job)
    first = _section("Failed step", main, room)
    rest = ""
    for done, (title, other) in enumerate(others):
        # Another step takes what the main one leaves, and a fair share if it has as much to say.
        has_cause = other.diagnosis.clarity >= min(main.diagnosis.clarity, Clarity.ERROR)
        share = max(room - len(first), room * 2 // 5 if has_cause else room // 6) - len(rest)
        rest += "\n\n" + _section(title, other, share // (len(others) - done) - 2)
    return job + (_section("Failed step", main, room - len(rest)) if rest else first) + rest


def _section(title: str, examined: _Examined, budget: int) -> str:
    step, diagnosis = examined
    heading = _field(f"{title}: {step.name}", budget // 4 if budget < 1_600 else 400) + "\n"
    heading *= bool(step.name)
    # The name is the script's first line, or the action's.
    more = step.script[0 if step.is_shell else 1 :] if len(step.script) > 1 else []
    script = "".join(f"  | {disarmed(shorten(it, 260))}\n" for it in more)
    # The script gets a tenth of the room, and whatever the output leaves.
    left = budget - len(heading)
    output = select(step.lines, diagnosis.key_lines, left - min(len(script), budget // 10))
    left = min(left - len(output), budget // 2)
    if len(script) > left:
        script = script[: script.rfind("\n", 0, max(0, left - 2)) + 1] + "…\n" * (left >= 2)
    return (heading + script + output).rstrip("\n")


def _field(text: str, limit: int = 300) -> str:
    return shorten(disarmed(" ".join(text.split())), limit)
