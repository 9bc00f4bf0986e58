"""Measures of the controller in this process: request counts, and growth with size."""

import tempfile
import time
import tracemalloc
from contextlib import closing, contextmanager
from pathlib import Path

from controller.domain.work import PullKey, Result, Work
from controller.github.cached import FRESH_SECONDS
from tests.harness.clock import Clock
from tests.harness.scripts import GOOD_BODY, finding, reporting
from tests.harness.warden import Warden
from tests.standins.github import GitHub
from tests.standins.models import Call, Models

REVIEW = ["pullwarden/review"]


@contextmanager
def staged(directory, **variables):
    clock, folder = Clock(), Path(tempfile.mkdtemp(dir=directory))
    with (
        GitHub(folder, clock=clock) as github,
        Models() as models,
        closing(Warden(github, models, clock, folder, **variables)) as warden,
    ):
        models.script = lambda turn: Call("final_result")
        yield warden, github.repo("acme/api")


def requests(directory):
    for what, labels, limit in (("a validation", [], 3), ("a validation and review", REVIEW, 10)):
        with staged(directory, ENABLE_REVIEW=bool(labels)) as (warden, repo):
            warden.models.script = reporting(finding(path="a.txt", line=1, quote="a"))
            for _ in range(2):  # The first fills the caches.
                warden.github.requests.clear()
                repo.open_pull("fix: x", GOOD_BODY, {"a.txt": "a\n", "b.txt": "b\n"}, labels=labels)
                warden.settle()
            count = len(warden.github.requests)
        yield f"GitHub requests for {what}", str(count), f"{limit} or fewer", count <= limit
    count = _requests_for_a_free_reply(directory)
    yield "GitHub requests for a free reply", str(count), "4 or fewer", count <= 4


def _requests_for_a_free_reply(directory):
    """The most of any kind. People comment when the base branch is no longer cached."""
    counts = []
    with staged(directory, ENABLE_REVIEW=True) as (warden, repo):
        pr = repo.open_pull("fix: x", GOOD_BODY, {"a.txt": "a\n"}, author="bob")
        pr.post_review("A note.", comments=[{"path": "a.txt", "line": 1, "body": "Hmm."}])
        for ask in (
            lambda: pr.comment("@pullwarden help"),
            lambda: pr.reply(pr.threads[0], "@pullwarden reveiw"),
            lambda: pr.comment("@pullwarden is this safe?", by="mallory"),
        ):
            warden.settle()
            warden.clock.advance(FRESH_SECONDS + 1)
            warden.github.requests.clear()
            ask()
            warden.settle()
            assert [it.path.endswith("/comments") for it in warden.github.writes] == [True]
            counts.append(len(warden.github.requests))
    return max(counts)


def _pull_requests(warden, repo, size):
    for _ in range(20 * size):
        repo.open_pull("fix: x", GOOD_BODY)
    return warden.settle


def _queue_depth(warden, repo, size):
    def drain():
        while lease := queue.claim("validate"):
            queue.finish(lease, Result())

    queue = warden.store.queue
    queue.enqueue([Work(PullKey("acme/api", it), it % 7 + 1) for it in range(300 * size)])
    return drain


def _files(warden, repo, size):
    files = {f"f/{number}.txt": f"{number}\n" for number in range(100 * size)}
    repo.open_pull("fix: x", GOOD_BODY, files, labels=REVIEW)
    return warden.settle


def _diff_size(warden, repo, size):
    text = "".join(f"row {number} of the file\n" for number in range(3_000 * size))
    repo.open_pull("fix: x", GOOD_BODY, {"big.txt": text}, labels=REVIEW)
    return warden.settle


def growth(directory):
    def cost(prepare, size):
        with staged(directory, ENABLE_REVIEW=prepare in (_files, _diff_size)) as (warden, repo):
            work = prepare(warden, repo, size)
            tracemalloc.start()
            started = time.perf_counter()
            work()
            spent = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return spent

    for prepare in (_pull_requests, _queue_depth, _files, _diff_size):
        cost(prepare, 2)  # So that imports are not counted.
        ratios = [
            large / small for small, large in zip(cost(prepare, 1), cost(prepare, 10), strict=True)
        ]
        what = f"Ten times the {prepare.__name__.strip('_').replace('_', ' ')}: time, memory"
        yield what, "{:.1f}×, {:.1f}×".format(*ratios), "12× or less", max(ratios) <= 12
