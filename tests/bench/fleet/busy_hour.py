"""An installation's busiest hour, while replicas are killed, peers drip and events are lost."""

import os
import random
import re
from collections import Counter
from types import SimpleNamespace

from tests.faults.simulation import CAP_USD, REVIEW, SETTINGS, USD_A_REPLY
from tests.harness.scripts import GOOD_BODY, finding
from tests.standins.loopback import DRIPPING_BODY, DRIPPING_HEAD, Pace
from tests.standins.models import Call, Slow

from .cluster import running
from .replica import THREADS

HOUR, TICK = 3_600, 10
EVENTS_EACH, REVIEWS_EACH, OPEN_EACH = 2.5, 0.25, 0.25  # For each repository.
LOST = 0.02
FAULTS = 12  # Kills, and as many dripping replies. A small fleet has fewer.
POLICY = f"""
  review: {{mode: blocking, skills: [correctness], contextTokens: 0}},
  budget: {{perPullRequestUsd: {CAP_USD}}}
"""


def play(repositories, seed, report):
    with running(seed, POLICY, **SETTINGS | {"ENABLE_AUTOFIX": False}) as cluster:
        limits = cluster.github.limits
        limits.enforce(core=15_000, graphql=10_000, checks_count_hourly=False)
        limits.secondary["creations an hour"] = float("inf")  # Reviews alone would pass it.
        hour = BusyHour(cluster, repositories, random.Random(seed))
        try:
            hour.play()
            report("in the hour", hour.figures())
            hour.catch_up()
            hour.check()
        finally:
            report("in all", hour.figures())


