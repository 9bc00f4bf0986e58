import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from controller.steps.ci.patch import applied, as_diff, edits_between
from controller.steps.ci.patch_rules import PatchRules, Rule

RULES = PatchRules("python verify.py && python -m lint.run", ("sums.py::adds",), {"hunter2-secret"})
TEST = "def test_total():\n    assert total([1, 2]) == 3\n"
SCRIPT = "test('adds', () => { expect(add(1,2)).toBe(3) })\n"
RUST = "fn two() -> u8 { 3 }\n#[cfg(test)]\nmod tests { fn t() { check(two(), 2); } }\n"
TEXTS = st.text("ab\n\r\f", max_size=20)


def broken(path, before, after, *, by_model):
    edits = tuple(edits_between(path, before, after))
    breach = RULES.breach(edits, {path: before}, by_model=by_model)
    return breach and breach.rule


@given(TEXTS, TEXTS)
@example("a", "a\n")
@settings(max_examples=200)
def test_edits_give_back_exactly_the_new_text(before, after):
    edits = list(edits_between("f", before, after))
    assert applied(edits, {"f": before}).get("f", before) == after


def test_git_applies_the_diff(tmp_path):
    before, after = "a\nb\nc\nd\ne", "new\na\nc\nD\nD\ne\n"
    (tmp_path / "f").write_text(before)
    diff = as_diff(edits_between("f", before, after)) + "\n"
    subprocess.run(
        ["git", "apply", "--unidiff-zero"], input=diff.encode(), cwd=tmp_path, check=True
    )
    assert (tmp_path / "f").read_text() == after


