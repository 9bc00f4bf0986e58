"""Runs every analyser that has a file to read, keeps what the change caused, and ranks it."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from controller.domain.finding import Severity, squeezed
from controller.domain.secrets import mask
from controller.domain.text import counted, shorten, visible
from controller.reviewer import pools
from controller.reviewer.analysis import pylint, ruff, secret_scan, zizmor
from controller.reviewer.analysis.analyser import (
    SYNTAX_ERROR,
    Analyser,
    Observation,
    ReadBase,
    Report,
    is_fixture,
)
from controller.reviewer.analysis.workspace import (
    AnalyserFailed,
    ChangedSource,
    UnreadSource,
    Workspace,
)

ANALYSERS = (ruff.ANALYSER, pylint.ANALYSER, secret_scan.ANALYSER, zizmor.ANALYSER)
MAX_DIAGNOSTICS = 50
SECONDS_EACH = 60  # For one batch of files, from when its program starts.
SECONDS_IN_ALL = 600  # For all of one analyser's batches, less the time that they wait.
WAIT_SECONDS = 900  # In all, too.
_BATCH_FILES = 200
_KEPT_DIAGNOSTICS = 2_000  # Of each analyser. More than are shown, since analysers may agree.

_Source = ChangedSource | UnreadSource
_Fault = tuple[str, int, str]  # A path, a line and a rule.


@dataclass(frozen=True)
class Diagnostic:
    path: str
    line: int
    analysers: tuple[str, ...]  # Several, when they agree on one fault.
    rule: str
    message: str  # Plain text, and never a secret's value.
    likely_defect: bool  # False for style and taste, which only a model may find worth raising.
    severity: Severity
    category: str


class Impact(Enum):
    DEGRADED = auto()  # The analyser ran, but without something, such as the repository's settings.
    SKIPPED = auto()  # It could not make sense of some files.
    FAILED = auto()  # It did not finish.


class Problem(NamedTuple):
    analyser: str
    impact: Impact
    message: str


@dataclass(frozen=True)
class Analysis:
    diagnostics: tuple[Diagnostic, ...] = ()
    omitted: int = 0  # How many more there were, past the limit.
    ran: tuple[str, ...] = ()  # The analysers that had a file to read, and finished.
    problems: tuple[Problem, ...] = ()
    secrets: frozenset[str] = frozenset()  # Values to mask, from either side of the change.

    def messages(self, *impacts: Impact) -> tuple[str, ...]:
        return tuple(
            it.message for impact in impacts for it in self.problems if it.impact is impact
        )


@dataclass
class _Tally:
    """What is kept of one analyser's batches. It holds no file."""

    diagnostics: list[tuple[_Fault, Diagnostic]] = field(default_factory=list)
    omitted: int = 0
    problems: list[Problem] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    finished_any: bool = False
    seconds: float = 0

    @property
    def has_failed(self) -> bool:
        return any(it.impact is Impact.FAILED for it in self.problems)

    def add(self, analyser: str, report: Report) -> None:
        found = _triage(
            (
                (seen.blob.source.path, seen.line, seen.fault or seen.rule),
                _diagnostic(analyser, seen),
            )
            for seen in _caused(report.observations)
        )
        ranked = _triage([*self.diagnostics, *found])
        self.diagnostics = ranked[:_KEPT_DIAGNOSTICS]
        self.omitted += len(ranked) - len(self.diagnostics)
        said = {it for it in self.problems if it.impact is Impact.DEGRADED}
        self.problems += (it for it in _problems(analyser, report) if it not in said)
        self.secrets |= report.secrets
        self.finished_any |= report.finished


def analyse(
    files: Sequence[_Source],
    read_base: ReadBase,
    *,
    analysers: Sequence[Analyser] = ANALYSERS,
    seconds: float = SECONDS_EACH,
) -> Analysis:
    """Blocks until all have ended. What `read_base` raises is left to the caller.

    Raises `Transient` if other reviews keep the shared pool busy for too long.
    """
    with ThreadPoolExecutor() as waiters:
        running = {
            analyser.name: waiters.submit(_in_batches, analyser, its_files, read_base, seconds)
            for analyser in analysers
            if (its_files := [file for file in files if analyser.reads(file.path)])
        }
    tallies = {name: future.result() for name, future in running.items()}
    secrets = frozenset(secret for it in tallies.values() for secret in it.secrets)
    diagnostics = _triage(found for it in tallies.values() for found in it.diagnostics)
    return Analysis(
        diagnostics=tuple(
            # Masked first: half of a secret would no longer be recognised.
            replace(diagnostic, message=shorten(visible(mask(diagnostic.message, secrets)), 300))
            for _, diagnostic in diagnostics[:MAX_DIAGNOSTICS]
        ),
        omitted=len(diagnostics[MAX_DIAGNOSTICS:]) + sum(it.omitted for it in tallies.values()),
        ran=tuple(name for name, it in tallies.items() if it.finished_any and not it.has_failed),
        problems=tuple(problem for it in tallies.values() for problem in it.problems),
        secrets=secrets,
    )


