"""Chooses the fixes and confirms them. This is the ground truth, so it uses none of pullwarden."""

import os
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .languages import beside, language_of

_SAYS_FIX = re.compile(r"\b(fix(e[sd])?|bug|regression)\b", re.IGNORECASE)
_IN_TESTS = re.compile(r"tests?/")
_MAX_SOURCE_FILES = 3
_MAX_CANDIDATES = 30
# No network, and no process outlives the run. It is no sandbox: the files are this machine's.
_OFFLINE = ("unshare", "--map-root-user", "--net", "--pid", "--kill-child")


def git(clone, *arguments, **variables):
    command = ["git", "-C", clone, *arguments]
    return subprocess.check_output(command, env=os.environ | variables)


@dataclass(frozen=True)
class Fix:
    clone: Path
    commit: str
    test_file: str

    @property
    def language(self):
        return language_of(self.test_file)

    @property
    def test_path(self):
        return beside(self.test_file)

    def test(self):
        """The tests to which the commit added a line, as their authors wrote them."""
        patch = git(self.clone, "diff", "-U0", f"{self.commit}^!", "--", self.test_file)
        added = {
            line
            for start, count in re.findall(rb"^@@ \S+ \+(\d+)(?:,(\d+))?", patch, re.MULTILINE)
            for line in range(int(start), int(start) + int(count or 1))
        }
        source = git(self.clone, "show", f"{self.commit}:{self.test_file}")
        return self.language.only_tests_on(added, source)


def candidates(clone, tip):
    """Newest first: commits that say "fix", add to one test file, and change little source."""
    log = git(clone, "log", "--no-merges", "--no-renames", "--numstat", "--format=%x00%H %s", tip)
    for entry in log.decode(errors="replace").split("\0")[1:]:
        heading, *rows = filter(None, entry.split("\n"))
        commit, _, subject = heading.partition(" ")
        added = {path: count for count, _, path in (row.split("\t") for row in rows)}
        tests = [path for path in added if _IN_TESTS.match(path)]
        sources = [path for path in added if language_of(path) and path not in tests]
        has_test = len(tests) == 1 and language_of(tests[0]) and added[tests[0]] != "0"
        if _SAYS_FIX.search(subject) and has_test and 1 <= len(sources) <= _MAX_SOURCE_FILES:
            yield Fix(clone, commit, tests[0])


def choose(clone, tip, wanted, dependencies):
    """The first candidates that the bare runner confirms, and why the others were dropped."""
    chosen, dropped = [], Counter()
    for fix in candidates(clone, tip):
        if reason := _why_dropped(fix, dependencies):
            dropped[reason] += 1
        else:
            chosen.append(fix)
        if len(chosen) == wanted or len(chosen) + dropped.total() == _MAX_CANDIDATES:
            break
    return chosen, dict(dropped)


def _why_dropped(fix, dependencies):
    try:
        if not _passes(fix, fix.commit, dependencies):
            return "fails with the fix"
        if _passes(fix, f"{fix.commit}^", dependencies):
            return "passes without the fix"
    except subprocess.TimeoutExpired:
        return "takes over 30 seconds"
    return None


def _passes(fix, commit, dependencies):
    with tempfile.TemporaryDirectory() as folder:
        tree, index = Path(folder, "tree"), f"{folder}/index"
        tree.mkdir()
        git(
            fix.clone,
            f"--work-tree={tree}",
            "read-tree",
            "--reset",
            "-u",
            commit,
            GIT_INDEX_FILE=index,
        )
        Path(folder, "node_modules").symlink_to(dependencies.node_modules)
        (tree / fix.test_path).parent.mkdir(parents=True, exist_ok=True)
        (tree / fix.test_path).write_text(fix.test())
        done = subprocess.run(
            [*_OFFLINE, "sh", "-c", fix.language.command.format(path=fix.test_path)],
            cwd=tree,
            env={"PATH": f"{dependencies.venv}/bin:{os.environ['PATH']}", "HOME": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
    return done.returncode == 0
