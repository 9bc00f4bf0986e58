"""Reads how a run ended: the test passed, it failed, or it shows nothing either way.

Runners exit with the same status for a failing test as for one that they could not load, so
their reports are read too. The code under test prints to the same stream and can forge them.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from controller.domain.proof import Doubt
from controller.reviewer.proofs.control import SCRIPT_SUFFIXES, go_tests
from controller.reviewer.proofs.output import plain
from controller.reviewer.proofs.rules import Outcome, Verdict
from controller.reviewer.proofs.testfile import TestFile
from controller.sandbox.run import Ending, RunResult

_Signs = tuple[tuple[str, Doubt], ...]

_ENDINGS = {
    Ending.TIMED_OUT: Doubt.TIMED_OUT,
    Ending.KILLED: Doubt.KILLED,
    Ending.NO_COMMAND: Doubt.NO_COMMAND,
    Ending.FAULT: Doubt.SANDBOX_FAULT,
}
# A shell's own statuses, and that of `timeout`. A signal gives 128 plus its number.
_STATUSES = {124: Doubt.TIMED_OUT, 126: Doubt.NO_COMMAND, 127: Doubt.NO_COMMAND}
_STATUSES |= dict.fromkeys(range(129, 160), Doubt.KILLED)
_MAKES_STATUS = re.compile(r"^g?make(?:\[\d+\])?: \*\*\* \[.*\] (?:Error (\d+)|\w.*)$", re.M)
_WRAPPERS: _Signs = (
    (r"^\S*python[\d.]*: No module named \S+$", Doubt.NO_COMMAND),
    (r"^g?make(\[\d+\])?: \*\*\* No (rule to make target|targets)", Doubt.NO_COMMAND),
    (r"^npm (ERR!|error) (Missing script|code E[A-Z_]+$(?<!ELIFECYCLE))", Doubt.NO_COMMAND),
    (r"^error: Failed to spawn: ", Doubt.NO_COMMAND),  # uv's.
)


@dataclass(frozen=True)
class Report:
    """What a runner said about the tests of one file."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0  # Or expected to fail.
    failed_elsewhere: bool = False
    doubt: Doubt | None = None


@dataclass(frozen=True)
class Runner:
    suffixes: tuple[str, ...]
    named: str  # In the command, or in a wrapper's echo of it.
    speaks: str  # In the output.
    read: Callable[[str, TestFile], Report]


def outcome_of(
    result: RunResult, test: TestFile, template: str, *, is_control: bool = False
) -> Outcome:
    """A control has failed only if every test in it has."""
    if doubt := why_unfinished(result):
        return doubt
    output = plain(unwrapped(result.output))
    runner = _runner_of(test, template, output)
    if runner is None:
        return Verdict.FAILED if result.status else Verdict.PASSED
    report = runner.read(output, test)
    if report.doubt:
        return report.doubt
    if report.failed:
        is_hidden = not result.status or (is_control and report.passed + report.skipped)
        return Doubt.RIGGED if is_hidden else Verdict.FAILED
    if report.skipped:
        return Doubt.SKIPPED
    if report.passed and (not result.status or report.failed_elsewhere):
        return Verdict.PASSED
    return Doubt.NOT_LOADED


def why_unfinished(result: RunResult) -> Doubt | None:
    """None if the command ran to its end, so that its status says something about the code."""
    if result.ending is not Ending.EXITED:
        return _ENDINGS[result.ending]
    if not result.status:
        return None
    return _never_finished(result.status, plain(unwrapped(result.output)))


def unwrapped(output: str) -> str:
    """The text inside the events of `go test -json`. Any other line stays as it is."""

    def text(event: re.Match[str]) -> str:
        try:
            return str(json.loads(event[0]).get("Output", "")).encode(errors="replace").decode()
        except (ValueError, RecursionError):
            return event[0]

    return re.sub(r'(?m)^\{"(?:Time|ImportPath)":"[^"\n]*","Action":.*\n?', text, output)


def _never_finished(status: int, output: str) -> Doubt | None:
    if said := _MAKES_STATUS.search(output):  # Make exits with 2, whatever its recipe did.
        if said[1] is None:
            return Doubt.KILLED
        status = int(said[1][:4])
    return _STATUSES.get(status) or _sign(_WRAPPERS, output)


def _sign(signs: _Signs, output: str) -> Doubt | None:
    return next((doubt for sign, doubt in signs if re.search(sign, output, re.M)), None)


