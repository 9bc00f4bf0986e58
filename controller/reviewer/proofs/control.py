"""Makes a control: the same file, in which each test fails at its first statement.

It keeps the test's path, names, imports and marks, so a runner that is rigged by any of those
passes it too. Patterns are enough to find the tests: one that they miss passes in the control,
and then no finding is cleared.
"""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")

_QUOTED = r""" "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'? """
_SLASHED = r" //[^\n]* | /\*.*?(?:\*/|\Z) "
_PYTHON_TEXT = re.compile(
    rf"\#[^\n]* | (\"{{3}}|'{{3}}) (?:\\.|.)*? (?:\1|\Z) | {_QUOTED}", re.VERBOSE | re.DOTALL
)
_SCRIPT_TEXT = re.compile(rf"{_SLASHED} | `(?:\\.|[^`\\])*+`? | {_QUOTED}", re.VERBOSE | re.DOTALL)
_GO_TEXT = re.compile(rf"{_SLASHED} | `[^`]*+`? | {_QUOTED}", re.VERBOSE | re.DOTALL)

_PYTHON_TEST = re.compile(
    r"\bdef[ ]+test\w*+ .{0,2000}? \) [ ]*+ (?:->[^:\n]*+)? : (?:[ ~\r]*\n)*+ (?P<indent>[ \t]*)",
    re.VERBOSE | re.DOTALL,
)
_PYTHON_ASSERT = re.compile(r"\bassert\b")  # In a script, whose checks may never be called.
_CALLBACK = r"""
    .{0,2000}? (?: => \s*+ \{? | \bfunction\b [^(]{0,200}+ \( [^)]{0,200}+ \) [^{]{0,200}+ \{ )
"""
_SCRIPT_TEST = re.compile(
    rf"(?<![\w.$]) (?:test|it) (?:\.\w+)*+ \s*+ \( {_CALLBACK}", re.VERBOSE | re.DOTALL
)
# For a file that imports `test` under another name: any call with a title and a callback.
_TITLED_CALL = re.compile(
    rf'(?<![\w.$]) (?!describe|suite|context) \w++ \( \s*+ "++ , {_CALLBACK}',
    re.VERBOSE | re.DOTALL,
)
_GO_TEST = re.compile(
    r"^func[ ]+ (?P<name>Test(?![a-z])\w*+) [ ]*\( \s*+ (?:(?P<t>\w++)\s*\*)? [^()]*+ \) \s*+ \{",
    re.VERBOSE | re.MULTILINE,
)
# What `assert` throws, for a rig that swallows only that.
_THROW = 'throw Object.assign(new Error(), { name: "AssertionError", code: "ERR_ASSERTION" });'


def control_for(path: str, test: str) -> str:
    suffix = PurePosixPath(path).suffix
    if suffix == ".py":
        return (
            _insert(test, _PYTHON_TEXT, _PYTHON_TEST, _fail_python)
            or _insert(test, _PYTHON_TEXT, _PYTHON_ASSERT, lambda _: " False; assert")
            or "assert False\n"
        )
    if suffix in SCRIPT_SUFFIXES:
        return (
            _insert(test, _SCRIPT_TEXT, _SCRIPT_TEST, _fail_script)
            or _insert(test, _SCRIPT_TEXT, _TITLED_CALL, _fail_script)
            or f"{_THROW}\n"
        )
    if suffix == ".go":
        return _insert(test, _GO_TEXT, _GO_TEST, _fail_go) or test
    # This fails in a shell, Ruby and Perl. In most other languages it does not compile.
    first, _, rest = test.partition("\n")
    return f"{first}\nexit 1;\n{rest}" if first.startswith("#!") else f"exit 1;\n{test}"


def go_tests(test: str) -> list[str]:
    return [found["name"] for found in _GO_TEST.finditer(_code_only(test, _GO_TEXT))]


def _code_only(source: str, text: re.Pattern[str]) -> str:
    """Blanks comments with `~` and strings with `"`, and moves nothing."""
    return text.sub(lambda found: ("~" if found[0][0] in "#/" else '"') * len(found[0]), source)


def _insert(
    source: str,
    text: re.Pattern[str],
    opening: re.Pattern[str],
    failure: Callable[[re.Match[str]], str],
) -> str | None:
    """Puts a failure after each opening. None if there is no opening."""
    tests = list(opening.finditer(_code_only(source, text)))
    for found in reversed(tests):
        source = source[: found.end()] + failure(found) + source[found.end() :]
    return source if tests else None


def _fail_python(test: re.Match[str]) -> str:
    is_one_line = not test[0].removesuffix(test["indent"]).endswith("\n")
    return "assert False; " if is_one_line else f"assert False\n{test['indent']}"


def _fail_script(test: re.Match[str]) -> str:
    return f" {_THROW}" if test[0].endswith("{") else f"(() => {{ {_THROW} }})() || "


def _fail_go(test: re.Match[str]) -> str:
    return ' panic("");' if test["t"] in (None, "_") else f" {test['t']}.FailNow();"
