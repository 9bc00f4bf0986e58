"""A local review of the same change is paid for once."""

import json
from pathlib import Path

import pytest

from controller.domain.lessons import LESSONS_FILE
from controller.reviewer import saved
from controller.reviewer.result import Review, Snapshot
from controller.reviewer.saved import SavedReviews
from tests.cli.test_uncommitted import checkout, sh  # noqa: F401
from tests.harness.environment import policy_file
from tests.harness.scripts import FAULTY, finding, naming_lesson, reporting, skill_of
from tests.reviewer.test_sarif import log
from tests.reviewer.test_sarif import result as sarif_result
from tests.standins.models import Call

EMPTY = Review(patch="", at=Snapshot(merge_base="", head=""))


@pytest.fixture
def review(cli, variables, models):
    """Gives the JSON, and the skills that a model was asked to run."""
    Path("cart.py").write_text(FAULTY)
    sh("git switch -qc topic; git add -A")
    models.script = reporting(finding())

    def run(*arguments, **overrides):
        models.requests.clear()
        result = cli("review", *arguments, "--format", "json", env=variables(**overrides))
        return json.loads(result.stdout), set(map(skill_of, models.requests))

    return run


def test_a_staged_change_is_paid_for_once_even_after_it_is_committed(review, cli, variables):
    first, asked = review("--staged")
    assert (first["saved"], len(first["findings"]), len(asked)) == (None, 1, 2)
    assert first["cost_usd"] > 0
    again = cli("review", "--working-tree", env=variables())
    assert (again.exit_code, "nothing this time" in " ".join(again.stdout.split())) == (1, True)

    sh("git commit -qm 'Add a mean'")
    committed, asked = review()
    assert (asked, committed["cost_usd"], committed["findings"]) == (set(), 0, first["findings"])
    assert committed["saved"] == {"cost_usd": first["cost_usd"], "resumed": False}
    fresh, asked = review("--fresh")
    assert (fresh["saved"], len(asked)) == (None, 2)


def test_whatever_changes_the_answer_buys_a_new_review(review, tmp_path, monkeypatch):
    def is_bought(*arguments, **overrides):
        result, asked = review("--staged", *arguments, **overrides)
        return bool(asked) and result["saved"] is None

    assert (is_bought(), is_bought()) == (True, False)
    assert is_bought("--skill", "tests")
    report = tmp_path / "lint.sarif"
    for message, is_new in (("One", True), ("One", False), ("Another", True)):
        report.write_text(log(sarif_result("cart.py", message)))
        assert is_bought("--sarif", str(report)) == is_new
    assert is_bought(AGENT_MODEL="gemini:gemini-3.8-flash")
    assert is_bought(POLICY_FILE=policy_file(tmp_path, "review: {effort: high}"))
    sh("echo 'Prefer sums.' > AGENTS.md; git add AGENTS.md; git commit -qm Guide AGENTS.md")
    assert is_bought()
    sh("echo '# More' >> cart.py; git add -A")
    assert is_bought()
    monkeypatch.setattr(saved, "_program", lambda: "other prompts")
    assert is_bought()


def test_an_incomplete_review_is_carried_on_and_never_served_as_complete(review, models):
    whole = models.script
    doubt = Call("final_result", complete=False, reason="Unsure.")
    models.script = lambda turn: whole(turn) if skill_of(turn) == "correctness" else doubt
    first, _ = review("--staged")
    second, asked = review("--staged")
    assert (first["complete"], second["complete"], asked) == (False, False, {"security-review"})

    models.script = whole
    third, asked = review("--staged")
    assert (third["complete"], third["findings"]) == (True, first["findings"])
    spent = pytest.approx(first["cost_usd"] + second["cost_usd"])
    assert (third["saved"], asked) == ({"cost_usd": spent, "resumed": True}, {"security-review"})
    assert review("--staged")[1] == set()


def test_a_second_pass_that_did_not_finish_is_carried_on(review, cli, variables, models, tmp_path):
    env = variables(POLICY_FILE=policy_file(tmp_path, "review: {refute: true}"))
    panel = models.script

    def reuse(ruling):
        models.script = lambda turn: panel(turn) if "# Your skill" in turn.prompt else ruling
        return json.loads(cli("review", "--staged", "--format", "json", env=env).stdout)["saved"]

    assert reuse(Call("final_result", refuted=True, reason="It quotes nothing.")) is None
    stands = Call("final_result", refuted=False, reason="It holds.")
    assert [reuse(stands)["resumed"] for _ in range(2)] == [True, False]


def test_a_cache_that_cannot_be_written_loses_no_review(review, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/reviews").touch()
    assert len(review("--staged")[0]["findings"]) == 1


@pytest.mark.parametrize(
    "damage", [lambda it: it[:-9], lambda it: b"\xff", lambda it: it.replace(b"running", b"saved")]
)
def test_a_damaged_entry_is_ignored(tmp_path, damage):
    reviews, file = SavedReviews(tmp_path / "reviews", 10_000), tmp_path / "reviews/key"
    reviews.save("key", EMPTY)
    assert reviews.load("key") == EMPTY
    file.write_bytes(damage(file.read_bytes()))
    assert reviews.load("key") is None


def test_entries_are_private_and_a_shared_folder_is_not_believed(tmp_path):
    reviews = SavedReviews(tmp_path / "reviews", 10_000)
    reviews.save("key", EMPTY)
    modes = [it.stat().st_mode & 0o777 for it in (reviews.directory, reviews.directory / "key")]
    reviews.directory.chmod(0o777)
    assert (modes, reviews.load("key")) == ([0o700, 0o600], None)


def test_the_least_recently_used_entries_are_dropped_to_fit(tmp_path):
    reviews = SavedReviews(tmp_path / "reviews", 2 * (65 + len(EMPTY.model_dump_json())))
    for key in "abc":
        reviews.save(key, EMPTY)
    sh("touch -t 200101010000 a; touch -t 200201010000 b", reviews.directory)
    reviews.load("a")
    reviews.trim()
    assert sorted(it.name for it in reviews.directory.iterdir()) == ["a", "c"]


def test_a_lesson_is_listed_and_a_review_from_before_it_is_not_served(
    review, cli, variables, models
):
    models.script = naming_lesson("A cart", finding())
    sh("git commit -qm 'Add a mean'")
    assert len(review()[0]["findings"]) == 1

    sh("git switch -q main; mkdir -p .github/pullwarden")
    Path(LESSONS_FILE).write_text("## cart.py\n- A cart is never empty.\n", "utf-16")
    sh("git add -A; git commit -qm Learn; git switch -q topic")
    found, _ = review()
    assert (found["saved"], found["findings"]) == (None, [])
    assert [(it["line"], it["lesson"]) for it in found["excused"]] == [
        (6, "A cart is never empty.")
    ]
    again = cli("review", env=variables())
    assert (again.exit_code, "Lesson: A cart is never empty." in again.stdout) == (0, True)
