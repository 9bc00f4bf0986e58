"""action.yml and the example workflows, as a runner and the linters read them."""

import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.harness.requirements import ROOT, program
from tests.harness.scripts import FAULTY, GOOD_BODY

from .conftest import CHECK
from .runner import ACTION, MARKER_SECRET

EXAMPLES = sorted((ROOT / "examples" / "workflows").glob("*.yml"))
FORKS = ROOT / "examples" / "workflows" / "forks.yml"
CI = FORKS.with_name("ci.yml")
FORKS_TRIGGER = FORKS.with_name("forks-trigger.yml")


@pytest.fixture
def readme_workflow(tmp_path):
    file = tmp_path / ".github" / "workflows" / "pullwarden.yml"
    file.parent.mkdir(parents=True)
    file.write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    return file


def load(workflow):
    return YAML(typ="safe").load(workflow)


def our_step(example):
    return load(example)["jobs"]["pullwarden"]["steps"][-1]


def token_of(github, workflow):
    github.permissions["statuses"] = "write"
    permissions = load(workflow)["jobs"]["pullwarden"]["permissions"]
    asked = {name.replace("-", "_"): level for name, level in permissions.items()}
    return github.credentials.for_installation(1, asked)


def evaluated(value, context):
    """An expression of the form `a.b || c.d`, as the runner evaluates it."""

    def look_up(path):
        return reduce(lambda found, name: (found or {}).get(name), path.split("."), context)

    def first(found):
        return str(next(filter(None, map(look_up, found[1].split(" || "))), ""))

    return re.sub(r"\$\{\{ (.+?) \}\}", first, str(value))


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
    runner.token = token_of(github, readme_workflow)
    pr.label("pullwarden/review")
    finished = runner.run(model=our_step(readme_workflow)["with"]["model"])
    assert (finished.outputs["verdict"], len(pr.reviews)) == ("pass", 1), finished.log


def test_the_fork_example_needs_no_pull_request_target(runner, github, repo, models):
    workflow, trigger = load(FORKS), load(FORKS_TRIGGER)
    assert "pull_request_target" not in workflow["on"] | trigger["on"]
    assert workflow["on"]["workflow_run"]["workflows"] == [trigger["name"]]
    runner.token, groups = token_of(github, FORKS), set()

    def run(name, payload):
        secrets = {"PULLWARDEN_MARKER_SECRET": MARKER_SECRET}
        context = {"github": {"event": payload}, "secrets": secrets}
        groups.add(evaluated(workflow["jobs"]["pullwarden"]["concurrency"]["group"], context))
        inputs = {key: evaluated(it, context) for key, it in our_step(FORKS)["with"].items()}
        return runner.run((name, payload), **inputs)

    pr = repo.open_pull("fix: x", GOOD_BODY, {"cart.py": FAULTY}, fork=True, author="stranger")
    opened = runner.event()[1]
    title = evaluated(trigger["run-name"], {"github": {"event": opened}})
    # GitHub lists no pull request for a fork's run.
    ended = {"display_title": title, "head_sha": pr.head_sha, "pull_requests": []}
    job = run("workflow_run", {"workflow_run": ended, "sender": opened["sender"]})
    assert (job.status, pr.check().conclusion, models.requests) == (0, "success", []), job.log

    pr.comment("@pullwarden review")
    run(*runner.event())
    assert (len(pr.reviews), groups) == (1, {"pullwarden-1"})


def test_no_script_holds_an_expression_and_examples_use_real_inputs():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])
    assert len(EXAMPLES) == 6
    for example in set(EXAMPLES) - {FORKS_TRIGGER}:
        assert our_step(example)["with"].keys() <= ACTION["inputs"].keys()
        statuses = load(example)["jobs"]["pullwarden"]["permissions"]["statuses"]
        assert statuses == ("read" if example == CI else "write")  # Its check is never required.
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