def _in_batches(
    analyser: Analyser, files: Sequence[_Source], read_base: ReadBase, seconds: float
) -> _Tally:
    """Each batch joins the back of the queue, so a large change does not hold up a small one."""
    name, tally, began = analyser.name, _Tally(), time.monotonic()

    def run(batch: Sequence[_Source]) -> None:
        started = time.monotonic()
        tally.add(name, _run(analyser, [it.read() for it in batch], read_base, seconds))
        tally.seconds += time.monotonic() - started

    readable = [it for it in files if it.size <= analyser.largest_file]
    if too_large := len(files) - len(readable):
        size = f"{analyser.largest_file // 1_000:,} KB"
        message = f"{name} did not read {counted(too_large, 'file')} of over {size}."
        tally.problems.append(Problem(name, Impact.SKIPPED, message))
    for batch in _batches(readable, analyser.batch_bytes):
        if tally.seconds > SECONDS_IN_ALL:
            message = f"{name} did not finish in {SECONDS_IN_ALL} s."
            tally.problems.append(Problem(name, Impact.FAILED, message))
        elif len(tally.secrets) > secret_scan.MAX_SECRETS:
            message = f"{name} stopped at {secret_scan.MAX_SECRETS:,} credentials."
            tally.problems.append(Problem(name, Impact.FAILED, message))
        else:
            waited = time.monotonic() - began - tally.seconds
            pools.ANALYSERS.run(partial(run, batch), WAIT_SECONDS - waited)
        if tally.has_failed:
            break
    return tally


def _batches(files: Sequence[_Source], most_bytes: int) -> Iterator[list[_Source]]:
    batch, size = list[_Source](), 0
    for file in files:
        if batch and (size + file.size > most_bytes or len(batch) == _BATCH_FILES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


def _run(
    analyser: Analyser, files: Sequence[ChangedSource], read_base: ReadBase, seconds: float
) -> Report:
    try:
        with TemporaryDirectory(prefix="pullwarden-analysis-") as folder:
            return analyser.run(files, Workspace(Path(folder), seconds), read_base)
    except AnalyserFailed as failure:
        reason = str(failure)
    except OSError as error:
        reason = f"could not be given its files ({error.strerror})"
    except (LookupError, TypeError, ValueError):
        reason = "gave an answer that could not be read"
    return Report(warnings=[f"{analyser.name} {reason}."], finished=False)


def _problems(analyser: str, report: Report) -> Iterator[Problem]:
    impact = Impact.DEGRADED if report.finished else Impact.FAILED
    yield from (Problem(analyser, impact, message) for message in report.warnings)
    yield from (Problem(analyser, Impact.SKIPPED, message) for message in report.skips)


def _triage(found: Iterable[tuple[_Fault, Diagnostic]]) -> list[tuple[_Fault, Diagnostic]]:
    """Likely defects first, and one diagnostic for each fault on a line."""
    faults: dict[_Fault, Diagnostic] = {}
    for key, new in found:
        faults[key] = _merged(faults[key], new) if key in faults else new
    return sorted(faults.items(), key=lambda it: _priority(it[1]))


def _caused(observations: Sequence[Observation]) -> Iterator[Observation]:
    earlier = [seen for seen in observations if seen.blob.is_before]
    said_before = {_wording(seen) for seen in earlier}
    code_before = Counter(_code(seen) for seen in earlier)
    # Of a file that did not parse, we cannot know what was already wrong.
    broken_before = {seen.blob.source.path for seen in earlier if seen.rule == SYNTAX_ERROR}
    present = [seen for seen in observations if not seen.blob.is_before]
    code_now = Counter(_code(seen) for seen in present)
    for seen in present:
        was_broken = seen.blob.source.path in broken_before
        if seen.line in seen.blob.source.changed_lines:
            only_moved = code_now[_code(seen)] <= code_before[_code(seen)]
            still_broken = was_broken and seen.rule == SYNTAX_ERROR
            if not still_broken:
                yield _doubted(seen) if only_moved else seen
        elif seen.remote_cause and not was_broken and _wording(seen) not in said_before:
            said_before.add(_wording(seen))  # One deleted import can undefine a name on many lines.
            yield seen


def _wording(seen: Observation) -> tuple[str, str, str]:
    return seen.blob.source.path, seen.rule, seen.message


def _code(seen: Observation) -> tuple[str, str, str, str]:
    return *_wording(seen), squeezed(seen.blob.lines[seen.line - 1][:500])


def _doubted(seen: Observation) -> Observation:
    return replace(seen, grade=replace(seen.grade, likely_defect=False))


def _diagnostic(analyser: str, seen: Observation) -> Diagnostic:
    path, grade = seen.blob.source.path, seen.grade
    wrong_on_purpose = is_fixture(path) and grade.category != "security"
    return Diagnostic(
        path=path,
        line=seen.line,
        analysers=(analyser,),
        rule=seen.rule,
        message=seen.message,
        likely_defect=grade.likely_defect and not wrong_on_purpose,
        severity=grade.severity,
        category=grade.category,
    )


def _merged(known: Diagnostic, new: Diagnostic) -> Diagnostic:
    if known.analysers == new.analysers and new.message not in known.message:
        known = replace(known, message=f"{known.message}; {new.message}"[:2000])
    analysers = tuple(dict.fromkeys(known.analysers + new.analysers))
    return replace(min(known, new, key=_priority), analysers=analysers)


def _priority(diagnostic: Diagnostic) -> tuple[bool, int, str, int]:
    return not diagnostic.likely_defect, diagnostic.severity.rank, diagnostic.path, diagnostic.line
