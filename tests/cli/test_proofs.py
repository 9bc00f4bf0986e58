"""The local command proves findings by the same rules as the server."""

import json
from pathlib import Path

import pytest

from tests.cli.test_uncommitted import checkout, sh  # noqa: F401
from tests.faults.analysers import without_analysers
from tests.harness.environment import policy_file
from tests.harness.scripts import RIGHT_AREA, WEAK_AREA_TEST, WRONG_AREA, reporting, wrong_area

POLICY = "review: {contextTokens: 0, proofs: %s}, sandbox: {test: 'sh {path}'}"


@pytest.fixture
def review(cli, variables, models, sandbox):
    Path("area.sh").write_text(RIGHT_AREA)
    policy_file(Path(), POLICY % "require")
    sh("git add -A; git commit -qm 'Add an area'; git switch -qc topic")
    Path("area.sh").write_text(WRONG_AREA)
    sh("git commit -qam 'Change it'")
    models.script = reporting(wrong_area())

    def run(*arguments, **overrides):
        models.requests.clear()
        env = variables(**{"SANDBOX": "bubblewrap", "POLICY_FILE": "policy.yaml"} | overrides)
        return json.loads(cli("review", *arguments, "--format", "json", env=env).stdout)

    with without_analysers():
        yield run


def test_require_needs_a_sandbox_and_its_proof_is_paid_for_once(review, models):
    without = review(SANDBOX="off")
    assert (without["complete"], without["findings"]) == (False, [])
    assert (review(SANDBOX="off")["complete"], models.requests) == (False, [])
    proved = review()
    assert (proved["complete"], len(proved["findings"])) == (True, 1)
    assert (review()["findings"], models.requests) == (proved["findings"], [])


def test_turning_the_sandbox_on_is_not_served_the_saved_answer(review, models, tmp_path):
    models.script = reporting(wrong_area(test=WEAK_AREA_TEST))
    policy = policy_file(tmp_path, POLICY % "try")
    assert len(review(SANDBOX="off", POLICY_FILE=policy)["findings"]) == 1
    assert review(POLICY_FILE=policy)["findings"] == []


@pytest.mark.parametrize("arguments", [(), ("--working-tree", "--base", "main")])
def test_a_change_cannot_choose_the_command(review, arguments):
    policy_file(Path(), (POLICY % "require").replace("sh {path}", "true {path}"))
    sh("git commit -qam 'Change the policy'")
    assert len(review(*arguments)["findings"]) == 1


def test_a_mended_sandbox_proves_the_saved_finding_with_no_model(review, models, tmp_path):
    policy = policy_file(tmp_path, (POLICY % "try").replace("sh {path}", "runner {path}"))
    (programs := tmp_path / "tools" / "bin").mkdir(parents=True)
    settings = {"POLICY_FILE": policy, "SANDBOX_FOLDERS": programs.parent}
    assert "lacks a program" in review(**settings)["notes"][0]
    (programs / "runner").symlink_to("/bin/sh")
    mended = review(**settings)
    assert [it["proof"]["status"] for it in mended["findings"]] == ["reproduced"]
    assert (mended["notes"], models.requests) == ([], [])
