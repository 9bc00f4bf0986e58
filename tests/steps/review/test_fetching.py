"""A git server that is silent, slow or failing, a clone that is busy or damaged, a small disk."""

import random
import socket
import subprocess
import sys

import pytest

from controller.app import wiring
from controller.git import fetch
from controller.git.command import GitFailed
from controller.git.fetch import DiskFull, Fetcher, FetchFailed, Remote
from controller.git.folders import locked
from tests.harness.requirements import program
from tests.harness.scripts import reporting
from tests.standins.loopback import SILENT, Pace

from .conftest import CHECK

WAITING = "Waiting for the code…"


@pytest.fixture(autouse=True)
def enabled(models):
    models.script = reporting()


@pytest.fixture
def clone(warden, repo):
    path = wiring.source_cache(warden.settings).path(repo.id)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture
def fetched(warden, github):
    def fetch_one(pr, url=None):
        remote = Remote(url or pr.repo.clone_url, github.installation_token())
        with wiring.source_cache(warden.settings).open(pr.repo.id, remote) as mirror:
            mirror.fetch_pull("main", pr.repo.branches["main"], pr.head_sha)
            return mirror.repository.read(pr.head_sha, "cart.py")

    return fetch_one


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(fetch, "SILENCE_SECONDS", 2)
    monkeypatch.setattr(fetch, "FETCH_SECONDS", 40)


def endings(outcomes):
    return [outcome.ending for outcome in outcomes if outcome.ending != "done"]


def test_a_silent_fetch_is_shown_given_up_and_tried_again(
    warden, github, pr, impatient, monkeypatch
):
    monkeypatch.setattr(fetch, "_SLOW_SECONDS", 0)
    github.slow("POST", "git-upload-pack", SILENT)
    assert endings(warden.settle()) == ["retrying"]
    check = pr.check(CHECK)
    assert (check.conclusion, check.title) == (None, WAITING)
    assert "sent nothing for 2 seconds" in check.summary
    assert any("taking a while" in str(it.body) for it in github.writes)
    warden.wait(2)
    assert pr.check(CHECK).conclusion == "success"
    warden.assert_at_rest()


def test_a_server_that_never_shakes_hands_is_given_up_and_hung_up_on(pr, fetched, impatient):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(FetchFailed, match="sent nothing"):
            fetched(pr, f"https://127.0.0.1:{server.getsockname()[1]}/acme/api.git")
        with server.accept()[0] as connection:  # git's child, git-remote-https, held it.
            connection.settimeout(10)
            while connection.recv(4_096):
                pass


def test_a_slow_fetch_goes_on_until_the_whole_deadline(github, pr, fetched, impatient, monkeypatch):
    def drip_the_pack():
        github.before("POST", "upload-pack", lambda: github.slow("POST", "pack", Pace(gap=0.004)))

    github.before("POST", "upload-pack", drip_the_pack)  # The first POST only lists the branches.
    assert fetched(pr)
    assert len(github.git_requests[-1].response) * 0.004 > fetch.SILENCE_SECONDS
    assert github.git_requests[-1].injected

    monkeypatch.setattr(fetch, "FETCH_SECONDS", 1)
    github.slow("POST", "git-upload-pack", Pace(gap=0.1))
    with pytest.raises(FetchFailed, match="took more than 1 seconds"):
        fetched(pr)


def test_a_busy_clone_holds_no_worker_and_counts_no_try(warden, open_pull, clone, fetched):
    here, missing = open_pull(), open_pull({"new.txt": "new\n"})
    fetched(here)
    with locked(clone, "writing"):
        assert endings(warden.settle()) == ["busy"]
        assert [endings(warden.wait(30)) for _ in range(10)] == [["busy"]] * 10
        assert here.check(CHECK).conclusion == "success"
        assert (missing.check(CHECK).conclusion, missing.check(CHECK).title) == (None, WAITING)
        assert "Another fetch" in missing.check(CHECK).summary
    warden.wait(30)
    assert missing.check(CHECK).conclusion == "success"
    warden.assert_at_rest()


