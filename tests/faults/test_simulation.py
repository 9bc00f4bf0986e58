import pytest

from controller.telemetry.metrics import CANCELLATIONS

from .simulation import simulate


def cancellations():
    return sum(it.value for it in CANCELLATIONS.collect()[0].samples if it.name.endswith("_total"))


@pytest.mark.parametrize("seed", range(3))
def test_once_faults_stop_every_check_is_true(seed, models, tmp_path):
    before = cancellations()
    counts = simulate(seed, 300, models, tmp_path)
    assert counts["reconciles"] > 50 and counts["github_faults"] and counts["model_replies"]
    assert bool(counts["lessons"]) == (seed == 2)
    assert seed != 0 or cancellations() > before
    assert bool(counts["github_timeouts"] and counts["model_drips"]) == (seed == 1)


def test_pauses_in_the_midst_of_faults_lose_nothing(models, tmp_path):
    counts = simulate(3, 450, models, tmp_path)
    assert counts["reconciles"] > 50 and counts["github_faults"] and counts["model_replies"]
    assert counts["pauses"] > 1 and counts["answers"]


def test_so_is_what_is_said_of_ci(models, tmp_path):
    counts = simulate(4, 250, models, tmp_path)
    assert counts["red_commits"] and counts["github_faults"]