def _runner_of(test: TestFile, template: str, output: str) -> Runner | None:
    """A command may choose among runners by the file's kind, so its name alone is not enough."""
    echoed = "\n".join([template, *output.replace(test.path, "").split("\n", 5)[:5]])
    for runner in _RUNNERS:
        fits = test.path.endswith(runner.suffixes)
        is_named = bool(re.search(runner.named, echoed))
        if fits + is_named + bool(re.search(runner.speaks, output, re.M)) >= 2:
            return runner
    return None


# pytest

_PYTEST_SUMMARY = r"^(?:=+ )?((?:\d+ [a-z ]+(?:, )?)+|no tests ran) in [\d.]+s\b"
_PYTEST_PROGRESS = r"^([.FEsxXu,y-]+)(?: +\[ *[\d%/]+\])?$"
_PYTEST_SPEAKS = (
    rf"{_PYTEST_SUMMARY}|^[.FEsxX]+ +\[100%\]$|^=+ (test session starts|short test summary info) ="
    r"|^ImportError while loading conftest|^ERROR: (usage:|file or directory not found)"
)
_PYTEST_LETTERS = {
    ".": "passed", "F": "failed", "u": "failed", "E": "error",
    **dict.fromkeys("sxXy-", "skipped"),
}  # fmt: skip
_RAISED = r"^(E +|\S+:\d+: )?"  # As each `--tb` style starts an exception's line.
_PYTEST_FAILURES: _Signs = (
    (r"Failed: Timeout ", Doubt.TIMED_OUT),
    (rf"worker '\w+' crashed|{_RAISED}MemoryError\b", Doubt.KILLED),
    (rf"{_RAISED}(ModuleNotFound|Import)Error: ", Doubt.NOT_LOADED),
    (r"^async def functions are not natively supported", Doubt.NOT_LOADED),
    (r"^    (async )?def (asyncS|s)etUp\(self\)|\bin (asyncS|s)etUp$", Doubt.NOT_LOADED),
    (r"^\[XPASS\(strict\)\]|^(Failed: )?Unexpected success", Doubt.SKIPPED),
)
_PYTEST_ENDINGS: _Signs = (
    (r"\+ Timeout \+{3}", Doubt.TIMED_OUT),
    (r"Fatal Python error: |^INTERNALERROR> |^!+ KeyboardInterrupt", Doubt.KILLED),
    (r"^!+ (Interrupted: |_pytest\.outcomes\.Exit)", Doubt.NOT_LOADED),
)


def _read_pytest(output: str, test: TestFile) -> Report:
    counts = Counter[str]()
    last_section = output.rpartition("= short test summary info =")[2]
    if summaries := re.findall(_PYTEST_SUMMARY, last_section, re.M):
        for number, word in re.findall(r"(\d{1,9}) (?:subtests )?([a-z]+)", summaries[-1]):
            counts[word.removesuffix("s")] += int(number)
    elif "%]" in output or "short test summary info" in output:  # `-qq` prints no totals.
        letters = re.findall(_PYTEST_PROGRESS, output.partition("\n=")[0], re.M)
        counts.update(_PYTEST_LETTERS.get(letter, "") for letter in "".join(letters))
    files = re.findall(r"^(?:FAILED|SUBFAILED.*?) (\S+?)::", output, re.M)
    is_ours = not files or any(_is_same_file(it, test) for it in files)
    doubt = _sign(_PYTEST_ENDINGS + (_PYTEST_FAILURES if counts["failed"] else ()), output)
    return Report(
        passed=counts["passed"],
        failed=counts["failed"] if is_ours else 0,
        skipped=sum(counts[it] for it in ("skipped", "xfailed", "xpassed", "deselected")),
        doubt=doubt or (Doubt.NOT_LOADED if counts["error"] else None),
    )


def _is_same_file(printed: str, test: TestFile) -> bool:
    """Runners print a path from the root, from the current folder or from their configuration's."""
    theirs, ours = PurePosixPath(printed).parts[::-1], PurePosixPath(test.path).parts[::-1]
    return all(one in (other, "..") for one, other in zip(theirs, ours, strict=False))


# python -m unittest

_UNITTEST_SUMMARY = r"^Ran (\d{1,9}) tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(.*)$"
_UNITTEST_ERRORS: _Signs = (
    (r"^MemoryError\b", Doubt.KILLED),
    (r"unittest\.loader\._FailedTest|^(ModuleNotFound|Import)Error: ", Doubt.NOT_LOADED),
    (r", in (asyncS|s)etUp(Class|Module)?$", Doubt.NOT_LOADED),
)


