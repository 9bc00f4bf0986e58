"""What an excerpt keeps of a log, and what it concludes. Every log here is made up."""

import random
import tracemalloc
from itertools import permutations

import pytest

from controller.steps.ci.log import job
from controller.steps.ci.log.excerpt import EMPTY, LIMIT, NO_FAILURE, excerpt
from controller.steps.ci.log.infrastructure import Reason
from tests.harness.ci_logs import action, log, of, step

PASSING = [f"tests/test_cart.py::test_handles_error_{n} PASSED" for n in range(300)]
PYTEST = """\
____________________ test_total ____________________
    def test_total():
>       assert total([1, 2]) == 4
E       assert 3 == 4
/home/runner/work/shop/shop/tests/test_cart.py:7: AssertionError
_____________ coverage: platform linux _____________
FAILED tests/test_cart.py::test_total - assert 3 == 4
1 failed, 300 passed in 2.31s"""


def test_the_failing_step_is_explained_and_the_others_are_left_out():
    found = of(
        step("make deps", "error: optional mirror skipped", status=0),
        step("pytest -v\necho done", *PASSING, PYTEST, *PASSING),
        step("tar cf out.tar out", *(f"out/error_{n}.txt" for n in range(300)), status=0),
    )
    assert (found.step, found.command) == ("Run pytest -v", "pytest -v\necho done")
    assert found.text.startswith("Job: test\nFailed step: Run pytest -v\n")
    assert found.exit_status == 1
    assert found.headline == "tests/test_cart.py::test_total: assert 3 == 4"
    assert found.failed_tests == ("tests/test_cart.py::test_total",)
    assert [(it.path, it.line) for it in found.places] == [("tests/test_cart.py", 7)]
    assert PYTEST in found.text
    assert found.text.count("PASSED") < 30
    assert "mirror" not in found.text
    assert "out/error" not in found.text


REPORTS = {
    "go": (
        "    sum_test.go:9: got 3, want 4\n--- FAIL: TestSum (0.00s)\n"
        "    --- FAIL: TestSum/pairs (0.00s)\nFAIL\nFAIL\tshop/sum\t0.01s",
        ("TestSum/pairs: sum_test.go:9: got 3, want 4", ["TestSum/pairs"], "sum_test.go:9"),
    ),
    "jest": (
        "FAIL src/sum.test.js\n  ● sum › adds\n    expect(received).toBe(expected)\n"
        "    Expected: 4\n    Received: 3\n      at run (node_modules/jest/a.js:1:1)\n"
        "      at Object.<anonymous> (src/sum.test.js:5:3)\nTests: 1 failed, 2 passed",
        ("sum › adds: Expected: 4 Received: 3", ["sum › adds"], "src/sum.test.js:5"),
    ),
    "mocha": (
        "  1 failing\n  1) Sum\n       adds:\n     TypeError: sum is not a function\n"
        "      at Context.<anonymous> (test/sum.js:4:9)",
        ("Sum adds: TypeError: sum is not a function", ["Sum adds"], "test/sum.js:4"),
    ),
    "compiler": (
        "a.c:2:1: warning: unused x\nb.c:8:3: error: unknown type 'cart'\n"
        "b.c:8:9: error: expected ';'\nmake: *** [Makefile:4: b.o] Error 1",
        ("b.c:8:3: error: unknown type 'cart'", [], "b.c:8"),
    ),
    "arrow": (
        "error[E0425]: cannot find value `x`\n --> src/lib.rs:3:5\nerror: could not compile `shop`",
        ("src/lib.rs:3: error[E0425]: cannot find value `x`", [], "src/lib.rs:3"),
    ),
    "heading": (
        "/home/runner/work/shop/shop/src/a.js\n  4:2  error  'x' is not defined\n✖ 1 problem",
        ("src/a.js:4: error 'x' is not defined", [], "src/a.js:4"),
    ),
    "windows": (
        r"D:\a\shop\shop\src\Cart.cs(12,5): error CS1002: ; expected",
        ("src/Cart.cs(12,5): error CS1002: ; expected", [], "src/Cart.cs:12"),
    ),
    "traceback": (
        'Traceback (most recent call last):\n  File "tools/gen.py", line 3, in <module>\n'
        "    import yaml\nModuleNotFoundError: No module named 'yaml'",
        ("ModuleNotFoundError: No module named 'yaml' (gen.py:3)", [], "tools/gen.py:3"),
    ),
}


@pytest.mark.parametrize("framed", [True, False])
@pytest.mark.parametrize(("output", "expected"), REPORTS.values(), ids=REPORTS)
def test_the_headline_tests_and_places_follow_common_conventions(output, expected, framed):
    found = of(step("make check", output)) if framed else excerpt([output.encode()])
    places = ",".join(f"{it.path}:{it.line}" for it in found.places)
    assert (found.headline, list(found.failed_tests), places) == expected


