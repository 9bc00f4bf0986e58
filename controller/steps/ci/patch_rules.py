"""What a mend may not change. The quickest way to green is to stop checking, so doubt refuses.

The rules read only paths and text. They cannot tell a true fix from code that merely suits the
test, which is why a person has to ask for each commit.
"""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath

from controller.domain.frozen import Frozen
from controller.domain.markdown import code, printable
from controller.domain.paths import machine_made
from controller.domain.secrets import MASK, mask
from controller.reviewer.analysis import analyser
from controller.reviewer.proofs.testfile import is_configuration
from controller.reviewer.retrieval import outline, parser_process
from controller.reviewer.suggestions import is_protected
from controller.steps.ci.patch import Edit, applied, as_diff

MAX_FILES = 20
MAX_DIFF_BYTES = 20_000

# A model may edit nothing else: a script, a schema or data may well be what the job checks against.
_SOURCE = (
    ".py", ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte", ".java", ".kt",
    ".scala", ".rs", ".rb", ".php", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".swift", ".dart",
)  # fmt: skip
_PACKAGE_FILES = ("__init__.py", "__main__.py")  # Only a new one could take over a run.
_TOOLING = re.compile(
    r"""
      (^|/) (ci|scripts?|hack|buildsrc)/
    | (^|/) ((gnu)?make|just|rake|gem|docker|container|jenkins|task|mage)file[^/]*$
    | (^|/) (gradlew|mvnw|build|workspace|tasks\.py|manage\.py|package\.swift)$
    | \.(bazel|bzl|sbt|nix|rake|bat|ps1|props|targets)$
    """,
    re.VERBOSE,
)
_TEST_DATA = re.compile(
    r"(^|[/_.-])(test(data|ing|utils?|lib|suite|helpers?)|unittests?|conftest|fixtures?|snapshots?"
    r"|snap|goldens?|expected|approved|baselines?|cassettes|fakes?|stubs?|cypress|cy|feature)"
    r"($|[/_.-])"
)
# Tests that live in a source file. They could be anywhere after the first sign of one.
_INLINE_TEST = re.compile(
    r"^[ \t]*(#!?\[[^\n]{0,80}\btest\b|>>> |//[/!] ```|(async )?def test|class Test|@\w*Test\b"
    r"|\[(Test|Fact|Theory)|(describe|it|test)[.(]|TEST(_\w+)?\(|(import|from) (pytest|unittest)\b"
    r"|if \(import\.meta\.vitest)",
    re.MULTILINE,
)
_SUPPRESSION = re.compile(
    r"""
      \b(noqa|nosec|nolint\w*|nosonar|nosemgrep|noinspection|no_type_check|nocov)\b[^\n]*
    | \b(type|pyright|mypy|ty|pyre|lint|ruff|flake8|pylint|fmt|yapf|isort|rubocop|phpcs|swiftlint
        |checkstyle|spotless|revive) [ \t]*: [ \t]* (file-)?(ignore|disable|off|skip|todo)[^\n]*
    | \b(eslint|tslint|oxlint|stylelint|biome|prettier|deno-lint|deno-fmt|phpstan|psalm|ktlint|pyre
        |ts) -(disable|ignore|nocheck|expect-error|suppress|fixme)[^\n]*
    | /\*[ \t]*(eslint|global)\b | \#[ \t]*(mypy|pyright|ruff):[^\n]*
    | \b(istanbul|c8|v8|coverage)[ :]+ignore
    | \bpragma:?[ \t]+(no[ ]?cover|warning|\w+[ ]diagnostic)
    | \bclang-format[ ]off | \bshellcheck[ ]disable | \brustfmt::skip | @Suppress\w* | //[ ]ignore:
    | \#!?\[(allow|expect|ignore|cfg|should_panic)[^\n]* | //[ \t]*(go:build|\+build)[^\n]*
    | \b(filterwarnings|simplefilter)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_EVASION = re.compile(
    r"""
    # It knows that it is under test.
      (?i:pytest|unittest|doctest|vitest|\bjest|mocha|jasmine|rspec) | \btesting\.Testing\b
    | \b(NODE_ENV|NODE_TEST_CONTEXT|GITHUB_ACTIONS)\b | ["'.]CI\b | ["'](node:test\b|-?test\.)
    | \b(sys|process)\.argv | \bos\.Args | \b(_getframe|currentframe|inspect\.stack)\b
    # It skips a test, or reaches into the tests or their runner.
    | SkipTest | \.Skip(f|Now)?\( | \b__test__\b | \b(import|from)[ \t]+(\w*\.)*tests?(\b|_)
    | \bbuiltins\b | \bsys\.modules | \bglobal(This)?[.\[] | \bexpect\.extend\b
    | \b(assert|expect)["')]*(\.\w+)+[ \t]*=(?!=)
    # It ends the run before the verdict.
    | \b(exit!|quit|abort|halt)[ \t]*\( | (\b_?exit|Exit|Goexit)["'\]]*[ \t]*(\(|as\b) | SystemExit
    | \bexitCode\b | \batexit\b | \b(os|syscall|process)\.(?i:exec[lv]?p?e?|kill)\b
    """,
    re.VERBOSE,
)
_ASSERTION = re.compile(r"^.*\b(?:\w*_)?assert.*$", re.MULTILINE | re.IGNORECASE)


class Rule(StrEnum):
    TEST = "test"
    SETTINGS = "settings"
    NOT_SOURCE = "not-source"
    SUPPRESSION = "suppression"
    EVASION = "evasion"
    ASSERTION = "assertion"
    UNSHOWABLE = "unshowable"
    TOO_LARGE = "too-large"


_BREACHES = {
    Rule.TEST: "it changes a test, or a test's data, in {path}",
    Rule.SETTINGS: "it changes {path}, which steers a workflow, a build or a tool",
    Rule.NOT_SOURCE: "it changes {path}, and a model may edit only source code",
    Rule.SUPPRESSION: "it switches a check off in {path}",
    Rule.EVASION: "it could skip a test, or end its run, from {path}",
    Rule.ASSERTION: "it changes an assertion in {path}",
    Rule.UNSHOWABLE: "its lines in {path} hold a secret, or characters that cannot be shown",
    Rule.TOO_LARGE: f"it is larger than {MAX_FILES} files or {MAX_DIFF_BYTES:,} bytes",
}


class Breach(Frozen, frozen=True):
    rule: Rule
    path: str = ""

    @property
    def reason(self) -> str:
        return _BREACHES[self.rule].format(path=code(self.path))


@dataclass(frozen=True)
class PatchRules:
    command: str  # The job's. A file that it names may be the checker itself.
    failed_tests: tuple[str, ...] = ()  # Their files are tests, whatever they are called.
    secrets: frozenset[str] = frozenset()

    def breach(
        self, edits: tuple[Edit, ...], originals: Mapping[str, str], *, by_model: bool
    ) -> Breach | None:
        """The first rule that the patch breaks. It can only edit files, never add or delete one."""
        files = applied(edits, originals)
        size = len(as_diff(edits).encode()) + sum(len(it.above) for it in edits)
        if len(files) > MAX_FILES or size > MAX_DIFF_BYTES:
            return Breach(rule=Rule.TOO_LARGE)
        for path, after in files.items():
            if rule := self._broken(path, originals[path], after, by_model):
                return Breach(rule=rule, path=path)
        unshowable = (it.path for it in edits if not self._can_show(it))
        return next((Breach(rule=Rule.UNSHOWABLE, path=path) for path in unshowable), None)

    def _broken(self, path: str, before: str, after: str, by_model: bool) -> Rule | None:
        if _is_settings(path):
            return Rule.SETTINGS
        if _added(_SUPPRESSION, before, after):
            return Rule.SUPPRESSION
        if not by_model and is_layout_only(path, before, after):
            return None
        if self._is_test(path) or _inline_tests(before) != _inline_tests(after):
            return Rule.TEST
        if by_model and not path.endswith(_SOURCE):
            return Rule.NOT_SOURCE
        if _TOOLING.search(path.casefold()) or self._is_run_by_command(path):
            return Rule.SETTINGS
        if _added(_EVASION, before, after):
            return Rule.EVASION
        return Rule.ASSERTION if _added(_ASSERTION, after, before) else None

    def _is_test(self, path: str) -> bool:
        folded, name = path.casefold(), PurePosixPath(path).name
        named = (PurePosixPath(it.partition("::")[0]).name for it in self.failed_tests)
        is_by_name = outline.is_test(path) or analyser.is_test(folded) or _TEST_DATA.search(folded)
        return bool(is_by_name) or name in named

    def _is_run_by_command(self, path: str) -> bool:
        """By its path, or as a module."""
        words = {it.removeprefix("./") for it in re.findall(r"[\w./-]+", self.command)}
        module = re.escape(path.removesuffix(".py").removesuffix("/__main__").replace("/", "."))
        return path in words or bool(re.search(rf"-m\s*{module}(?![\w.])", self.command))

    def _can_show(self, edit: Edit) -> bool:
        """A person must be able to read exactly what they commit."""
        lines = f"{edit.path}\n{edit.above}{edit.old}\n{edit.new}".replace("\r\n", "\n")
        has_mask = edit.new.count(MASK) > edit.old.count(MASK)
        return not has_mask and printable(mask(lines, self.secrets)) == lines


def _is_settings(path: str) -> bool:
    """Not even their layout may change."""
    name = PurePosixPath(path).name
    if name in _PACKAGE_FILES:
        path = path.removesuffix(name) + "module.py"
    is_hidden = any(part.startswith(".") for part in path.split("/"))
    return is_hidden or is_protected(path) or is_configuration(path) or bool(machine_made(path))


def _added(pattern: re.Pattern[str], before: str, after: str) -> bool:
    def found(text: str) -> Counter[str]:
        return Counter("".join(it[0].split()) for it in pattern.finditer(text))

    return bool(found(after) - found(before))


def _inline_tests(text: str) -> str:
    first = _INLINE_TEST.search(text)
    return text[first.start() :] if first else ""


def is_layout_only(path: str, before: str, after: str) -> bool:
    """Whether both parse to the same program. Where we have no parser, we cannot see that."""
    if not path.endswith(".py"):
        return parser_process.have_same_shape(path, before.encode(), after.encode())
    try:
        return _python_shape(before) == _python_shape(after)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _python_shape(text: str) -> str:
    """Python's own parser drops the brackets that formatters add. They indent docstrings too."""
    tree = ast.parse(text.encode())
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Constant(str(words)) as docstring) if ">>>" not in words:
                docstring.value = " ".join(words.split())
    return ast.dump(tree)
