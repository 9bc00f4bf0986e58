"""What pull requests and the sweep cost of GitHub's quotas. docs/quota.md has the arithmetic."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tests.harness.scripts import GOOD_BODY, finding, reporting
from tests.standins.github import graph_points

from .release import v0_1
from .scaling import staged
from .serving import serving

EVENTS_AN_HOUR, REVIEWS_AN_HOUR = 2.5, 0.25  # For one repository, in the busiest hour.
# An installation's hourly REST requests and GraphQL points, at their largest.
PLANS = {"Enterprise Cloud": (15_000, 10_000), "other plans": (12_500, 12_500)}
SWEPT_REPOSITORIES = 100


class Cost(NamedTuple):
    rest: int
    queries: int
    points: int
    creations: int
    creations_but_checks: int

    @classmethod
    def of(cls, exchanges):
        """A 304 is free, and so is what the App asks as itself."""
        counted = [it for it in exchanges if it.status != 304 and not it.path.startswith("/app")]
        queries = [it.body for it in counted if it.path == "/graphql"]
        points = sum(map(graph_points.points, queries))
        made = [it.path for it in counted if it.method == "POST" and it.path != "/graphql"]
        others = [it for it in made if not it.endswith("/check-runs")]
        return cls(len(counted) - len(queries), len(queries), points, len(made), len(others))


def live(repo, settle, last_label="pullwarden/review"):
    """Opened, 2 edits, 4 pushes, 3 label changes and closed. The last label asks for the review."""
    pr = repo.open_pull("fix: x", GOOD_BODY, {"a.txt": "a\n"})
    events = [
        lambda: None,
        lambda: pr.label("triage"),
        lambda: pr.edit(title="fix: y"),
        *(lambda text=text: pr.push({"b.txt": f"{pr.number}.{text}"}) for text in "1234"),
        lambda: pr.edit(body=f"{GOOD_BODY} It is ready now."),
        lambda: pr.unlabel("triage"),
        lambda: pr.label(last_label),
        pr.close,
    ]
    for event in events:
        event()
        settle()
    assert len(pr.reviews) == (last_label == "pullwarden/review")
    assert pr.check().conclusion == "success" and pr.check("pullwarden/review").conclusion
    return len(events)


def life(directory):
    """Events follow at once, so v0.1's caches never expire. That favours v0.1."""
    ours, theirs = _served_life(directory), _served_life(directory, **v0_1(directory))
    figure = (
        f"{ours.rest / theirs.rest:.0%} ({ours.rest} against {theirs.rest}); in GraphQL,"
        f" {ours.queries} requests of {ours.points} points against {theirs.queries}"
    )
    what = "REST requests for a pull request's life, against v0.1"
    yield what, figure, "a third or less", 3 * ours.rest <= theirs.rest


def _served_life(directory, **variables):
    folder = Path(tempfile.mkdtemp(dir=directory))
    with (
        serving(folder, ENABLE_REVIEW=True, **variables) as (github, models, server),
        closing(sqlite3.connect(folder / "pullwarden.db")) as database,
    ):

        def is_idle():
            return not database.execute("SELECT 1 FROM queue WHERE step != 'sweep'").fetchall()

        def settle():
            while deliveries := github.take_deliveries():  # Our own writes send some too.
                assert {server.send(it).status_code for it in deliveries} == {202}
                server.relay(github, until=is_idle)

        models.script = reporting(finding(path="a.txt", line=1, quote="a"))
        repo = github.repo("acme/api")
        for _ in range(2):  # The first fills the caches.
            github.requests.clear()
            live(repo, settle)
        return Cost.of(github.requests)


def capacity(directory):
    (events, plain), (_, reviewed) = _slow_life(directory, "ready"), _slow_life(directory)
    sweep = _hour_of_sweeps(directory)
    hourly = {}
    names = {
        "rest": "REST requests",
        "points": "GraphQL points",
        "creations": "Creations, with Check Runs,",
        "creations_but_checks": "Creations, without Check Runs,",
    }
    for kind, name in names.items():
        event = getattr(plain, kind) / events
        review = getattr(reviewed, kind) - getattr(plain, kind)
        swept = getattr(sweep, kind) / SWEPT_REPOSITORIES
        hourly[kind] = EVENTS_AN_HOUR * event + REVIEWS_AN_HOUR * review + swept
        working = f"{EVENTS_AN_HOUR} × {event:.2f} + {REVIEWS_AN_HOUR} × {review} + {swept:.2f}"
        what = f"{name} for a repository's busiest hour: events, reviews, sweep"
        yield what, f"{hourly[kind]:.2f} ({working})", "", True
    for plan, (requests, points) in PLANS.items():
        carried = int(requests / hourly["rest"]), int(points / hourly["points"])
        figure = "{:,} (REST allows {:,}, GraphQL {:,})".format(min(carried), *carried)
        what = f"Repositories that one installation carries, on {plan}"
        yield what, figure, "2,500 or more", min(carried) >= 2_500


def _slow_life(directory, *last_label):
    """Over an hour passes after each event, so caches expire. The base branch has moved, too."""
    with staged(directory, ENABLE_REVIEW=True) as (warden, repo):

        def settle():
            warden.settle()
            warden.wait(4_000)

        warden.models.script = reporting(finding(path="a.txt", line=1, quote="a"))
        for number in range(2):  # The first fills the caches.
            repo.commit({"README.md": str(number)})
            warden.github.requests.clear()
            events = live(repo, settle, *last_label)
        return events, Cost.of(warden.github.requests)


def _hour_of_sweeps(directory):
    """Each repository has two open pull requests, and its share of events between sweeps."""
    with staged(directory) as (warden, first):
        github, period = warden.github, warden.settings.resync_seconds
        repos = [first, *(github.repo(f"acme/r{it}") for it in range(1, SWEPT_REPOSITORIES))]
        pulls = [it.open_pull("fix: x", GOOD_BODY, {name: "a"}) for it in repos for name in "ab"]
        warden.settle()
        warden.sweep()
        changes, exchanges = round(EVENTS_AN_HOUR * len(repos) * period / 3_600), []
        for turn in range(round(3_600 / period)):
            for index in range(turn * changes, (turn + 1) * changes):
                pulls[2 * index % len(pulls)].label(f"label {index}")
            warden.settle()
            github.requests.clear()
            warden.wait(period)
            assert github.requests, "no sweep ran"
            exchanges += github.requests
        return Cost.of(exchanges)
