import subprocess
import sys

from tests.harness.requirements import ROOT, lacking

from . import proofs


def test_the_demo_plays_to_its_end():
    played = subprocess.run(
        [sys.executable, "-m", "tests.demo"], cwd=ROOT, capture_output=True, text=True
    )
    assert played.returncode == 0, played.stderr
    expected = ["scripted", "pullwarden/validate · failure", "pullwarden/validate · success"]
    expected += ["review comment · cart.py:6", "pullwarden/review · success"]
    expected += ["0 / 0 follows", "cart.py:1-2", "wrote this answer"]
    expected += ["Awaiting a maintainer", "held: The name is pasted"]
    expected += ["pullwarden/ci · neutral · 2 failures", "Probably this PR", "Not this PR"]
    assert [text for text in expected if text not in played.stdout] == []
    if "needs a sandbox" in played.stdout:
        lacking("a working bwrap")
    expected = ["Reproduced. This test passes before", "assert 5 == 0", "1 finding withdrawn"]
    expected += ["Committed 1 suggestion and 1 test", "Its test passes on"]
    assert [text for text in expected if text not in played.stdout] == []
    assert played.stdout.count("review comment · shipping.py") == 1


def test_without_bubblewrap_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "bubblewrap" in proofs.why_not(tmp_path)
