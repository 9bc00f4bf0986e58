import pytest

from controller.domain.lessons import LESSONS_FILE
from controller.domain.paths import matcher
from controller.git import local
from controller.reviewer import lessons

from .changes import Link, review_input


def found(base):
    with local.empty_repository() as repository:
        inputs = review_input(repository, base, {"src/a.py": "New."})
        read = lessons.for_files(inputs.reader, inputs.scope)
    return [it.text for it in read.shown.values()], read.problems


@pytest.mark.parametrize(
    "base",
    [
        {".github/pullwarden/Lessons.md": "- One."},
        {LESSONS_FILE: Link("../../docs/lessons.md"), "docs/lessons.md": "- One."},
        {".github/pullwarden": Link("../docs"), "docs/lessons.md": "- One."},
    ],
)
def test_the_file_is_found_in_any_case_and_through_links(base):
    assert found(base) == (["One."], ())


@pytest.mark.parametrize(
    ("target", "cause"), [("/etc/a.md", "outside"), ("lessons.md", "loop"), ("b.md", "no file")]
)
def test_a_link_that_leads_nowhere_is_named(target, cause):
    shown, [problem] = found({LESSONS_FILE: Link(target)})
    assert (shown, cause in problem) == ([], True)


def test_those_that_name_paths_are_the_last_to_be_left_out():
    general = "".join(f"- {n}{' word' * 200}\n" for n in range(10))
    shown, [problem] = found({LESSONS_FILE: f"{general}## src/\n- Near.\n## web/\n- Far.\n"})
    assert (shown[0], len(shown), "Far." in shown) == ("Near.", 8, False)
    assert problem.startswith("3 lessons for these files did not fit in 8,000 characters")


def test_no_pattern_is_compiled_for_files_that_lack_its_words(monkeypatch):
    compiled = []
    monkeypatch.setattr(
        "controller.domain.lessons.matcher", lambda it: compiled.append(it) or matcher(it)
    )
    elsewhere = "".join(f"## src/{n}/*.py\n- Far.\n" for n in range(100))
    assert found({LESSONS_FILE: f"{elsewhere}## src/*.py\n- Near.\n"}) == (["Near."], ())
    assert compiled == [["/src/*.py"]]
