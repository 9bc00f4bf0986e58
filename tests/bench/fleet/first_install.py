"""A first install with many open pull requests, where Check Runs count towards every limit."""

import random

from tests.harness.scripts import GOOD_BODY

from .cluster import running

TICK = 20
NEW_EVERY = 30  # Ticks.
PULLS_EACH = 20  # In each repository.


def play(size, seed, report):
    with running(seed) as cluster:
        github, clock = cluster.github, cluster.clock
        github.limits.enforce()
        repositories = [github.repo(f"acme/r{it}") for it in range(-(-size // PULLS_EACH))]
        chance, old = random.Random(seed), []
        for _ in range(size):
            clock.now.value += 1
            old.append(chance.choice(repositories).open_pull("fix: x", GOOD_BODY))
        github.take_deliveries()
        began = github.installations[1].created_at = clock()

        cluster.sweep()
        new = []
        for tick in range(24 * 3_600 // TICK):
            if tick % NEW_EVERY == 0:
                new.append(chance.choice(repositories).open_pull("fix: x", GOOD_BODY))
            cluster.tick(TICK, github.take_deliveries())
            assert new[-1].check(), "a new pull request waited"
            if not cluster.unfinished():
                break

        limits = github.limits
        figures = {"old PRs": size, "new PRs": len(new), "minutes": round((clock() - began) / 60)}
        peaks = {f"most {name}": limits.peak(name) for name in limits.secondary}
        report("first install", figures | peaks | {"refusals": limits.refused.total()})
        assert not limits.refused, "GitHub refused a request"
        assert all(pr.check().conclusion == "success" for pr in old)
        assert sum(len(it.runs) for it in repositories) == len(old) + len(new), "a check is doubled"
        oldest, newest = old[: size // 4], old[-size // 4 :]
        assert max(it.check().id for it in newest) < min(it.check().id for it in oldest)