def _read_unittest(output: str, test: TestFile) -> Report:
    ran, totals = (re.findall(_UNITTEST_SUMMARY, output, re.M) or [("0", "")])[-1]
    counts = Counter(
        {word: int(n) for word, n in re.findall(r"(\w[\w ]*)=(\d{1,9})", totals[:200])}
    )
    failed = counts["failures"] + counts["errors"]
    skipped = counts["skipped"] + counts["expected failures"] + counts["unexpected successes"]
    return Report(
        passed=max(0, int(ran) - failed - skipped),  # One test can fail in many subtests.
        failed=failed,
        skipped=skipped,
        doubt=_sign(_UNITTEST_ERRORS, output) if counts["errors"] else None,
    )


# node --test

_NODE_TOTAL = r"^[#ℹ] (pass|fail|cancelled|skipped|todo) (\d{1,9})$"
_NODE_SKIP = r"^ *(?:(?:not )?ok \d+ .* # (?:SKIP|TODO)|﹣ )"  # The totals leave out suites.
_NODE_SIGNS: _Signs = (
    (r"'testTimeoutFailure'|'test timed out after \d+ms'", Doubt.TIMED_OUT),
    (r"^ +signal: 'SIG|FATAL ERROR: .{0,100} out of memory", Doubt.KILLED),
)
_NODE_FAILURES: _Signs = (
    (r"failureType: 'hookFailed'|\bat (async )?TestHook\.run", Doubt.NOT_LOADED),
    (r"code: '(ERR_)?(MODULE_NOT_FOUND|REQUIRE_ESM|UNKNOWN_FILE_EXTENSION)'", Doubt.NOT_LOADED),
)


def _read_node(output: str, test: TestFile) -> Report:
    counts = Counter({word: int(n) for word, n in re.findall(_NODE_TOTAL, output, re.M)})
    # A file that declares no test, or ends outside any, is reported as a test under its own path.
    name = re.escape(PurePosixPath(test.path).name)
    as_a_whole = rf"^(?:(?:not )?ok \d+ -|[✔✖]) (?:\S*/)?{name}(?: \(.*\))?$"
    doubt = _sign(_NODE_SIGNS, output)
    if counts["cancelled"] or re.search(as_a_whole, output, re.M):
        doubt = doubt or Doubt.NOT_LOADED
    files = re.findall(r"(?<=[ '(])(?!node:)([^\s'(]+?):\d+:\d+", output)
    is_ours = not files or any(_is_same_file(it, test) for it in files)
    return Report(
        passed=counts["pass"],
        failed=counts["fail"] if is_ours else 0,
        skipped=len(re.findall(_NODE_SKIP, output, re.M)) or counts["skipped"] + counts["todo"],
        doubt=doubt or (_sign(_NODE_FAILURES, output) if counts["fail"] else None),
    )


# go test

_GO_SIGNS: _Signs = (
    (r"^panic: test timed out after |^\*\*\* Test killed", Doubt.TIMED_OUT),
    (r"^fatal error: |^signal: ", Doubt.KILLED),
)


def _read_go(output: str, test: TestFile) -> Report:
    """Other files of the package may have run too, so only this file's names count."""
    names = set(go_tests(test.text))
    results = re.findall(r"--- (PASS|FAIL|SKIP): (\w+)(/\S*)? \(", output)
    ended = {name: word for word, name, subtest in results if name in names and not subtest}
    counts = Counter(ended.values())
    doubt = _sign(_GO_SIGNS, output)
    if not counts["FAIL"] and len(ended) < len(names):
        has_started = any(f"=== RUN   {name}\n" in output for name in names - ended.keys())
        doubt = doubt or (Doubt.KILLED if has_started else Doubt.NOT_LOADED)
    # A panic ends the run, so the tests after it are as good as skipped.
    unfinished = len(names) - len(ended)
    return Report(
        passed=counts["PASS"],
        failed=counts["FAIL"],
        skipped=unfinished + sum(word == "SKIP" and name in names for word, name, _ in results),
        failed_elsewhere=any(word == "FAIL" and name not in names for word, name, _ in results),
        doubt=doubt,
    )


_RUNNERS = (
    Runner(
        (".py",),
        named=r"\bpy\.?test\b",
        speaks=_PYTEST_SPEAKS,
        read=_read_pytest,
    ),
    Runner((".py",), named=r"-m unittest\b", speaks=_UNITTEST_SUMMARY, read=_read_unittest),
    Runner(
        SCRIPT_SUFFIXES,
        named=r"\b(node|tsx)\b.{0,300} --test(?![\w-])",
        speaks=r"^[#ℹ] duration_ms \d|^Could not find '|^\S*node: bad option",
        read=_read_node,
    ),
    # Whatever runs a Go test is `go test`, or a wrapper of it.
    Runner((".go",), named="", speaks=r"(?!)", read=_read_go),
)
