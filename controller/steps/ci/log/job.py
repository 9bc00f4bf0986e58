"""Divides a log into the runner's steps, holding a bounded part of the few that matter."""

import re
import sys
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from controller.steps.ci.log.masking import Secrets
from controller.steps.ci.log.signals import ANNOTATION, VERDICT, Kind, classify, may_alarm, shape

_HELD = 2_000_000  # Bytes of a step's end, and as many again of what came before.
_MOST_FAILED = 3
_LONGEST_HEADER = 1_000  # Lines of script and variables.
_STARTS = "##[group]Run "
_POST = "Post job cleanup."
_ENDS = (_POST, "Cleaning up orphan processes", "Stop and remove container")
_ACTION = re.compile(r"[\w.-]++/[\w./-]++@\S++$|\./\.github/|docker://")

Numbered = tuple[int, str]  # A line and its position. Blank lines are kept, but not counted.


class Output:
    """A step's last lines, and from before them its first, and each new error with its context."""

    def __init__(self) -> None:
        self.count = 0
        self._end: deque[Numbered] = deque()
        self._end_size = 0
        self._kept: list[Numbered] = []
        self._kept_size = 0
        self._before: deque[Numbered] = deque(maxlen=8)
        self._to_follow = 50
        self._shapes: Counter[str] = Counter()

    def add(self, text: str) -> None:
        self.count += bool(text)
        self._end.append((self.count, text))
        self._end_size += _size(text)
        while self._end_size > _HELD:
            oldest = self._end.popleft()
            self._end_size -= _size(oldest[1])
            self._sift(oldest)

    def lines(self) -> list[Numbered]:
        return [*self._kept, *self._before, *self._end]

    def _sift(self, line: Numbered) -> None:
        self._before.append(line)
        if self._kept_size > _HELD:
            return
        if may_alarm(line[1]) and self._is_news(line[1]):
            self._to_follow = 30
        if self._to_follow:
            self._to_follow -= 1
            self._kept += self._before
            self._kept_size += sum(_size(text) for _, text in self._before)
            self._before.clear()

    def _is_news(self, text: str) -> bool:
        if len(self._shapes) > 10_000:
            self._shapes.clear()
        self._shapes[key := shape(text)] += 1
        if self._shapes[key] > 5:
            return False
        signal = classify(text)
        if signal.kind is Kind.FAILED_TEST or text.startswith(ANNOTATION):
            return True
        if signal.kind not in (Kind.ERROR, Kind.SUMMARY, Kind.DETAIL):
            return False
        # Errors that a program logs must leave room for a compiler's, and those for a failed test.
        return self._kept_size < _HELD * (0.75 if signal.location else 0.5)


def _size(text: str) -> int:
    return sys.getsizeof(text) + 100  # With its tuple and its number.


@dataclass
class Step:
    name: str = ""
    script: list[str] = field(default_factory=list)  # Or an action's inputs.
    is_shell: bool = False
    is_post: bool = False
    output: Output = field(default_factory=Output)
    is_container: bool = False  # The runner logs no error when such an action fails.
    has_error: bool = False
    has_verdict: bool = False
    earlier: list["Step"] = field(default_factory=list)  # Only for the first that failed.


@dataclass
class Job:
    name: str = ""
    failed: list[Step] = field(default_factory=list)
    last: Step = field(default_factory=Step)  # The last that was not clean-up.
    doubtful: Step | None = None  # The last that may have failed without the runner saying so.
    is_finished: bool = False


def read_job(lines: Iterable[str], secrets: Secrets) -> Job:
    reader = _Reader(secrets)
    for line in lines:
        reader.add(line)
    return reader.finish()


class _Reader:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._job = Job()
        self._step = self._job.last
        self._earlier: deque[Step] = deque(maxlen=2)
        self._header: list[str] = []

    def add(self, line: str) -> None:
        if self._header:
            if not line.startswith("##[") and len(self._header) < _LONGEST_HEADER:
                self._header.append(line)
                return
            self._end_header()
        if line.startswith(_STARTS):
            self._header = [line]
        elif line.startswith(_ENDS):
            self._job.is_finished = True
            self._start(Step(_POST.rstrip("."), is_post=True))
        elif line.startswith("Complete job name: ") and not self._job.name:
            self._job.name = line.partition(": ")[2]
        else:
            self._add_output(line)

    def finish(self) -> Job:
        if self._header:
            self._end_header()
        self._end_step(is_last=True)
        return self._job

    def _add_output(self, line: str) -> None:
        if line.startswith(ANNOTATION):
            self._step.has_error = True
            self._step.has_verdict |= bool(VERDICT.match(line))
        elif line.startswith(("##[endgroup]", "##[debug]", "##[start-action", "##[end-action")):
            return
        elif line.startswith("##[command]") and "docker run" in line:
            self._step.is_container = True
        elif "::add-mask::" in line:
            self._secrets.learn(line.partition("::add-mask::")[2])
        self._step.output.add(line)

    def _end_header(self) -> None:
        (title, *block), self._header = self._header, []
        command = title.removeprefix(_STARTS)
        settings = (i for i, it in enumerate(block) if it == "env:" or it.startswith("shell: "))
        end = next(settings, len(block))
        is_action = bool(_ACTION.match(command)) or block[:1] == ["with:"]
        if not is_action and end == len(block) and block[:1] not in ([], [command]):
            for line in (title, *block):  # A program's own group, whose title starts with "Run".
                self._add_output(line)
            return
        self._secrets.learn_variables(block if is_action else block[end:])
        script = [command, *block[:end]] if is_action else block[:end] or [command]
        self._start(Step(f"Run {command}", [it for it in script if it][:200], not is_action))

    def _start(self, step: Step) -> None:
        self._end_step(is_last=False)
        self._step = step
        if not step.is_post:
            self._job.last = step

    def _end_step(self, *, is_last: bool) -> None:
        step, failed = self._step, self._job.failed
        # A script that passed may still have printed annotations. An action has no verdict.
        if step.has_verdict or (step.has_error and (is_last or not step.is_shell)):
            if not failed:
                step.earlier = list(self._earlier)
                self._earlier.clear()
            if not (step.is_post and failed):
                failed[_MOST_FAILED - 1 :] = [step]
        elif step.has_error or step.is_container:
            self._job.doubtful = step
        elif step.is_shell and step.output.count and not failed:
            self._earlier.append(step)