@pytest.mark.parametrize(
    ("output", "headline"),
    [
        (
            "Please run `fmt` on:\na.js\nerror Command failed with exit code 1.",
            "Please run `fmt` on: a.js",
        ),
        ("× No solution found\n● docker.service", "× No solution found"),
        (
            "{\n  stderr: 'denied' +\n    \"fatal: cannot push\",\n}",
            "fatal: cannot push",
        ),
        pytest.param(
            ("Error: no tests match\nError: no results file\n" + "tidying\n" * 23) * 12,
            "Error: no tests match",
            id="repeated",
        ),
        pytest.param(
            "+-----+\n|  Errors  |\n+--+--+\n| Type | Where |\n+--+--+\n"
            "| stale | a.lock |\n|  | b.lock |\n+--+--+\n"
            "##[error]The tool encountered an error\nError: Something went wrong.",
            "stale a.lock b.lock",
            id="table",
        ),
        ("cart.go", "`./check` failed with exit status 1 after printing: cart.go"),
        ("", "`./check` failed with exit status 1, and printed nothing."),
    ],
)
def test_the_headline_is_never_the_exit_status_alone(output, headline):
    found = of(step("./check", output))
    assert (found.headline, found.failed_tests) == (headline, ())


def test_an_action_fails_with_its_own_message():
    found = of(action("acme/labels@v1", "##[error]Add a changelog entry."))
    assert (found.command, found.headline) == ("acme/labels@v1", "Add a changelog entry.")


def test_a_container_action_fails_with_no_word_from_the_runner():
    lint = action("acme/lint@v1", "##[command]/usr/bin/docker run x", "a.sh:1:2: error: bad quote")
    assert of(lint, action("acme/upload@v1", "Sent")).headline == "a.sh:1:2: error: bad quote"


def test_a_cancelled_step_shows_where_it_was():
    found = of(
        step("pytest", *PASSING, "test_hangs", "##[error]The operation was canceled.", status=0)
    )
    assert found.headline == "The operation was canceled. Last output: test_hangs"
    assert (found.exit_status, found.infrastructure) == (None, None)


def test_of_several_failed_steps_the_tests_lead_and_all_are_shown():
    found = of(
        step("lint", "a.py:1:1: E501 line too long"),
        step("pytest", PYTEST),
        step("./upload", "Error: no report to send"),
    )
    assert found.step == "Run pytest"
    assert "E501" in found.text
    assert "no report to send" in found.text


def test_a_step_that_only_checks_a_result_shows_the_step_before():
    found = of(step("pytest || touch bad", PYTEST, status=0), step("test ! -e bad"))
    assert found.step == "Run test ! -e bad"
    assert "E       assert 3 == 4" in found.text


def test_a_programs_own_group_is_not_a_step():
    found = of(step("./ci", "##[group]Run the tests", "Starting", PYTEST, "##[endgroup]"))
    assert (found.step, len(found.failed_tests)) == ("Run ./ci", 1)


def test_the_first_error_and_the_summary_survive_a_flood_of_errors():
    errors = [f"src/m{n}.py:{n + 1}: error: Name 'v{n}' is not defined" for n in range(600)]
    rare = "src/z.py:1: error: Cannot find a stub for the module"
    found = of(step("mypy", *errors[:300], rare, *errors[300:], "Found 601 errors in 601 files"))
    assert LIMIT - 300 < len(found.text) <= LIMIT
    assert all(it in found.text for it in (errors[0], rare, "Found 601 errors"))
    assert len(found.places) == 50


def test_an_error_far_above_what_is_held_of_a_steps_end_is_kept(monkeypatch):
    monkeypatch.setattr(job, "_HELD", 40_000)
    found = of(step("pytest", *PASSING, PYTEST, *PASSING * 3))
    assert PYTEST in found.text


def test_logged_errors_that_all_differ_leave_room_for_a_compilers(monkeypatch):
    monkeypatch.setattr(job, "_HELD", 40_000)
    noise = [f"ERROR {''.join(it)} was refused" for it in permutations("abcdef")]
    found = of(step("make", *noise, "a.c:3:1: error: unknown type", *noise))
    assert found.headline == "a.c:3:1: error: unknown type"


