"""`pullwarden ci` on huge and hostile logs: its memory, and how its time grows."""

import os
import random
import re
import string
import subprocess
import time
from itertools import count, cycle
from pathlib import Path

from tests.harness.process import COMMAND, bare_environment

MB = 1_000_000
ERROR = "src/cart.c:3:1: error: the one that matters"
TIME = "2026-01-01T00:00:00.0000000Z "
# Runs that invite a pattern to try every start, or every way of dividing them.
RUNS = [
    *("a", " ", "_", ".", "1", "a.", "a/", "a:", "a::", "a > ", "1 ", "'", '\\"', "\x1b[", "://"),
    *("token=", "a_token ", "eyJ", "Aa1", "error ", "FAILED a::", "-----BEGIN PRIVATE KEY-----"),
]


def ordinary():
    chance = random.Random(1)
    for n in count():
        word = "".join(chance.choices(string.ascii_lowercase, k=8))
        said = f"ERROR {word} was refused" if n % 50 == 0 else f"test_{word} PASSED"
        yield f"{TIME}tests/test_module_{n % 900}.py: {said} 🙂 [{n % 100:3}%]\n"


def one_line():
    return cycle(["x" * 10_000])


def hostile():
    return (f"{run * (3_900 // len(run))}!\n" for run in cycle(RUNS))


def run(directory, pieces, size):
    """CPU seconds and peak megabytes, for a log of `size` bytes with one error in the middle."""
    path = directory / "job.log"
    with path.open("wb") as file:
        for half in (f"\n{ERROR}\n", "\n##[error]Process completed with exit code 1.\n"):
            written = 0
            while written < size / 2:
                written += file.write(next(pieces).encode())
            file.write(half.encode())
    with (directory / "out").open("w+") as out:
        variables = bare_environment(directory, {})
        process = subprocess.Popen([COMMAND, "ci", path], stdout=out, env=variables)
        # The kernel's `ru_maxrss` starts at this process's size, so the child's own is polled.
        peak = 0
        while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
            peak = max(peak, high_water_mark(process.pid))
            time.sleep(0.01)
        process.returncode = ended[1]
        out.seek(0)
        assert ERROR in out.read()
    return ended[2].ru_utime + ended[2].ru_stime, peak


def high_water_mark(pid):
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / MB if found else 0


def ci_logs(directory):
    run(directory, ordinary(), 0)  # Caches the bytecode.
    _, floor = run(directory, ordinary(), 0)
    for what, pieces, size in (
        ("a 200 MB log", ordinary, 200 * MB),
        ("a 50 MB line", one_line, 100 * MB),  # One on each side of the error.
        ("20 MB of lines made to slow patterns", hostile, 20 * MB),
    ):
        tenth, _ = run(directory, pieces(), size // 10)
        seconds, peak = run(directory, pieces(), size)
        figure = f"{seconds / tenth:.1f}× ({seconds:.1f} s)"
        yield (
            f"`ci`, {what}: time against a tenth of it",
            figure,
            "12× or less",
            seconds <= 12 * tenth,
        )
        figure = f"+{peak - floor:.0f} MB ({peak / floor:.2f}×)"
        yield f"`ci`, {what}: memory against a tiny log", figure, "under +50 MB", peak - floor < 50
