import subprocess
import sys

from tests.harness.requirements import ROOT


def test_the_demo_plays_to_its_end():
    played = subprocess.run(
        [sys.executable, "-m", "tests.demo"], cwd=ROOT, capture_output=True, text=True
    )
    assert played.returncode == 0, played.stderr
    expected = ["scripted", "pullwarden/validate · failure", "pullwarden/validate · success"]
    expected += ["review comment · cart.py:6", "pullwarden/review · success"]
    expected += ["Awaiting a maintainer", "held: The name is pasted"]
    assert [text for text in expected if text not in played.stdout] == []
