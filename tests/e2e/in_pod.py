"""The stand-ins as they run in their pod. Each line of input calls a method of `StandIns`."""

import json
import sys
import threading
import traceback

import requests

from tests.harness.scripts import GOOD_BODY, finding, reporting, skill_of, wrong_area
from tests.standins.github import GitHub
from tests.standins.loopback import LoopbackServer
from tests.standins.models import Models

REPORTS = {"finding": finding, "wrong_area": wrong_area}


class StandIns:
    """A pull request is named by its repository, and is that repository's first."""

    def __init__(self, github, models):
        self._github, self._models = github, models
        self._webhook_url = None
        self._unsent = []
        self._released = threading.Event()

    def settings(self):
        github, models = self._github, self._models
        return {
            "github": github.url,
            "app": github.app_id,
            "private-key": github.private_key,
            "webhook-secret": github.webhook_secret,
            "models": models.url,
            "project": models.project,
            "model-token": models.token,
        }

    def send_webhooks_to(self, address):
        self._webhook_url = f"http://{address}:8080/webhooks/github"

    def open_pull(self, name, title, before, after, labels):
        repo = self._github.repo(name, before)
        repo.open_pull(title, GOOD_BODY, after, labels=labels)
        return repo.id

    def retitle(self, name, title):
        self._pull(name).edit(title=title)

    def look_at(self, name):
        """Sends the webhooks that are due, and returns what an author would see."""
        self._unsent += self._github.take_deliveries()
        self._unsent = [it for it in self._unsent if not self._is_taken(it)]
        pull = self._pull(name)
        with self._github.lock:
            return {
                "checks": {
                    it.name: {"conclusion": it.conclusion, "text": f"{it.title}\n{it.summary}"}
                    for it in pull.repo.check_runs(pull.head_sha)
                },
                "reviews": len(pull.reviews),
                "comments": [it.body for it in pull.review_comments],
            }

    def script(self, report, fields, stalled_skill=None):
        """From now on the model makes this report, and is silent for one skill until `release`."""
        answer = reporting(REPORTS[report](**fields))

        def script(turn):
            if skill_of(turn) == stalled_skill:
                self._released.wait()
            return answer(turn)

        self._models.requests.clear()
        self._models.script = script

    def release(self):
        self._released.set()

    def skills_asked(self):
        """One for each request since the last `script`."""
        return [skill_of(turn) for turn in self._models.requests.copy()]

    def get(self, url):
        return requests.get(url, timeout=60).text

    def assert_no_violation(self):
        assert self._models.violations == [], self._models.violations
        assert self._github.server.crashes == [], self._github.server.crashes

    def _pull(self, name):
        return self._github.names[name].pulls[0]

    def _is_taken(self, delivery):
        """One that a busy or stopping pod does not take is sent again, to keep sweeps out of it."""
        try:
            reply = requests.post(
                self._webhook_url, data=delivery.body, headers=delivery.headers, timeout=30
            )
        except (requests.ConnectionError, requests.Timeout):
            return False
        assert reply.status_code in (202, 503), f"{reply.status_code}: {reply.text}"
        return reply.status_code == 202


def main(address):
    LoopbackServer.host = address
    with GitHub("github") as github, Models() as models:
        stand_ins = StandIns(github, models)
        for line in sys.stdin:
            method, arguments = json.loads(line)
            try:
                reply = getattr(stand_ins, method)(*arguments), None
            except Exception:  # noqa: BLE001 (the caller raises it)
                reply = None, traceback.format_exc()
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
