"""The base branch's lessons that bear on a change, and which findings they may leave out.

A model never drops a finding for a lesson. It reports the finding and names the lesson, so that
the host can check that, and people can see what each lesson costs them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import filterfalse, islice
from typing import TypeVar

from pydantic import BaseModel, Field, create_model

from controller.domain.diff import FileDiff
from controller.domain.finding import Finding
from controller.domain.lessons import (
    EVERYWHERE,
    LESSONS_FILE,
    MAX_BYTES,
    Files,
    Lesson,
    Parsed,
    decode,
    parse,
)
from controller.domain.markdown import code
from controller.domain.pull_request import digest
from controller.domain.text import counted, shorten
from controller.git.repository import Repository
from controller.llm.tools import render
from controller.reviewer.change import Reader, ReviewInput
from controller.reviewer.guidelines import Unreadable, resolved
from controller.reviewer.source import Source

MAX_CHARACTERS = 8_000
_MAX_PROBLEMS = 5

_Report = TypeVar("_Report", bound=BaseModel)


class NamesLesson(BaseModel, frozen=True):
    lesson: str | None = Field(
        default=None, description="The id of a lesson that says not to raise this, if one does."
    )


@dataclass(frozen=True)
class Lessons:
    """With none shown, a model's prompt and tools hold no trace of lessons."""

    shown: Mapping[str, Lesson] = field(default_factory=dict)  # By id.
    problems: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()  # The paths of every lesson in the file, shown or not.

    @property
    def digest(self) -> str:
        return digest(*sorted(self.shown)) if self.shown else ""

    @property
    def instructions(self) -> str:
        return render(__package__, "lessons-instructions.md") if self.shown else ""

    def text(self, source: Source) -> str:
        rows = [_row(name, lesson) for name, lesson in self.shown.items()]
        return source.masked(render(__package__, "lessons.md", rows=rows)) if rows else ""

    def schema(self, report: type[_Report]) -> type[_Report]:
        return _naming_a_lesson(report) if self.shown else report

    def ruling(self, name: str, finding: Finding) -> tuple[Lesson | None, str]:
        """The named lesson if it may leave the finding out, and what to tell the model."""
        lesson = self.shown.get(name.strip().casefold())
        if lesson is None:
            return None, "No lesson has that id, so the finding stands."
        if not lesson.covers(finding.path):
            return None, "That lesson is not for this file, so the finding stands."
        if not finding.is_excusable:
            return None, "No lesson excuses a critical or proved finding, so it stands."
        return lesson, "It is listed with that lesson, unless it is also reported without one."


def for_files(reader: Reader, files: Sequence[FileDiff]) -> Lessons:
    """Where not all fit, those that name paths come before those for everywhere."""
    lessons, problems = _read(reader.repository, reader.base)
    is_changed = cache(Files(file.path for file in files).has_match)
    shown, room, left_out = {}, MAX_CHARACTERS, 0
    for lesson in sorted(lessons, key=lambda it: it.paths == EVERYWHERE):
        name = digest(lesson.text, *lesson.paths)[:6]
        if name in shown or not any(map(is_changed, lesson.paths)):
            continue
        if (size := len(_row(name, lesson))) > room:
            left_out += 1
        else:
            shown[name], room = lesson, room - size
    if left_out:
        unfit = f"{counted(left_out, 'lesson')} for these files did not fit"
        problems = (f"{unfit} in {MAX_CHARACTERS:,} characters; shorten or narrow some", *problems)
    return Lessons(shown, problems, _patterns(lessons))


def notes(lessons: Lessons, inputs: ReviewInput, source: Source) -> Iterator[str]:
    """For the check. An edit's problems are told now, while they are easy to mend."""

    def listed(problems: Sequence[str]) -> str:
        named = [code(source.masked(shorten(it, 300))) for it in problems[:_MAX_PROBLEMS]]
        more = len(problems) - len(named)
        return "; ".join(named) + f"; and {more:,} more" * bool(more)

    def unmatched(patterns: Sequence[str]) -> str:
        trees = map(source.repository.tree, (inputs.reader.base, inputs.change.head))
        files = Files({path for tree in trees for path in tree})
        return listed(list(islice(filterfalse(files.has_match, patterns), _MAX_PROBLEMS)))

    if lessons.problems:
        yield f"Not all of {code(LESSONS_FILE)} was used: {listed(lessons.problems)}."
    if lessons.patterns and (named := unmatched(lessons.patterns)):
        yield f"{code(LESSONS_FILE)} names paths that match no file: {named}."
    if any(file.path.casefold() == LESSONS_FILE for file in inputs.change.files):
        edited, problems = _read(source.repository, inputs.change.head)
        unused = f" Not all of it will be used: {listed(problems)}." if problems else ""
        yield f"This change edits the lessons file, which takes effect once it is merged.{unused}"
        if named := unmatched(_patterns(edited)):
            yield f"Its new version names paths that match no file: {named}."


def _patterns(lessons: Sequence[Lesson]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for lesson in lessons for path in lesson.paths))


def _read(repository: Repository, commit: str) -> Parsed:
    tree = repository.tree(commit)
    in_any_case = (it for it in tree if it.casefold() == LESSONS_FILE)
    path = LESSONS_FILE if LESSONS_FILE in tree else next(in_any_case, LESSONS_FILE)
    try:
        target = resolved(repository, commit, path)
    except Unreadable as error:
        return Parsed(problems=(str(error),))
    if target not in tree:
        return Parsed(problems=("it links to no file in the repository",) * (path in tree))
    if (content := repository.read(commit, target)) is None:
        return Parsed(problems=(f"it is far over {MAX_BYTES:,} bytes, so none of it was read",))
    return parse(decode(content[: 4 * MAX_BYTES]))  # Enough to be over the limit in UTF-16 too.


def _row(name: str, lesson: Lesson) -> str:
    scope = "every file" if lesson.paths == EVERYWHERE else ", ".join(lesson.paths)
    return f"id {name}, for {scope}: {lesson.text}"


@cache
def _naming_a_lesson(report: type[_Report]) -> type[_Report]:
    return create_model(report.__name__, __base__=(NamesLesson, report))  # type: ignore[arg-type]