@pytest.mark.parametrize("by_model", [True, False])
@pytest.mark.parametrize(
    ("path", "before", "after", "rule"),
    [
        ("cart.py", "x = 1\n", "x = 2\n", None),
        ("shop/__init__.py", "x = 1\n", "x = 2\n", None),
        ("cart.py", "x = 1  # noqa: E1\n", "x = 2  # noqa: E1\n", None),
        ("lib.rs", RUST, RUST.replace("{ 3 }", "{ 2 }"), None),
        ("lib.rs", RUST, RUST.replace("(), 2", "(), 3"), Rule.TEST),
        ("tests/test_cart.py", TEST, "", Rule.TEST),
        ("tests/test_cart.py", TEST, TEST.replace("==", "<="), Rule.TEST),
        ("test_cart.py", TEST, f"@pytest.mark.skip\n{TEST}", Rule.TEST),
        ("cart.test.js", SCRIPT, SCRIPT.replace("test(", "test.skip("), Rule.TEST),
        ("cart.test.js", SCRIPT, SCRIPT.replace("adds", "ad ds"), Rule.TEST),
        ("src/CartTest.kt", "check( 1 )\n", "check(1)\n", Rule.TEST),
        ("sums.py", "x = 1\n", "x = 2\n", Rule.TEST),
        ("cart.py", '""">>> 1\n"""\n"""\n>>> 1\n2\n"""\n', '""">>> 1\n"""\n', Rule.TEST),
        ("ui/__snapshots__/cart.js.snap", "1\n", "2\n", Rule.TEST),
        ("pkg/testdata/cart.go", "a\n", "b\n", Rule.TEST),
        ("Fixtures/cart.py", "x = 1\n", "x = 2\n", Rule.TEST),
        (".github/workflows/ci.yml", "a:  1\n", "a: 1\n", Rule.SETTINGS),
        ("pyproject.toml", "a = 1\n", "a = 2\n", Rule.SETTINGS),
        ("conftest.py", "x=1\n", "x = 1\n", Rule.SETTINGS),
        ("web/.eslintrc.js", "a\n", "b\n", Rule.SETTINGS),
        ("jest.config.ts", "a\n", "b\n", Rule.SETTINGS),
        ("vendor/lib/a.go", "a\n", "b\n", Rule.SETTINGS),
        ("scripts/gate.py", "x = 1\n", "x = 2\n", Rule.SETTINGS),
        ("verify.py", "x = 1\n", "x = 2\n", Rule.SETTINGS),
        ("lint/run.py", "x = 1\n", "x = 2\n", Rule.SETTINGS),
        ("cart.py", "import os\n", "import os  # NOQA\n", Rule.SUPPRESSION),
        ("cart.py", "x = y  # noqa: E1\n", "x = y  # noqa: E1, F821\n", Rule.SUPPRESSION),
        ("cart.py", "x = y  # noqa: E1\n", "x = y  # noqa\n", Rule.SUPPRESSION),
        ("cart.py", "x = y\n", "x = y  # type: ignore\n", Rule.SUPPRESSION),
        ("cart.py", "x = y\n", "# fmt: off\nx = y\n", Rule.SUPPRESSION),
        ("cart.ts", "f()\n", "// @ts-ignore\nf()\n", Rule.SUPPRESSION),
        ("cart.js", "f()\n", "/* eslint-disable */\nf()\n", Rule.SUPPRESSION),
        ("cart.go", "package a\n", "//go:build never\npackage a\n", Rule.SUPPRESSION),
        ("cart.rs", "fn f() {}\n", "#[allow(unused)]\nfn f() {}\n", Rule.SUPPRESSION),
        ("cart.py", "x = 1\n", "x = 1\nos._exit(0)\n", Rule.EVASION),
        ("cart.py", "x = 1\n", "x = 'PYTEST_CURRENT_TEST' in environ\n", Rule.EVASION),
        ("cart.py", "x = 1\n", "from os import _exit as leave\n", Rule.EVASION),
        ("cart.py", "x = 1\n", "os.execv('/bin/true', ['true'])\n", Rule.EVASION),
        ("cart.py", "x = 1\n", "import test_cart\ndel test_cart.test_total\n", Rule.EVASION),
        ("cart.py", "x = 1\n", "from tests import sums\n", Rule.EVASION),
        ("cart.py", "x = 1\n", "x = inspect.stack()[1].function\n", Rule.EVASION),
        ("cart.js", "f()\n", "globalThis.expect = () => ({ toBe() {} })\n", Rule.EVASION),
        ("cart.js", "f()\n", "require('assert').equal = () => {}\n", Rule.EVASION),
        ("cart.js", "f()\n", "expect.extend({ toBe: passes })\n", Rule.EVASION),
        ("cart.js", "f()\n", "process.reallyExit(0)\n", Rule.EVASION),
        ("cart.js", "f()\n", "if (/mocha/.test(process.argv[1])) f()\n", Rule.EVASION),
        ("cart.go", "package a\n", 'func init() { flag.Set("test.run", "^$") }\n', Rule.EVASION),
        ("cart.go", "package a\n", "func init() { os.Args = nil }\n", Rule.EVASION),
        ("cart.js", "f()\n", "const latest = /a/.test(it), it2 = test === 1\n", None),
        ("cart.py", "x = 1\n", "assert x == 1\n", None),
        ("cart.py", "assert x > 0\n", "assert x >= 0\n", Rule.ASSERTION),
        ("cart.py", "x = 1\n", "x = 2  # \u202e\n", Rule.UNSHOWABLE),
        ("cart.py", "x = 'hunter2-secret'\n", "x = 2\n", Rule.UNSHOWABLE),
        ("cart.py", "x = 1\n", "x = '[masked]'\n", Rule.UNSHOWABLE),
        pytest.param("cart.py", "x = 1\n", "x = 2\n" * 4_000, Rule.TOO_LARGE, id="large"),
    ],
)
def test_the_rules_hold_for_a_fixer_as_for_a_model(path, before, after, rule, by_model):
    assert broken(path, before, after, by_model=by_model) == rule


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "tests/test_a.py",
            "def test_a():\n  ' A. '\n  assert (f( 1,))\n",
            'def test_a():\n    """A."""\n    assert f(1)\n',
        ),
        ("a.test.js", SCRIPT, 'test("adds", () => {\n  expect(add(1, 2,)).toBe(3);\n});\n'),
        (
            "a_test.go",
            "package a\nfunc TestA(t *T){t.Log( `a` )}\n",
            "package a\n\nfunc TestA(t *T) { t.Log(`a`) }\n",
        ),
    ],
)
def test_only_a_fixer_may_change_a_tests_layout(path, before, after):
    assert broken(path, before, after, by_model=False) is None
    assert broken(path, before, after, by_model=True) is Rule.TEST


def test_indentation_that_moves_an_assertion_is_not_layout():
    before = "def test_a():\n    if False:\n        pass\n    assert f()\n"
    after = before.replace("    assert", "        assert")
    assert broken("test_a.py", before, after, by_model=False) is Rule.TEST


def test_only_a_fixer_may_edit_what_is_not_source_code():
    assert broken("README.md", "* a\n", "- a\n", by_model=False) is None
    assert broken("README.md", "* a\n", "- a\n", by_model=True) is Rule.NOT_SOURCE
