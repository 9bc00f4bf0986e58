"""A cause is bought once. A mend's two writes, its suggestions and its commit, are made once."""

from controller.steps.ci.record import CiRecord
from tests.harness.scripts import GOOD_BODY
from tests.standins.github import failed
from tests.steps.ci.mending import TEST_LOG, WORDS, WORDS_LOG, configure, runs, scripted

from .crashes import check_every_point

__all__ = ["runs"]

REVIEW, PUSH = "POST /repos/acme/api/pulls/1/reviews", "PATCH /repos/acme/api/git/refs/"


def suggesting(warden, repo):
    configure(warden, {"words": WORDS}, ENABLE_REVIEW=False)
    pr = repo.open_pull("fix: x", GOOD_BODY, {"a.txt": "bad\n"})
    warden.settle()
    repo.workflow_run(pr, {"words": failed(WORDS_LOG)})
    return pr


def applying(warden, repo):
    pr = suggesting(warden, repo)
    warden.settle()
    pr.comment("@pullwarden apply")
    return pr


def around(write):
    def points(effects):
        [at] = (n for n, effect in enumerate(effects) if effect.startswith(write))
        return at, at + 1

    return points


def test_a_crash_beside_either_write_repeats_neither(tripwire, models, tmp_path):
    for scenario, write in ((suggesting, REVIEW), (applying, PUSH)):
        folder = tmp_path / scenario.__name__
        check_every_point(scenario, tripwire, models, folder, part=around(write))


def explaining(warden, repo):
    configure(warden)
    warden.models.script = scripted()
    pr = repo.open_pull("fix: x", GOOD_BODY, {"a.py": "bad\n"})
    repo.workflow_run(pr, {"test": failed(TEST_LOG)})
    warden.settle()
    pr.comment("@pullwarden ci")
    return pr


def has_saved_cause(warden, pull, pr):
    return any(it.quotes for it in warden.store.records.load(pull, "ci", CiRecord).remedies.causes)


def test_a_crash_beside_a_causes_purchase_loses_nothing(tripwire, models, tmp_path):
    def points(effects):
        [at] = (n for n, effect in enumerate(effects) if effect.startswith("model"))
        return range(at, at + 5)

    check_every_point(explaining, tripwire, models, tmp_path, has_saved_cause, part=points)
