"""Memory follows the work in hand, and not the size of the change."""

import re
import tarfile
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from controller.domain.errors import Permanent, Transient
from controller.git import local
from controller.git import repository as git_repository
from controller.reviewer import diff_builder, evidence, pools
from controller.reviewer.analysis import analyse as analysing
from controller.reviewer.analysis.analyse import Impact, analyse
from controller.reviewer.analysis.analyser import Analyser, Report
from controller.reviewer.analysis.scripts import run_detect_secrets
from controller.reviewer.analysis.workspace import ChangedSource
from controller.reviewer.browsing import Browser, ReadFile, SearchCode
from controller.reviewer.lines import StoredLines
from controller.reviewer.source import Source, is_quoted
from tests.reviewer.analysis.changes import change, defects, run
from tests.reviewer.changes import review_input

SHORT_LINES = "ab\n" * 900_000  # 2.7 MB, and over 50 MB as a list of lines.


@pytest.fixture
def warm_analysers():
    """Those would keep a copy of every file."""


@pytest.fixture
def repository():
    with local.empty_repository() as empty:
        yield empty


@contextmanager
def within(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def uncovered(inputs):
    return {it.path: it.reason for it in inputs.change.uncovered}


@pytest.mark.parametrize("before", [{}, {"data.txt": "x\n"}], ids=["new", "rewritten"])
def test_a_long_patch_is_refused_before_its_lines_are_made(repository, before):
    with within(20):
        inputs = review_input(repository, before, {"data.txt": SHORT_LINES, "z.txt": "z\n"})
    assert uncovered(inputs) == {"data.txt": "its patch is over 2 MB"}
    assert list(inputs.change.by_path) == ["z.txt"]


def test_lines_are_limited_in_all_and_in_a_file_that_git_must_compare(repository, monkeypatch):
    monkeypatch.setattr(diff_builder, "MAX_TOTAL_LINES", 100)
    long = "\n" * 1_000_001
    after = {"a.txt": "a\n" * 60, "b.txt": "b\n" * 41, "c.txt": "c\n" * 40, "d.txt": long + "d"}
    assert uncovered(review_input(repository, {"d.txt": long}, after)) == {
        "b.txt": "past the limit of 100 lines in all",
        "d.txt": "it has more than 1,000,000 lines",
    }


def test_many_large_files_are_read_a_few_at_a_time(repository):
    rows, secret = ("word " * 80 + "\n") * 2_500, "k9Zq2xW7pL4m"  # 1 MB
    before = {f"{it}.txt": f"{it}\n{rows}" for it in range(16)}
    after = {path: f"{text}password: {secret}{path[:-4]}\n" for path, text in before.items()}
    inputs = review_input(repository, before, after)
    with within(30):  # Both sides alone are 32 MB.
        analysis = evidence.gather(inputs)
    assert (analysis.ran, analysis.problems) == (("detect-secrets",), ())
    assert analysis.secrets == {f"{secret}{it}" for it in range(16)}


def test_the_tools_read_a_large_file_without_holding_its_lines(repository):
    inputs = review_input(
        repository, {"data.txt": "ab\n" * 200_000 + "last one\n"}, {"a.txt": "a\n"}
    )
    browser = Browser(Source(repository), inputs.change)
    with within(8):  # As a list, its lines take 12 MB.
        read = browser._read(ReadFile(path="data.txt", start_line=199_000, line_count=10**9))
        found = browser._search(SearchCode(text="last one", context_lines=1))
    assert "200001 last one" in read
    assert "200000  ab\n200001: last one" in found


def test_stored_lines_are_the_same_as_a_list():
    lines = [f"é{number}\r" * (number % 4) for number in range(20_000)] + ["", ""]
    stored = StoredLines("\n".join(lines) + "\n")
    assert list(stored) == stored[:] == lines
    assert (stored[-3], stored[19_990:30_000]) == (lines[-3], lines[19_990:])
    assert is_quoted(stored, 1, len(lines), "é19999 é19999 é19999")
    assert is_quoted(stored, 1, len(lines), "é3\né5")
    assert not is_quoted(stored, 1, 5, "é3\né5")
    assert list(StoredLines("a\n" + "b" * 200_000 + "\nc")) == ["a", "b" * 100_000, "c"]


def test_a_large_file_reaches_the_archive_without_being_held(repository, tmp_path):
    content = b"0123456789" * 1_000_000
    files = {"a": local.store(repository, b"a"), "large": local.store(repository, content)}
    commit = local.commit(repository, None, files)
    with within(3):
        repository.archive(commit, tmp_path / "tree.tar")
    with tarfile.open(tmp_path / "tree.tar") as archive:
        assert [archive.extractfile(it).read() for it in archive] == [b"a", content]


def test_a_tree_of_too_many_files_is_refused(repository, monkeypatch):
    commit = local.commit(repository, None, {"a": local.store(repository, b"a")})
    monkeypatch.setattr(git_repository, "MAX_LISTING_BYTES", 10)
    with pytest.raises(Permanent, match="too many files"):
        repository.tree(commit)


def test_a_file_too_large_for_a_linter_is_said_to_be_unread():
    large = ChangedSource("large.py", None, b"bug()\n" * 100_000, frozenset({1}))
    analysis = run(large, change("small.py", "bug()\n"), only="ruff")
    assert analysis.messages(Impact.SKIPPED) == ("ruff did not read 1 file of over 500 KB.",)
    assert defects(analysis) == {("small.py", 1, "F821")}


def test_eight_analyses_share_two_threads_and_all_finish():
    threads, seen = set(), []

    def note(files, *_):
        threads.add(threading.get_ident())
        seen.append(len(files))
        return Report()

    files = [change(f"{it}.py", "x\n") for it in range(300)]
    counting = [Analyser("counting", bool, note)]
    with ThreadPoolExecutor(8) as reviews:
        ran = reviews.map(lambda _: analyse(files, bytes, analysers=counting).ran, range(8))
    assert list(ran) == [("counting",)] * 8
    assert sorted(seen) == [100] * 8 + [200] * 8
    assert len(threads) <= 2


def test_waiting_for_the_pool_is_bounded(monkeypatch):
    busy, release, started = threading.Barrier(3), threading.Event(), []
    monkeypatch.setattr(analysing, "WAIT_SECONDS", 0.05)
    late = [Analyser("late", bool, lambda *_: started.append(True))]
    with ThreadPoolExecutor() as others:
        running = [
            others.submit(pools.ANALYSERS.run, lambda: (busy.wait(60), release.wait(60))[1])
            for _ in range(2)
        ]
        busy.wait(60)
        try:
            with pytest.raises(Transient, match="kept the analysers busy"):
                analyse([change("a.py", "x\n")], bytes, analysers=late)
        finally:
            release.set()
    assert [it.result() for it in running] == [True, True]
    pools.ANALYSERS.run(list)
    assert not started


def test_a_batch_that_fails_makes_the_analyser_fail():
    reports = iter([Report(), Report(warnings=["second stopped."], finished=False)])
    analyser = Analyser("second", bool, lambda *_: next(reports), batch_bytes=1)
    analysis = analyse([change(it, "x\n") for it in "abc"], bytes, analysers=[analyser])
    assert (analysis.ran, analysis.messages(Impact.FAILED)) == ((), ("second stopped.",))


def test_the_quick_pass_of_the_secret_scan_misses_no_line_that_a_pattern_matches():
    tokens = [
        *(f"AccountKey={'a' * 88}", f"M{'a' * 23}.{'b' * 6}.{'c' * 27}", f"glpat-{'a' * 30}"),
        *(f"GR1348941{'a' * 50}", f"glcbt-0f_{'a' * 20}", f"glimt-{'a' * 25}", f"glptt-{'a' * 40}"),
        *(f"glagent-{'a' * 900}", f"gloas-{'a' * 64}", f"{'a' * 32}-us1", "XOXB-1-a"),
        *(f"sk-{'a' * 20}T3BlbkFJ{'a' * 20}", f"pypi-AgEIcHlwaS5vcmc{'-' * 70}"),
        *(f"pypi-AgENdGVzdC5weXBpLm9yZw{'_' * 70}", f"SG.{'a' * 22}.{'a' * 43}"),
        *("https://hooks.slack.com/services/Ta/Ba/a", f"sq0csp-{'a' * 43}", f"sk_live_{'a' * 24}"),
        *(f"{'1' * 8}:{'a' * 35}", f"ABIA{'A' * 16}", f"AWS_TOKEN='{'a' * 40}'", "x://a:b@c"),
        *("//a/:_authToken=npm_a", "PassWord", "CONTRASEÑA"),
    ]
    patterns = [run_detect_secrets._KEYWORD, *(it for _, it in run_detect_secrets._PATTERNS)]
    assert [it.pattern for it in patterns if not any(re.search(it, t) for t in tokens)] == []
    text = "\nplain\n".join(tokens).encode()
    tried = run_detect_secrets._lines_to_try(run_detect_secrets._sieve(), text)
    assert list(tried) == [(2 * index + 1, token) for index, token in enumerate(tokens)]
