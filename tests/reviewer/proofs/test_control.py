"""A control is the test, with a failure put first in each of its tests."""

import pytest

from controller.reviewer.proofs.control import control_for

PYTHON = '''\
"""def test_in_text(): pass"""
ran = []
def test_plain():
    # A comment (with a colon):
    for _ in "a":
        return
def test_one_line(): return
class TestGroup:
\tdef test_method(
\t\tself, given="):",  # Why.
\t) -> None:  # Why.
\t\t"""Text."""
def helper(): return "kept"
'''


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_python_test_fails_and_the_rest_is_kept(line_end):
    exec(control_for("test_a.py", PYTHON.replace("\n", line_end)), names := {})

    for test in (names["test_plain"], names["test_one_line"], names["TestGroup"]().test_method):
        with pytest.raises(AssertionError):
            test()
    assert (names["helper"](), names["__doc__"]) == ("kept", "def test_in_text(): pass")


def test_a_scripts_checks_fail_only_if_it_calls_them():
    exec(control_for("check.py", "def check():\n    assert(1 == 1), 'why'\n"), names := {})
    with pytest.raises(AssertionError):
        names["check"]()


def test_a_script_with_no_test_function_fails_as_a_whole():
    with pytest.raises(AssertionError):
        exec(control_for("check.py", "import sys\nsys.exit(0)\n"))
    assert control_for("check.rb", "#!/usr/bin/ruby\nputs 1") == "#!/usr/bin/ruby\nexit 1;\nputs 1"
