"""People who keep opening pull requests while a test breaks something."""

import threading
from concurrent.futures import ThreadPoolExecutor

from .process import eventually
from .scripts import GOOD_BODY


class Traffic:
    """`send` passes one webhook on, and says whether it was acknowledged."""

    def __init__(self, github, repo, send):
        self.acknowledged, self.refused = [], []
        self._github, self._repo, self._send = github, repo, send
        self._stopping = threading.Event()

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._flow = self._thread.submit(self._run)
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.shutdown()
        self._flow.result()

    def wait_for(self, count):
        """Until that many more have been acknowledged."""
        target = len(self.acknowledged) + count
        eventually(lambda: len(self.acknowledged) >= target or self._flow.done())

    def assert_each_is_checked_once(self):
        eventually(lambda: all(pr.check() for pr in self.acknowledged))
        assert {len(self._repo.check_runs(pr.head_sha)) for pr in self.acknowledged} == {1}

    def _run(self):
        while not self._stopping.wait(0.05):
            pr = self._repo.open_pull("fix: x", GOOD_BODY)
            [opened] = [it for it in self._github.take_deliveries() if it.action == "opened"]
            (self.acknowledged if self._send(opened) else self.refused).append(pr)
