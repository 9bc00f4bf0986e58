import pytest

from .crashes import SCENARIOS, apply_with_test, check_every_point, proof

PARTS = 3  # Whole, the longest scenario would come near the time limit on a busy machine.


@pytest.mark.parametrize("first", range(PARTS))
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_a_crash_at_any_point_ends_as_if_there_had_been_none(
    scenario, first, tripwire, models, tmp_path
):
    part = slice(first, None, PARTS)
    assert len(check_every_point(scenario, tripwire, models, tmp_path, part=part)) > 5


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
