"""A model's test file: where it may go, and the command that runs it."""

import re
import shlex
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from controller.reviewer.proofs.control import SCRIPT_SUFFIXES, go_tests

MAX_TEST_BYTES = 20_000
MAX_PATH_LENGTH = 200

# No shell, option parser or runner gives these a meaning: pytest does to `@file`, `::` and `[`.
_PLAIN_NAME = re.compile(r"\w[\w.+@-]*(?<!\.)", re.ASCII)
_CONFIGURATION = re.compile(
    r"""
      (conftest|__init__|__main__|sitecustomize|usercustomize|setup|noxfile|pytest_\w+)\.py
    | .*\.(ini|cfg|conf|toml|pth|py[cdo]|so|egg-link|env|opts|lock|mod|sum|work|mk|cmake)
    | .*\.(json[c5]?|ya?ml|xml|properties|gradle|gradle\.kts|gemspec|\w+proj)
    | .*\.(config|conf|setup|workspace|projects|d)\.\w+
    | (setup-?tests?|global-?(setup|teardown)|gulpfile|gruntfile)\.\w+
    | (spec|test|rails)_helper\.\w+ | build\.rs | (cmakelists|requirements.*)\.txt
    """,
    re.VERBOSE,
)
_LOADED_FOLDER = re.compile(
    r"node_modules|vendor|(site|dist)-packages|__pycache__|__mocks__|.*\.(dist|egg)-info"
)
_NAMED_AS_TEST = re.compile(r"test_.+|.+[._-](test|spec)")
_RUNNERS_MODULES = {
    *sys.stdlib_module_names,
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "colorama"),
    *("exceptiongroup", "tomli", "typing_extensions", "xdist", "execnet", "coverage", "tox", "nox"),
}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_SHELL_PART = re.compile(r"""\{(?:path|dir|tests)\}|\\.|\$\(|['"()]""", re.DOTALL)
_GO_IS_VERBOSE = re.compile(r"\s--?(v|json)\b")


@dataclass(frozen=True)
class TestFile:
    __test__ = False  # Or pytest would collect it, by its name.

    path: str
    text: str

    def problem(self, template: str) -> str | None:
        """Why it is refused in any tree, in words for the model."""
        if problem := _problem_with_path(self.path):
            return problem
        if not self.text.strip():
            return "The test is empty."
        if _NOT_TEXT.search(self.text):
            return "The test must be UTF-8 text, with no NUL character."
        if len(self.text.encode()) > MAX_TEST_BYTES:
            return f"The test is larger than {MAX_TEST_BYTES:,} bytes. Keep only what fails."
        if self.path.endswith(".go") or ("{tests}" in template and "{path}" not in template):
            names = go_tests(self.text)
            if not (self.path.endswith("_test.go") and names):
                return "A Go test's name must end in _test.go, and it needs a Test function."
            if "TestMain" in names:
                return "TestMain would take over the package's test run. Leave it out."
        return None

    def problem_among(self, paths: Collection[str]) -> str | None:
        """Why it would not be a new file in this tree, whose links and submodules are paths too."""
        ours = self.path.casefold()  # Someone will check it out where case is ignored.
        for path in paths:
            theirs = path.casefold()
            if theirs == ours or theirs.startswith(f"{ours}/"):
                return f"{self.path} exists, and the test must be a new file. Choose another name."
            if ours.startswith(f"{theirs}/"):
                return f"{self.path[: len(theirs)]} is a file, link or submodule, and no folder."
        return None

    def shadows(self, paths: Collection[str]) -> str | None:
        """Why an import could load it in place of the runner's code or the project's."""
        file = PurePosixPath(self.path.casefold())
        if _NAMED_AS_TEST.fullmatch(file.stem):
            return None
        folded = [path.casefold() for path in paths]
        if file.suffix == ".py":
            # Python looks in the test's own folder first, wherever that is.
            name = re.compile(rf"(^|/){re.escape(file.stem)}(\.pyi?$|/)")
            is_taken = file.stem in _RUNNERS_MODULES or any(map(name.search, folded))
        elif file.suffix in SCRIPT_SUFFIXES:
            name = re.compile(rf"{re.escape(str(file.with_suffix('')))}(\.\w+$|/)")
            is_taken = file.stem == "index" or any(map(name.match, folded))
        else:
            return None
        advice = "Name it as the project names its tests."
        return f"{self.path} could be imported in place of a module. {advice}" if is_taken else None

    def command(self, template: str) -> str:
        """The policy's `sandbox.test`, filled in. The file must have no `problem`."""
        folder = self.path.rpartition("/")[0]
        values = {
            "{path}": self.path,
            "{dir}": f"./{folder}" if folder else ".",  # To Go, a bare name is an import path.
            "{tests}": f"^({'|'.join(go_tests(self.text))})$",
        }
        command = _filled(template, values)
        if self.path.endswith(".go") and not _GO_IS_VERBOSE.search(template):
            # Without -v, a test that was skipped looks just like one that passed.
            return f'export GOFLAGS="$GOFLAGS -v"; {command}'
        return command


def is_configuration(path: str) -> bool:
    """Whether a runner or a build would read this file unasked, or load its code."""
    *folders, name = path.casefold().split("/")
    return bool(_CONFIGURATION.fullmatch(name)) or any(map(_LOADED_FOLDER.fullmatch, folders))


def _problem_with_path(path: str) -> str | None:
    *folders, name = parts = path.split("/")
    if len(path) > MAX_PATH_LENGTH:
        return f"The test's path is longer than {MAX_PATH_LENGTH} characters."
    if ".." in path or not all(map(_PLAIN_NAME.fullmatch, parts)):
        return (
            "The test's path must lead from the repository's root, as in tests/test_price.py."
            " Each name in it starts with an ASCII letter, a digit or _, and may also hold . + @ -."
        )
    if "." not in name:
        return "The test's name needs its language's extension, as in test_price.py."
    if _CONFIGURATION.fullmatch(name.casefold()):
        return f"{name} would be read as configuration. The test must be an ordinary test file."
    if loaded := next((it for it in folders if _LOADED_FOLDER.fullmatch(it.casefold())), None):
        return f"Code is loaded from {loaded}. Put the test beside the project's own tests."
    return None


def _filled(template: str, values: dict[str, str]) -> str:
    """Each value is quoted, unless the template has it between quotes already."""
    opened = ["("]

    def fill(found: re.Match[str]) -> str:
        part, inside = found[0], opened[-1]
        if part in values:
            value = values[part]
            return {"'": value, '"': value.replace("$", r"\$")}.get(inside, shlex.quote(value))
        if part == {"(": ")"}.get(inside, inside) and len(opened) > 1:
            opened.pop()
        elif (inside == "(" and part in ("'", '"', "(")) or (inside != "'" and part == "$("):
            opened.append(part[-1])
        return part

    return _SHELL_PART.sub(fill, template)
