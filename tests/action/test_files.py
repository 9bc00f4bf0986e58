"""action.yml and the example workflows, as a runner and the linters read them."""

import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from tests.harness.requirements import ROOT, program

from .conftest import CHECK
from .runner import ACTION

EXAMPLES = sorted((ROOT / "examples" / "workflows").glob("*.yml"))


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


def test_no_script_holds_an_expression_and_examples_use_real_inputs():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])
    assert len(EXAMPLES) == 3
    for example in EXAMPLES:
        assert our_step(example)["with"].keys() <= ACTION["inputs"].keys()
        assert "actions/checkout" not in example.read_text()


def test_actionlint_passes():
    linted = subprocess.run([program("actionlint"), *EXAMPLES], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_zizmor_passes():
    zizmor = Path(sys.executable).with_name("zizmor")
    command = [zizmor, "--offline", "--strict-collection", ROOT / "action.yml", *EXAMPLES]
    audited = subprocess.run(command, capture_output=True, text=True)
    assert audited.returncode == 0, audited.stdout + audited.stderr
