"""Proofs in a terminal, in JSON and in SARIF."""

import json
from pathlib import Path

import pytest

from tests.cli.test_uncommitted import checkout, sh  # noqa: F401
from tests.faults.analysers import without_analysers
from tests.harness.environment import policy_file
from tests.harness.scripts import (
    AREA_TEST,
    GOOD_BODY,
    RIGHT_AREA,
    WRONG_AREA,
    reporting,
    wrong_area,
)

POLICY = "review: {contextTokens: 0, trigger: automatic}, sandbox: {test: 'sh {path}'}"
CLAIM = "This test passes before this change, and fails after it."
TEST = f"echo '::error::[red]x'\n{AREA_TEST}"
CHANGED = {"area.sh": WRONG_AREA, "a.txt": "a", "b.txt": "b"}


@pytest.fixture(autouse=True)
def three_findings(models, sandbox):
    models.script = reporting(
        wrong_area(test=TEST),
        wrong_area(path="a.txt", quote="a", title="Untrue", rationale="No.", test="true"),
        wrong_area(path="b.txt", quote="b", title="Unsure", rationale="Maybe.", test="false"),
    )
    with without_analysers():
        yield


def assert_shows_proofs(text):
    parts = [f"Reproduced. {CLAIM}", "tests/area_test.sh\n  | echo", "$ sh tests/area_test.sh"]
    parts += ["\n  | ::error::[red]x\n  | got 5", "Inconclusive. This test shows nothing"]
    assert [it for it in parts if it not in text] == []


def test_review_shows_proofs_in_each_format(cli, variables, tmp_path):
    def review(output):
        return cli("review", "--staged", "--format", output, env=env).stdout

    env = variables(SANDBOX="bubblewrap", POLICY_FILE=policy_file(tmp_path, POLICY))
    Path("area.sh").write_text(RIGHT_AREA)
    sh("git add -A; git commit -qm 'Add an area'")
    for name, text in CHANGED.items():
        Path(name).write_text(text)
    sh("git add -A")

    found = json.loads(review("json"))
    statuses = [(it["proof"]["status"], it["proof"]["doubt"]) for it in found["findings"]]
    assert statuses == [("reproduced", None), ("inconclusive", "fails-before")]
    assert [(it["title"], it["proof"]["status"]) for it in found["disproved"]] == [
        ("Untrue", "passes")
    ]
    assert (found["unproved"], found["sandbox_runs"] > 0) == ([], True)

    text = review("text")
    assert_shows_proofs(text)
    assert ("2 major; 1 reproduced." in text, "1 finding withdrawn" in text) == (True, True)

    [run] = json.loads(review("sarif"))["runs"]
    proved, unsure = run["results"]
    assert proved["properties"]["proof"] == found["findings"][0]["proof"]
    assert proved["message"]["text"].endswith(f"Reproduced by tests/area_test.sh. {CLAIM}")
    assert unsure["message"]["text"] == "Unsure\n\nMaybe."
    assert "Untrue" in str(run["invocations"][0]["toolExecutionNotifications"])


def test_explain_shows_every_proof(cli, variables, warden, github):
    warden.restart(POLICY, ENABLE_REVIEW=True, SANDBOX="bubblewrap")
    github.repo("acme/api", {"area.sh": RIGHT_AREA}).open_pull("fix: x", GOOD_BODY, CHANGED)
    warden.settle()
    text = cli("explain", "acme/api#1", env=variables()).stdout
    assert_shows_proofs(text)
    assert ("disproved: Untrue" in text, "This test passes on this change." in text) == (True, True)
    story = json.loads(cli("explain", "acme/api#1", "--format", "json", env=variables()).stdout)
    assert {it["proof"]["test"] for it in story["findings"]} == {TEST, "true", "false"}