def test_a_busy_clone_does_not_wipe_out_the_tries_that_failed(warden, github, pr, clone):
    github.fail("GET", "/info/refs", times=None)
    warden.settle()
    with locked(clone, "writing"):
        assert endings(warden.wait(2)) == ["busy"]
    warden.clock.advance(30)
    assert warden.store.queue.claim("review").tries == 2


def test_a_push_ends_the_check_that_was_waiting(warden, pr, clone):
    with locked(clone, "writing"):
        warden.settle()
    waiting = pr.check(CHECK)
    pr.push({"a.txt": "a\n"})
    warden.wait(60)
    assert waiting.conclusion == "cancelled"


def test_a_network_failure_keeps_the_clone_and_damage_drops_it(github, pr, clone, fetched):
    fetched(pr)
    for method, status in (
        ("GET", 502),
        ("POST", 502),
        ("POST", None),
        ("GET", 401),
        ("POST", 200),
    ):
        github.fail(method, "/info/refs|git-upload-pack", status=status, times=None)
        with pytest.raises(FetchFailed):
            fetched(pr)
        github.faults.clear()
        assert clone.exists(), (method, status)

    for file in clone.glob("objects/??/*"):
        file.unlink()
        file.write_bytes(b"rubbish")
    with pytest.raises(GitFailed):
        fetched(pr)
    assert not clone.exists()
    assert fetched(pr)


def test_a_repository_that_cannot_fit_gets_a_check_that_says_so(warden, pr, monkeypatch):
    def fill_the_disk(*_):
        raise DiskFull("It is full.")

    monkeypatch.setattr(Fetcher, "fetch", fill_the_disk)
    assert endings(warden.settle()) == ["dead"]
    assert pr.check(CHECK).conclusion == "neutral"
    assert "This repository does not fit on the disk" in pr.check(CHECK).summary


ON_A_SMALL_DISK = """
import sys
from pathlib import Path
from controller.git.cache import SourceCache
from controller.git.fetch import NoCode, Remote

disk, token, *repositories = sys.argv[1:]
cache = SourceCache(Path(disk), 10**9)

def opened(number):
    return cache.open(number, Remote(repositories[number].split()[0], token))

def fetch(number):
    sha, outcome = repositories[number].split()[1], "ok"
    try:
        with opened(number) as mirror:
            mirror.fetch_pull("main", sha, sha)
    except NoCode as error:
        outcome = type(error).__name__
    print(outcome, *sorted(it.stem for it in Path(disk).glob("*.git")))

fetch(0), fetch(1), fetch(2)
with opened(2):
    fetch(3)
fetch(3), fetch(5)
with opened(5):
    fetch(4)
fetch(0)
"""


def test_a_disk_that_is_smaller_than_the_cache_is_made_room_on(github, tmp_path):
    kilobytes = (300, 300, 320, 800, 1_500, 1)
    noise = (random.Random(number).randbytes(size * 1_000) for number, size in enumerate(kilobytes))
    repos = [github.repo(f"acme/r{number}", {"data": it}) for number, it in enumerate(noise)]
    (disk := tmp_path / "disk").mkdir()
    small = (program("bwrap"), "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", disk)
    given = (
        disk,
        github.installation_token(),
        *(f"{it.clone_url} {it.branches['main']}" for it in repos),
    )
    command = [*small, sys.executable, "-c", ON_A_SMALL_DISK, *given]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.stdout.splitlines() == [
        "ok 0",
        "ok 0 1",
        "ok 1 2",  # It fitted, and the oldest went to keep a tenth of the disk free.
        "DiskFull 2",  # The one in use stays.
        "ok 3",
        "ok 3 5",
        "DoesNotFit 5",  # The one in use is too small to matter.
        "ok 0 5",
    ], done.stderr
