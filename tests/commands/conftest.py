import pytest

from tests.faults.conftest import tripwire
from tests.rollout.conftest import open_pull, operator, repo, under

__all__ = ["open_pull", "operator", "repo", "tripwire", "under"]


def replies(pr):
    """Ours, without their links and markers."""
    comments = (*pr.comments, *(it for thread in pr.threads for it in thread.comments[1:]))
    parts = (it.body.partition("\n\n<!-- pullwarden:reply:") for it in comments)
    return [text.partition("\n\n<sub>In reply")[0] for text, marker, _ in parts if marker]


@pytest.fixture
def say(warden, clock):
    """Comments, and returns the one reply to that, or None."""

    def comment(pr, words, by="walt"):
        warden.settle()
        clock.advance(5)
        before = len(replies(pr))
        pr.comment(f"@pullwarden {words}", by=by)
        warden.settle()
        new = replies(pr)[before:]
        assert len(new) <= 1
        return next(iter(new), None)

    return comment
