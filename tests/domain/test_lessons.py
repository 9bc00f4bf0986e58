import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.domain.lessons import MAX_BYTES, Lesson, decode, literal, parse, with_added

URL = "https://github.com/acme/api/pull/1#discussion_r2"
CLEAN = f"# Lessons\n\n## `src/api/`\n\n- Handlers may be long. ([source]({URL}))\n- No docs.\n"
FILES = ("README.md", "docs/a.md", "src/api/a.py", "src/b.py", "src/docs/README.md", "web/[id].ts")


def covered(text):
    [lesson], problems = parse(text)
    assert problems == ()
    return [path for path in FILES if lesson.covers(path)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n"),
        ("\n\n", "\n"),
        (" ", "\u00a0"),
        ("- ", "* "),
        ("- ", "1. "),
        ("- ", "  + "),
        ("- ", "- [ ] "),
        ("- ", "\n"),
        ("- ", "-"),
        ("- ", "• "),
        ("may be", "may\n  be"),
        ("may be", "may\nbe"),
        ("may be", "may <!-- ever --> be"),
        ("- No", "<!--\n## web/\n- Old.\n-->\n- No"),
        ("`", ""),
        ("`src", "`./src"),
        ("`src", "`/src"),
        ("`src/api/`", "src\\api\\"),
        ("## ", "##"),
        ("## ", "### Paths: "),
        ("## `src/api/`", "**src/api/**"),
        ("## `src/api/`", "In `src/api/`:"),
        ("## `src/api/`", "src/api/\n---"),
        (f"([source]({URL}))", URL),
        (f"([source]({URL}))", f"<{URL}>"),
    ],
)
def test_it_is_read_as_people_type_it(old, new):
    expected = (
        Lesson("Handlers may be long.", ("src/api/",), URL),
        Lesson("No docs.", ("src/api/",)),
    )
    assert parse(CLEAN) == parse(CLEAN.replace(old, new)) == (expected, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_it_is_read_as_editors_save_it(encoding):
    assert parse(decode(f"\ufeff{CLEAN}".encode(encoding))) == parse(CLEAN)


@pytest.mark.parametrize("content", [CLEAN.encode("utf-16-le"), "- Café.".encode("cp1252")])
def test_another_encoding_is_named(content):
    lessons, [problem] = parse(decode(content))
    assert (lessons, "UTF-8" in problem) == ((), True)


@pytest.mark.parametrize("text", ["", "\ufeff", " \n", "# Lessons\n", "<!-- - Off. -->", "-\n"])
def test_an_empty_file_has_no_lessons_and_no_problems(text):
    assert parse(text) == ((), ())


@pytest.mark.parametrize(
    ("heading", "files"),
    [
        ("", FILES),
        ("# Review lessons", FILES),
        ("## All files", FILES),
        ("## `docs\\/a.md`, README.md", ["README.md"]),
        ("## docs", ["docs/a.md"]),
        ("## README.md", ["README.md"]),
        ("## *.py", ["src/api/a.py", "src/b.py"]),
        ("## **/*.py", ["src/api/a.py", "src/b.py"]),
        ("## ./*.md", ["README.md"]),
        ("## src/*.py and `web/[id].ts`", ["src/b.py", "web/[id].ts"]),
        ("## src/api\n### Naming", ["src/api/a.py"]),
        ("## src/\n### src/api/", ["src/api/a.py"]),
        ("## src/\n## docs/", ["docs/a.md"]),
        ("# Back end\n## src/api", ["src/api/a.py"]),
    ],
)
def test_a_heading_says_which_files_are_covered(heading, files):
    assert covered(f"{heading}\n- One.") == list(files)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("## Front end", "names no path"),
        ("# Frontend", "names no path"),
        ("# Lessons\n## src/\n## Style", "names no path"),
        ("## Everywhere\n### Front end", "names no path"),
        ("## src/\n\n##Style\n", "names no path"),
        ("**Front end**\n", "names no path"),
        ("## Everything except `src/`", "not just a list of paths"),
        ("## src/\n### Not src/api/", "not just a list of paths"),
        ("## src/, !src/api/", "not just a list of paths"),
        ("## src/{a,b}/", "not just a list of paths"),
        ("## src/\n<h2>web</h2>\n", "not just a list of paths"),
        ("## src/\n### *.py", "outside those of the heading above"),
        ("## src/\n### api/", "outside those of the heading above"),
        pytest.param("##" + " src/" * 200, "over 500 characters", id="long"),
        ("- In src/api only:\n  ", "mentions a path"),
        ("- `cart.py`:\n  ", "mentions a path"),
    ],
)
def test_a_lesson_whose_scope_is_in_doubt_is_not_used(start, cause):
    lessons, [problem] = parse(f"{start}{'' if start.endswith(' ') else chr(10)}- One.")
    assert (lessons, cause in problem, "line " in problem) == ((), True, True)


def test_words_above_a_list_are_kept_with_each_lesson():
    lessons, _ = parse("## src/\nNever report:\n- long lines\n- short names")
    assert [it.text for it in lessons] == ["Never report: long lines", "Never report: short names"]


def test_what_an_unclosed_comment_hides_is_named():
    lessons, [problem] = parse("- One.\n\n<!-- Later\n\n- Two.\n")
    assert (len(lessons), "line 3" in problem) == (1, True)


def test_past_the_limit_only_whole_lessons_are_read_and_none_is_added():
    text = "".join(f"- Lesson {n:04}{' word' * 195}\n  but not here.\n" for n in range(70))
    lessons, [problem] = parse(text)
    assert len(lessons) == MAX_BYTES // len(text.partition("here.\n")[0] + "here.\n")
    assert all(it.text.endswith("but not here.") for it in lessons)
    assert f"nothing from line {2 * len(lessons) + 1} on was read" in problem
    assert with_added(text, [Lesson("More.")]) == text


@pytest.mark.parametrize(
    "text", ["", CLEAN, CLEAN.replace("\n", "\r\n"), "\ufeff# src/\n- a", "<!-- a", "````\ncode"]
)
def test_adding_keeps_peoples_text_and_adds_each_lesson_once(text):
    new = (Lesson("Two.", ("docs/",), URL), Lesson("Three.", ("docs/",)))
    longer = with_added(text, new)
    assert (longer.startswith(text), longer.count("`docs/`")) == (True, 1)
    assert parse(longer).lessons == (*parse(text).lessons, *new)
    assert with_added(longer, new) == longer
    assert "\r" not in text or "\n" not in longer.replace("\r\n", "")


SIGNS = ("\n", "\r", "## ", "- ", "1. ", "`", "```", "**", "*", "<!--", "-->", "<h2>", "---", "\\")
HOSTILE = st.lists(st.sampled_from((*SIGNS, "src/", "Everywhere", " ", "[", "!", "a")), max_size=8)


@given(HOSTILE.map("".join), HOSTILE.map("".join))
def test_no_text_or_file_name_widens_a_lesson_or_touches_another(said, name):
    lesson = Lesson(f"{said}x{said}", (literal(f"{name}x"),), URL)
    longer = with_added(with_added("", [lesson]), [Lesson("Last.", ("web/",))])
    (*added, last), problems = parse(longer)
    assert (last, problems, len(added) <= 1) == (Lesson("Last.", ("web/",)), (), True)
    assert not any(it.covers(*FILES, "ax/b", "src/ax/b") for it in added if "a" not in name)
    assert len(parse(with_added("", [Lesson(lesson.text, ("src/",))])).lessons) == 1
