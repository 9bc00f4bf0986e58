import pytest

from .crashes import (
    SCENARIOS,
    answer,
    apply_with_test,
    cancelled_by,
    check_every_point,
    free_reply,
    lesson,
    proof,
    red_ci,
    refusal,
    refused_release,
)

PARTS = 3  # Whole, the longest scenario would come near the time limit on a busy machine.


@pytest.mark.parametrize("first", range(PARTS))
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_a_crash_at_any_point_ends_as_if_there_had_been_none(
    scenario, first, tripwire, models, tmp_path
):
    part = slice(first, None, PARTS)
    assert len(check_every_point(scenario, tripwire, models, tmp_path, part=part)) > 5


@pytest.mark.parametrize("scenario", [free_reply, refusal, answer], ids=lambda it: it.__name__)
def test_a_comment_gets_one_reply_wherever_a_crash_falls(scenario, tripwire, models, tmp_path):
    effects = check_every_point(scenario, tripwire, models, tmp_path)
    assert sum(it.endswith("/comments") for it in effects) == 1
    assert bool(models.requests) == (scenario is answer)


def test_red_ci_is_explained_once_wherever_a_crash_falls(tripwire, models, tmp_path):
    effects = check_every_point(red_ci, tripwire, models, tmp_path)
    assert sum(it.endswith("/check-runs") for it in effects) == 1


def around_the_cancellation(effects):
    """From the last call that is bought until the old commit's check has ended."""
    asked = effects.index("model call")
    ended = next(n for n, it in enumerate(effects) if n > asked and "/check-runs/" in it)
    return range(asked + 1, ended + 4)


def test_so_does_a_crash_as_a_review_is_cancelled(tripwire, models, tmp_path):
    scenario = cancelled_by(lambda pr: pr.push({"b.txt": "new\n"}), tripwire)
    effects = check_every_point(scenario, tripwire, models, tmp_path, part=around_the_cancellation)
    assert effects.count("model call") == 3  # One for the old commit, and two for the new.


def around_proofs(effects):
    """The other points are those of `review` and `apply`, and would only cost time again."""
    runs = [n for n, it in enumerate(effects) if it == "sandbox run"]
    pushes = [n for n, it in enumerate(effects) if "/git/refs/" in it]
    # The last run is followed by its entry in the trail, and then by the result's writes.
    return [runs[0], *range(runs[-1], runs[-1] + 5), *pushes, *(n + 1 for n in pushes)]


@pytest.mark.parametrize(("scenario", "runs"), [(proof, 4), (apply_with_test, 2)])
def test_so_does_a_crash_around_a_proofs_writes(scenario, runs, tripwire, models, tmp_path):
    effects = check_every_point(scenario, tripwire, models, tmp_path, part=around_proofs)
    assert effects.count("sandbox run") == runs


def around_the_refusal(effects):
    refused = next(n for n, it in enumerate(effects) if it.endswith("/reviews"))
    return range(refused + 1, refused + 3)


def test_so_does_a_crash_as_github_refuses_a_decision(tripwire, models, tmp_path):
    check_every_point(refused_release, tripwire, models, tmp_path, part=around_the_refusal)


def around_the_lessons_pull(effects):
    """From before the lesson is stored until its reply is queued. The rest are other steps'."""
    first = next(n for n, it in enumerate(effects) if "/git/trees" in it)
    opened = next(n for n, it in enumerate(effects) if it.endswith("/pulls"))
    return range(first - 1, opened + 6)


def test_so_does_a_crash_as_a_lesson_is_proposed(tripwire, models, tmp_path):
    effects = check_every_point(lesson, tripwire, models, tmp_path, part=around_the_lessons_pull)
    assert sum("/git/" in it for it in effects) == 3  # A tree, a commit and a branch.