@pytest.mark.parametrize(
    ("output", "status", "reason"),
    [
        ("curl: (6) Could not resolve host: files.example", 6, Reason.NETWORK),
        ("wget: server returned error: HTTP/1.1 502 Bad Gateway", 1, Reason.NETWORK),
        ("cp: cannot write 'a': No space left on device", 1, Reason.DISK_FULL),
        ("run.sh: line 2: 41 Killed ./build", 137, Reason.OUT_OF_MEMORY),
        ("##[error]The runner has received a shutdown signal.", 143, Reason.RUNNER_LOST),
        (f"Error: connection refused\nError: ETIMEDOUT\n{PYTEST}", 1, None),
        ("Error: read ECONNRESET\nAssertionError: no rows", 1, None),
        ("Error: connect ETIMEDOUT 127.0.0.1:5432", 1, None),
        ("Error: ETIMEDOUT, retrying\ncart.go", 1, None),
        ("a.c:1:1: error: unknown name 'out of memory'", 1, None),
        ("curl: (22) The requested URL returned error: 404", 22, None),
    ],
)
def test_infrastructure_is_blamed_only_for_what_stopped_the_step(output, status, reason):
    found = of(step("./ci", output, status=status))
    assert (found.infrastructure and found.infrastructure.reason) == reason


def test_jobs_that_fail_alike_have_one_signature():
    def signature(*output):
        return of(step("./ci", *output)).signature

    linux = signature("/opt/py3.11/src/a.py:3: error: timed out after 1.5s at 0x7f3a")
    assert linux == signature(r"C:\py3.12\src\a.py:4: error: timed out after 20.25s at 0x11bc")
    assert linux != signature("/opt/py3.11/src/b.py:3: error: timed out after 1.5s at 0x7f3a")
    one, two = (f"FAILED t.py::test_{n} - assert 0" for n in (1, 2))
    assert signature(one, two) == signature(two, one)
    assert len({signature(one), signature(two), signature(one, two)}) == 3
    many = [f"FAILED t.py::test_{n} - assert 0" for n in range(60)]
    assert signature(*many) != signature(*many[:-1])


@pytest.mark.parametrize(
    "data",
    [
        log(step("pytest", "ERROR: expected by the test", "3 passed", status=0)),
        log(step("lint", "##[error]a.py:1:1: E501 only advice", status=0)),
        b"ERROR: expected by the test\n3 passed in 1s\n",
    ],
)
def test_a_job_that_did_not_fail_says_so(data):
    found = excerpt([data])
    assert (found.shows_failure, found.headline, found.signature) == (False, NO_FAILURE, "")
    assert found.text.startswith(NO_FAILURE)


@pytest.mark.parametrize("chunks", [[], [b""], [b"\xef\xbb\xbf \r\n\n"]])
def test_an_empty_log_says_so(chunks):
    assert excerpt(chunks).text == EMPTY


CLEAN = log(step("pytest", "naïve café", PYTEST))
SAVED = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "boms": CLEAN.replace(b"\n", b"\n\xef\xbb\xbf"),
    "nul": CLEAN.replace(b"assert", b"ass\0ert"),
    "colour": CLEAN.replace(b"FAILED", b"\x1b[1;31mFAILED\x1b[0m"),
    "spelled colour": CLEAN.replace(b"FAILED", b"^[[31mFAILED^[[0m"),
    "link": CLEAN.replace(b"FAILED", b"\x1b]8;;http://x\x1b\\FAILED\x1b]8;;\x07"),
    "progress": CLEAN.replace(b"1 failed", b"10%\r50%\r1 failed"),
    "utf-16": CLEAN.decode().encode("utf-16"),
    "gh": b"".join(b"test\tRun pytest\t" + it for it in CLEAN.splitlines(keepends=True)),
}


@pytest.mark.parametrize("size", [1, 7, 100_000])
@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_neither_how_a_log_was_saved_nor_its_chunks_matter(data, size):
    assert excerpt(data[at : at + size] for at in range(0, len(data), size)) == excerpt([CLEAN])


def test_bad_utf8_costs_only_its_own_bytes():
    assert excerpt([b"error: caf\xe9 is closed"]).headline == "error: caf\ufffd is closed"


def test_a_huge_line_is_never_held():
    chunks = [b"x" * 65_536] * 160 + [b"\nerror: too big"]
    tracemalloc.start()
    found = excerpt(chunks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.headline == "error: too big"
    assert peak < 1_000_000


def test_any_jumble_of_lines_gives_a_bounded_harmless_excerpt():
    pieces = [
        *CLEAN.splitlines(),
        *(line.encode() for output, _ in REPORTS.values() for line in output.splitlines()),
        *(b"##[error]", b"::stop-commands::x", b"\x1b", b"\r", b"\xff", b"1)", b"word " * 1_000),
    ]
    chance = random.Random(17)
    for _ in range(40):
        lines = chance.choices(pieces, k=chance.choice([3, 30, 120]))
        text = excerpt(it + chance.choice([b"\n", b"\n", b""]) for it in lines).text
        assert 0 < len(text) <= LIMIT
        assert not any(it in text for it in ("\x1b", "\r", "\0", "##[", "\n::"))
