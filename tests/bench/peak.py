"""The peak memory of the real `serve` and all its children, with eight large reviews at once."""

import os
import re
import resource
import shutil
import tempfile
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.harness.environment import policy_file
from tests.harness.process import eventually
from tests.harness.scripts import GOOD_BODY
from tests.standins.github.diffs import pull_diff
from tests.standins.models import Call

from .serving import serving

REVIEWS = 8
MIB = 2**20
TARGET = 1024 * MIB
CHECK = "pullwarden/review"
_STACK = MIB  # For each thread. The cap counts a whole stack, however little of it is used.


def short_lines():
    return {}, {"data.txt": "1\n" * 9_500_000}


def large_files(count):
    rows = "".join(f"{number:07},a row of an ordinary data file\n" for number in range(51_000))
    before = {f"data/{it}.csv": f"table {it}\n{rows}" for it in range(count)}
    return before, {path: text.replace("0025000,a", "0025000,A") for path, text in before.items()}


def python_files(count=300):
    function = (
        "def total_{0}(rows, limit={1}):\n    found = []\n    for row in rows:\n"
        "        if len(row) > limit:\n            found.append(os.path.join(row, str(limit)))\n"
        "    return sorted(found)\n"
    )
    return {}, {
        f"app/part_{it}.py": "\n\n".join(
            ["import os\n", *(function.format(n, it) for n in range(25))]
        )
        for it in range(count)
    }


def most_lines():
    """About the largest diff that is admitted, all of which is held while the model works."""
    rows = "".join(
        f"{number:07},a row of an ordinary data file, a long one\n" for number in range(14_900)
    )
    return {}, {f"data/{it}.csv": f"table {it}\n{rows}" for it in range(10)}


# Each has its two sides, and the words that every check must hold, or None for a whole review.
# The model reads four pages at most, so it leaves the last two diffs incomplete.
INPUTS = {
    "a new 19 MB file of short lines": (short_lines, "its patch is over 2 MB"),
    "one line in each of 100 files of 2 MB": (lambda: large_files(100), None),
    "one line in each of 250 files of 2 MB": (lambda: large_files(250), None),
    "300 Python files": (python_files, "Static analysis: ruff, pylint, detect-secrets."),
    "149,000 new lines, 7.6 MB": (most_lines, "unread"),
}


def peak(directory):
    for what, (sides, words) in INPUTS.items():
        with tempfile.TemporaryDirectory(dir=directory) as folder:
            most, checks = eight_reviews(Path(folder), *sides())
        right = sum(_is_right(check, words) for check in checks)
        yield (
            f"Peak memory of eight reviews at once: {what}",
            f"{most / MIB:,.0f} MiB; {right} of {REVIEWS} checks right",
            "1,024 MiB or less",
            most <= TARGET and right == REVIEWS,
        )


def _is_right(check, words):
    if words:
        return check.title == "Not reviewed in full" and words in check.summary
    return check.conclusion == "success"


def eight_reviews(directory, before, after, **variables):
    """Returns the peak in bytes, and the checks. An installation each, so that none waits."""
    policy = policy_file(directory, "review: {enabled: true, trigger: automatic, mode: blocking}")
    variables |= {"ENABLE_REVIEW": True, "POLICY_FILE": policy}
    with _small_stacks(), serving(directory, **variables) as (github, models, server):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (TARGET, TARGET))
        pulls = _open_pulls(github, before, after)
        models.script = _reading_the_diff
        most = 0

        def have_ended():
            checks = [pr.check(CHECK) for pr in pulls]
            return server.process.poll() is not None or all(it and it.conclusion for it in checks)

        def sample():
            nonlocal most
            while not stop.wait(0.1):
                most = max(most, _tree_bytes(server.process.pid))

        def pass_on():
            assert "MemoryError" not in "".join(server.lines), f"capped at {most // MIB} MiB"
            for delivery in github.take_deliveries():
                server.send(delivery)

        stop, sampler = threading.Event(), threading.Thread(target=sample)
        sampler.start()
        try:
            eventually(have_ended, seconds=1_800, meanwhile=pass_on)
        finally:
            stop.set()
            sampler.join()
        assert server.process.poll() is None, "".join(server.lines[-5:])
        return most, [pr.check(CHECK) for pr in pulls]


def _reading_the_diff(turn):
    pages = re.search(r"(\d+) pages", turn.prompt)
    if turn.number == 1 and pages:
        return [Call("read_diff", page=it + 1) for it in range(min(int(pages[1]), 4))]
    return Call("final_result")


@contextmanager
def _small_stacks():
    """A process takes its threads' stack size from the limit that it inherits."""
    limits = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (_STACK, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, limits)


def _open_pulls(github, before, after):
    """The large objects are written and packed once, and linked into each repository."""
    first = github.repo("source/api", installation=None).git
    base = first.commit([], {"README.md": "# api\n", **before}, "Start", "alice")
    head = first.commit([base], after, "Change", "alice")
    first.set_ref("refs/heads/change", head)
    first.write("repack", "-aq", "--window=2", "--no-write-bitmap-index")
    pulls = []
    for number in range(1, REVIEWS + 1):
        repo = github.repo(f"owner-{number}/api", installation=number)
        objects = first.path / "objects", repo.git.path / "objects"
        shutil.copytree(*objects, copy_function=_link, dirs_exist_ok=True)
        # Commits of its own, or one review's analysis would serve for all.
        main = repo.git.commit([], {}, f"Start {number}", "alice", start_from=base)
        repo.move_branch("main", main)
        pushed = repo.git.commit([main], {}, "fix: x", "alice", start_from=head)
        pulls.append(repo.open_pull("fix: x", GOOD_BODY, head_sha=pushed))
        pull_diff(repo.git.path, main, pushed)  # Now, since a request could not wait for it.
    return pulls


def _link(source, target):
    with suppress(FileExistsError):
        os.link(source, target)


def _tree_bytes(root):
    """The sum of proportional set sizes, in which a page that is shared counts once."""
    children = defaultdict(list)
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):  # It has just ended.
            parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1]
            children[parent].append(pid)
    size, family = 0, [str(root)]
    while family:
        pid = family.pop()
        family += children[pid]
        with suppress(OSError):
            found = re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
            size += int(found[1]) * 1024 if found else 0
    return size
