import re
import subprocess
import sys
from itertools import takewhile

from tests.dashboard.conftest import Client
from tests.harness.requirements import ROOT, lacking

from . import proofs

SHOWN = {
    "operator": {
        "/": ["Failing: 3 problems", "Paused acme/docs"],
        "/spend": ["pay Near"],
        "/dead-letters": ["2 dead letters"],
        "/repositories/acme/docs": ["would fail 2 of 3"],
    },
    "writer": {
        "/held": ["3 held reviews", "Lately decided"],
        "/lessons": ["2 lessons"],
        "/acceptance": ["Fixed 1", "Dismissed 1"],
    },
    "reader": {"/pulls/acme/till/1": ["Why CI failed"], "/pulls?pull=mean": ["acme/shop#1"]},
}


def unseen_on_the_dashboard(printed):
    origin, token = re.search(r"dashboard is at (\S+).*token: (\S+)", printed, re.S).groups()
    with Client(origin) as client:
        assert client.sign_in(token=token).status_code == 303
    unseen = []
    for login, pages in SHOWN.items():
        with Client(origin) as client:
            client.sign_in_with_github(login)
            for path, phrases in pages.items():
                unseen += [(path, it) for it in phrases if it not in client.read(path)]
    return unseen


def test_the_demo_plays_to_its_end_and_leaves_a_full_dashboard():
    command = [sys.executable, "-u", "-m", "tests.demo", "--stay"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            assert unseen_on_the_dashboard(printed) == []
        finally:
            demo.terminate()
    assert demo.returncode == 0
    expected = ["scripted", "pullwarden/validate · failure", "pullwarden/validate · success"]
    expected += ["review comment · cart.py:6", "pullwarden/review · success"]
    expected += ["0 / 0 follows", "cart.py:1-2", "wrote this answer"]
    expected += ["Awaiting a maintainer", "held: The name is pasted"]
    expected += ["pullwarden/ci · neutral · 2 failures", "Probably this PR", "Not this PR"]
    assert [text for text in expected if text not in printed] == []
    if "needs a sandbox" in printed:
        lacking("a working bwrap")
    expected = ["Reproduced. This test passes before", "assert 5 == 0", "1 finding withdrawn"]
    expected += ["Committed 1 suggestion and 1 test", "Its test passes on"]
    assert [text for text in expected if text not in printed] == []
    assert printed.count("review comment · shipping.py") == 1


def test_without_bubblewrap_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "bubblewrap" in proofs.why_not(tmp_path)