class BusyHour:
    def __init__(self, cluster, size, chance):
        self.cluster, self.github, self.chance = cluster, cluster.github, chance
        self.counts, self.serial = cluster.counts, 0
        self.repositories = [self.github.repo(f"acme/r{index}") for index in range(size)]
        self.open, self.awaiting_review, self.bought = [], [], Counter()
        cluster.models.script, cluster.models.usage = self._answer, (100, 2_000)
        for _ in range(max(4, round(size * OPEN_EACH))):
            self._open()
        self.github.take_deliveries()  # The App is installed as the hour begins.
        self.began = self.github.installations[1].created_at = cluster.clock() + 1

    @property
    def pulls(self):
        return [pr for repo in self.repositories for pr in repo.pulls]

    def play(self):
        size, chance, ticks = len(self.repositories), self.chance, HOUR // TICK
        reviews = round(size * REVIEWS_EACH)
        # A typical life: opened, 2 edits, 4 pushes, 3 label changes, closed. One asks for a review.
        life = {self._open: 1, self._edit: 2, self._push: 4, self._label: 2, self._close: 1}
        others = chance.choices(
            list(life), list(life.values()), k=round(size * EVENTS_EACH) - reviews
        )
        moves = [*others, *[self._ask_for_review] * reviews]
        by_tick = [[] for _ in range(ticks)]
        for move in (*moves, *[self._kill, self._drip] * min(FAULTS, size // 10)):
            chance.choice(by_tick).append(move)
        self.counts["events from people"], self.counts["reviews asked"] = len(moves), reviews
        self.cluster.sweep()
        for tick, due in enumerate(by_tick):
            if tick * TICK % 300 == 0:
                print(
                    f"minute {tick * TICK // 60}: {self.cluster.unfinished()} keys queued",
                    flush=True,
                )
            for move in due:
                move()
            self._tick(LOST)
            waiting = self.cluster.unfinished()
            self.counts["most keys queued"] = max(self.counts["most keys queued"], waiting)

    def catch_up(self):
        """People stop. What waited must end, and one sweep must find what was lost."""
        self.cluster.kill_at("")
        self.github.slowdowns.clear()
        self.cluster.sweep()
        for _ in range(3 * HOUR // TICK):
            self._tick()
            if not self.cluster.unfinished():
                break
        self.counts["minutes"] = round((self.cluster.clock() - self.began) / 60)

    def figures(self):
        limits, runs = self.github.limits, sum(len(it.runs) for it in self.repositories)
        return {
            **self.counts,
            "CPU seconds of the stand-ins and the driver": sum(os.times()[:4]),
            "REST requests": limits.used["core"],
            "GraphQL points": limits.used["graphql"],
            "Check Runs created": runs,
            "reviews posted": sum(len(it.reviews) for it in self.pulls),
            "model replies": self.bought.total(),
            **{f"most {it}": limits.peak(it) for it in ("creations a minute", "core points")},
            **{f"refused for {name}": count for name, count in limits.refused.items()},
        }

    def check(self):
        assert not self.cluster.unfinished(), "the queue never emptied"
        assert self.counts["replicas killed"], "no replica was killed"
        assert self.counts["dripped replies"], "no reply dripped"
        for pr in self.pulls:
            self._check_nothing_twice(pr)
            if pr.state == "open":
                self._check_verdicts(pr)
        assert self.counts["reviews checked"], "no review was there to check"
        runs = (run for repo in self.repositories for run in repo.runs)
        assert all(run.conclusion for run in runs), "a check was left running"
        self._check_spending()
        before = self.counts["writes"], self.bought.total()
        self.cluster.sweep()
        self._tick()
        while self.cluster.unfinished():
            self._tick()
            assert self.cluster.clock() < self.began + 5 * HOUR, "the last sweep never ended"
        assert (self.counts["writes"], self.bought.total()) == before, "not at rest"
        refused = self.github.limits.refused
        assert not (refused["core"] or refused["graphql"]), "an hourly quota ran out"

    def _check_verdicts(self, pr):
        assert pr.check() and pr.check(REVIEW), f"{pr} lacks a check"
        verdict = "success" if pr.title.startswith("fix: ") else "failure"
        assert pr.check().conclusion == verdict, f"{pr} is misjudged"
        bugs = (
            {path for path, file in pr.diff().items() if "+BUG" in file.patch}
            if REVIEW in pr.labels
            else None
        )
        if bugs is not None and pr in self.awaiting_review and pr.created_at >= self.began:
            wanted = "failure" if bugs else "success"
            assert pr.check(REVIEW).conclusion == wanted, f"{pr} has {pr.check(REVIEW).title}"
            assert {it.path for it in pr.threads} == bugs, f"a finding on {pr} was lost"
            self.counts["reviews checked"] += 1

    def _check_nothing_twice(self, pr):
        said = Counter(thread.path for thread in pr.threads)
        assert max(said.values(), default=0) <= 1, f"a finding was repeated on {pr}"
        reviewed = Counter(it.commit_id for it in pr.reviews)
        assert max(reviewed.values(), default=0) <= 1, f"a review was repeated on {pr}"
        for head in pr.heads:
            assert len(pr.repo.check_runs(head, "pullwarden/validate")) <= 1, f"{pr} has two checks"

    def _check_spending(self):
        intake = self.cluster.intake
        for pr in self.pulls:
            spent = intake.store.ledger.spent_on(
                SimpleNamespace(repository_id=pr.repo.id, number=pr.number)
            )
            assert spent <= CAP_USD * 1e6, f"{pr} passed its cap"
        assert intake.spent() >= round(self.bought.total() * USD_A_REPLY, 6), (
            "a reply was not charged"
        )
        # Only a review that a kill cut short, before it was saved, may be bought again.
        again = sum(self.bought.values()) - len(self.bought)
        assert again <= 2 * THREADS * self.counts["replicas killed"], (
            f"{again} replies were bought again"
        )

    def _tick(self, lost=0):
        sent = self.github.take_deliveries()
        arrived = [it for it in sent if self.chance.random() >= lost]
        self.counts["events lost"] += len(sent) - len(arrived)
        self.cluster.tick(TICK, arrived)
        self.cluster.models.requests.clear()

    def _open(self):
        repo = self.chance.choice(self.repositories)
        self.open.append(repo.open_pull(self._title(), GOOD_BODY, self._files()))

    def _edit(self):
        self.chance.choice(self.open).edit(title=self._title())

    def _push(self):
        """Not to one that has the label, which would ask for another review."""
        self._unlabelled().push(self._files())

    def _label(self):
        reviewed = (
            it
            for it in self.awaiting_review
            if (run := it.check(REVIEW)) and run.conclusion in ("success", "failure")
        )
        if len(self.awaiting_review) > len(self.open) // 4 and (pr := next(reviewed, None)):
            self.awaiting_review.remove(pr)
            pr.unlabel(REVIEW)
            return
        pr = self.chance.choice(self.open)
        (pr.unlabel if "triage" in pr.labels else pr.label)("triage")

    def _ask_for_review(self):
        pr = self._unlabelled()
        self.awaiting_review.append(pr)
        pr.label(REVIEW)

    def _close(self):
        if len(self.open) == 1:
            return self._open()
        pr = self.open.pop(self.chance.randrange(len(self.open)))
        if pr in self.awaiting_review:
            self.awaiting_review.remove(pr)
        return pr.close()

    def _unlabelled(self):
        if not (candidates := [it for it in self.open if REVIEW not in it.labels]):
            self._open()
        return self.chance.choice(candidates or self.open[-1:])

    def _title(self):
        self.serial += 1
        return self.chance.choice(["fix: mend {}", "fix: mend {}", "stuff {}"]).format(self.serial)

    def _files(self):
        self.serial += 1
        return {f"{self.serial}.txt": f"{self.chance.choice(['fine', 'BUG'])} {self.serial}\n"}

    def _kill(self):
        self.cluster.kill_at(self.chance.choice(["/check-runs", "/reviews"]))

    def _drip(self):
        method, path = self.chance.choice(
            [
                ("POST", "/check-runs"),
                ("POST", "/reviews"),
                ("POST", "/graphql"),
                ("GET", "/repos/"),
            ]
        )
        self.github.slow(method, path, self.chance.choice([DRIPPING_BODY, DRIPPING_HEAD]))

    def _answer(self, turn):
        self.bought[hash((turn.prompt, len(turn.results)))] += 1
        bugs = [] if turn.results else re.findall(r"\+BUG (\d+)", turn.prompt)
        reports = [finding(path=f"{it}.txt", line=1, quote=f"BUG {it}") for it in bugs]
        reply = reports or Call("final_result")
        return Slow(reply, Pace(gap=0.001)) if self.bought.total() % 100 == 1 else reply
