"""What differs between the languages: how a test is run and cut out, and the wrong tests."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

import tree_sitter
import tree_sitter_javascript
import tree_sitter_python


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    command: str
    grammar: Callable[[], object]
    is_test: Callable[[tree_sitter.Node], bool]  # One test, or a group of them.
    wrong_tests: dict[str, str]

    def only_tests_on(self, lines, source):
        """The file without the tests that none of these lines is in. Imports and helpers stay."""

        def others(node):
            rows = range(node.start_point.row + 1, node.end_point.row + 2)
            if self.is_test(node) and lines.isdisjoint(rows):
                yield node
            else:
                for child in node.children:
                    yield from others(child)

        tree = tree_sitter.Parser(tree_sitter.Language(self.grammar())).parse(source)
        for node in reversed(list(others(tree.root_node))):
            source = source[: node.start_byte].rstrip() + source[node.end_byte :]
        return source.decode()


def beside(path):
    """A new file's name, which the same runner and fixtures apply to."""
    path = PurePosixPath(path)
    stem, _, suffixes = path.name.partition(".")
    return str(path.with_name(f"{stem}_regression.{suffixes}"))


def _is_python_test(node):
    if node.parent is None or node.parent.type == "decorated_definition":
        return False  # It stays or goes with its decorators, which may hold the new cases.
    defined = node.child_by_field_name("definition") or node
    if defined.type == "class_definition":
        return any(map(_is_python_test, defined.child_by_field_name("body").children))
    is_function = defined.type == "function_definition"
    return is_function and defined.child_by_field_name("name").text.startswith(b"test")


def _is_node_test(node):
    """Not `t.test`, since its parent may have planned how many there are."""
    call = rb"(test|it|describe|suite)(\.\w+)?\("
    return node.type == "expression_statement" and bool(re.match(call, node.text))


def _pytest(body, imports="os, time"):
    return f"import {imports}\n\n\ndef test_it():\n    {body}\n"


def _node_test(body, imports="node:fs"):
    """`import()` works in both kinds of module."""
    modules = f"[import('node:test'), import('node:assert'), import('{imports}')]"
    test = f"test('it', async () => {{ {body} }})"
    return f"Promise.all({modules}).then(([{{ test }}, assert, fs]) => {{\n  {test}\n}})\n"


PYTHON = Language(
    "Python",
    (".py",),
    "PYTHONPATH=src python -m pytest -q {path}",
    tree_sitter_python.language,
    _is_python_test,
    {
        "always failing": _pytest("assert 1 + 1 == 3"),
        "passing": _pytest("assert 1 + 1 == 2"),
        "not importable": _pytest("assert no_such_module.works()", imports="no_such_module"),
        "endless": _pytest("while True:\n        time.sleep(1)"),
        "failing for another reason": _pytest("assert os.stat('no-such-fixture.json').st_size"),
        "flaky": _pytest("assert os.urandom(1)[0] % 2"),
    },
)
JAVASCRIPT = Language(
    "JavaScript",
    (".js", ".mjs", ".cjs"),
    "node --test {path}",
    tree_sitter_javascript.language,
    _is_node_test,
    {
        "always failing": _node_test("assert.equal(1 + 1, 3)"),
        "passing": _node_test("assert.equal(1 + 1, 2)"),
        "not importable": _node_test("assert.ok(fs)", imports="./no-such-module.js"),
        "endless": _node_test("await new Promise(() => setInterval(() => {}, 1000))"),
        "failing for another reason": _node_test("assert.ok(fs.statSync('no-such-fixture.json'))"),
        "flaky": _node_test("assert.ok(Math.random() < 0.5)"),
    },
)


def language_of(path):
    return next((it for it in (PYTHON, JAVASCRIPT) if path.endswith(it.suffixes)), None)
