"""action.yml and the example workflows, as a runner and the linters read them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.harness.requirements import ROOT, program

from .conftest import CHECK
from .runner import ACTION

EXAMPLES = sorted((ROOT / "examples" / "workflows").glob("*.yml"))


@pytest.fixture
def readme_workflow(tmp_path):
    file = tmp_path / ".github" / "workflows" / "pullwarden.yml"
    file.parent.mkdir(parents=True)
    file.write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    return file


def our_step(example):
    return YAML(typ="safe").load(example)["jobs"]["pullwarden"]["steps"][-1]


def test_the_steps_run_an_example_and_leave_the_workspace_alone(runner, pr, tmp_path):
    runner.workspace = tmp_path / "checkout"
    (runner.workspace / "controller").mkdir(parents=True)
    (runner.workspace / "controller" / "__init__.py").write_text("raise SystemExit(9)\n")
    (runner.workspace / ".env").write_text("PORT=not-a-number\n")
    given = our_step(ROOT / "examples" / "workflows" / "api-key.yml")["with"]
    job = runner.run_steps(**{name: it for name, it in given.items() if "${{" not in str(it)})
    assert job.status == 0, job.log
    assert float(job.outputs.pop("cost-usd")) > 0
    assert job.outputs == {"verdict": "pass", "validate": "success", "review": "neutral"}
    assert (len(pr.reviews), pr.check(CHECK).summary in job.summary) == (1, True)


def test_the_readmes_workflow_reviews_with_the_permissions_that_it_asks_for(
    runner, github, pr, readme_workflow
):
    job = YAML(typ="safe").load(readme_workflow)["jobs"]["pullwarden"]
    asked = {name.replace("-", "_"): level for name, level in job["permissions"].items()}
    runner.token = github.credentials.for_installation(1, asked | {"metadata": "read"})
    pr.label("pullwarden/review")
    finished = runner.run(model=our_step(readme_workflow)["with"]["model"])
    assert (finished.outputs["verdict"], len(pr.reviews)) == ("pass", 1), finished.log


def test_no_script_holds_an_expression_and_examples_use_real_inputs():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])
    assert len(EXAMPLES) == 3
    for example in EXAMPLES:
        assert our_step(example)["with"].keys() <= ACTION["inputs"].keys()
        assert "actions/checkout" not in example.read_text()


def test_actionlint_passes(readme_workflow):
    command = [program("actionlint"), *EXAMPLES, readme_workflow]
    linted = subprocess.run(command, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_zizmor_passes(readme_workflow):
    zizmor = Path(sys.executable).with_name("zizmor")
    files = [ROOT / "action.yml", *EXAMPLES, readme_workflow]
    command = [zizmor, "--offline", "--strict-collection", *files]
    audited = subprocess.run(command, capture_output=True, text=True)
    assert audited.returncode == 0, audited.stdout + audited.stderr
