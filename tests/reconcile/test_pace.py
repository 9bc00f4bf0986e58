"""Background work against GitHub's secondary limits. `make fleet` has it at full size."""

import pytest

from controller.domain.pace import Pace, SecondaryLimits, Usage
from controller.domain.pause import Pause
from tests.harness.scripts import GOOD_BODY
from tests.standins.github.limits import Window

STRICT, EXEMPT = SecondaryLimits.STRICT, SecondaryLimits.CHECKS_EXEMPT
CHECK = Usage(points=8, writes=1, creations=1, checks=1)


@pytest.fixture
def first_settings():
    return {"GITHUB_SECONDARY_LIMITS": None}


def backlog(github, repo, clock, size):
    """Open before the App came. The first is the most recently active."""
    pulls = [repo.open_pull("fix: x", GOOD_BODY) for _ in range(size)]
    for pr in reversed(pulls):
        clock.advance(1)
        pr.comment("Any news?")
    github.take_deliveries()
    github.installations[1].created_at = clock()
    return pulls


def test_a_first_install_leaves_room_for_events_and_begins_with_recent_work(
    warden, github, repo, clock
):
    warden.restart(ENABLE_REVIEW=True)
    github.limits.enforce()
    pulls = backlog(github, repo, clock, 30)
    warden.sweep()
    done = [pr for pr in pulls if pr.check()]
    assert done == pulls[:11]

    # Neither a new replica, nor a pause that wakes every key, nor another sweep finds more room.
    warden.restart()
    warden.store.pauses.pause(Pause(pattern="*", by="dana", reason="", at=clock()))
    warden.store.pauses.resume("*", "dana")
    warden.sweep()
    assert len(repo.runs) == 11
    assert warden.store.overview.backlogs()["validate"].oldest_seconds == 0  # It is no alarm.

    new = repo.open_pull("fix: x", GOOD_BODY)
    pulls[-1].edit(title="bad")
    warden.settle()
    assert (new.check().conclusion, pulls[-1].check().conclusion) == ("success", "failure")
    for _ in range(7):
        warden.wait(20)
    assert all(pr.check() and pr.check("pullwarden/review") for pr in pulls)
    assert github.limits.peak("creations a minute") <= 42


def test_events_on_one_replica_hold_back_background_work_on_another(warden, github, repo, clock):
    pulls = backlog(github, repo, clock, 3)
    for _ in range(12):
        repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    warden.worker.pacer.share()
    warden.restart()
    warden.sweep()
    assert [bool(pr.check()) for pr in pulls] == [True, False, False]


def install(limits, events_a_minute=0, keys=2_000):
    """Returns the hours that it takes, and the most creations in a minute and in an hour."""
    pace, now, windows = Pace(), 60 * 10**6 - 2, (Window(60), Window(3_600))
    began = now

    def create(pace):
        for window in windows:
            window.wait(now, 1, 10**6)
            window.add(now, 1)
        return pace.after(CHECK, now, limits)

    while keys:
        now += 2
        for _ in range(events_a_minute * (now % 60 == 0)):
            pace = create(pace)
        while keys and pace.next_start <= now:
            pace, keys = (
                create(pace.key_started(now, limits)).key_ended(CHECK, now, limits),
                keys - 1,
            )
    return (now - began) / 3_600, *(it.peak for it in windows)


@pytest.mark.parametrize(
    ("limits", "events_a_minute", "keys", "most"),
    [
        (STRICT, 0, 2_000, (6.5, 41, 381)),
        (STRICT, 3, 400, (3, 44, 385)),  # Events' creations come out of the same share.
        (EXEMPT, 0, 2_000, (1.2, 41, 1_811)),
        (STRICT, 20, 600, (2, 55, 1_830)),  # Events alone prove that checks are exempt.
        (STRICT, 70, 30, (0.5, 72, 2_200)),  # Events take the whole share, and healing goes on.
    ],
)
def test_the_pace_over_hours(limits, events_a_minute, keys, most):
    measured = install(limits, events_a_minute, keys)
    assert all(it <= bound for it, bound in zip(measured, most, strict=True)), measured
