"""The Action's `sandbox` inputs, and the step that prepares a runner for them."""

import subprocess

import pytest

from controller.app import wiring
from controller.sandbox.toolchain import NODE_MODULES
from tests.harness.requirements import program
from tests.harness.sandbox import VENV

from .runner import ACTION

INSTALL = ["apt-get update -qq", "apt-get install -qq -y bubblewrap"]
ALLOW = ["sysctl -q kernel.apparmor_restrict_unprivileged_userns=0"]


@pytest.fixture
def workspace(runner, tmp_path):
    runner.workspace = tmp_path / "workspace"
    for name in ("node_modules", "one", "two"):
        (runner.workspace / name).mkdir(parents=True)
    return runner.workspace


def test_the_inputs_name_folders_from_the_workspace(runner, pr, workspace, monkeypatch):
    built, build = [], wiring.build_sandbox
    monkeypatch.setattr(wiring, "build_sandbox", lambda it: built.append(build(it)) or built[-1])
    job = runner.run(
        sandbox="Bubblewrap",
        sandbox_venv=VENV,
        sandbox_node_modules="node_modules",
        sandbox_folders="one\n./two\n",
    )
    assert job.status == 0, job.log
    mounts = built[0].toolchain.mounts
    assert mounts[NODE_MODULES] == workspace / "node_modules"
    assert {VENV, workspace / "one", workspace / "two"} <= mounts.keys()


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"sandbox_node_modules": "link"}, "not into the workspace"),
        ({"sandbox_folders": "."}, "not into the workspace"),
        ({"sandbox_folders": "{temp}"}, "the runner's own files"),
        ({"sandbox": "docker"}, "sandbox: "),
    ],
)
def test_the_jobs_own_files_are_not_mounted(runner, pr, workspace, tmp_path, inputs, message):
    (tmp_path / "keys").mkdir()
    (workspace / "link").symlink_to(tmp_path / "keys")
    given = {name: it.format(temp=tmp_path / "run-7001") for name, it in inputs.items()}
    job = runner.run(**{"sandbox": "bubblewrap"} | given)
    assert (job.status, message in job.log) == (2, True), job.log


@pytest.mark.parametrize(
    ("variables", "asked"),
    [
        ({}, INSTALL + ALLOW),
        ({"INPUT_SANDBOX": "", "SANDBOX": "BUBBLEWRAP"}, INSTALL + ALLOW),
        ({"RESTRICTED": "0"}, INSTALL),
        ({"SUDO_STATUS": "1"}, INSTALL[:1] + ALLOW),
        ({"INPUT_SANDBOX": ""}, []),
        ({"RUNNER_ENVIRONMENT": "self-hosted"}, []),
    ],
)
def test_only_a_hosted_runner_is_prepared_and_only_when_asked(tmp_path, variables, asked):
    """`sudo` and `sysctl` are stand-ins, and nothing else is on PATH."""
    [step] = [it for it in ACTION["runs"]["steps"] if it["id"] == "sandbox"]
    stand_ins = 'sudo() { echo "sudo $*"; return $SUDO_STATUS; }; sysctl() { echo $RESTRICTED; }\n'
    hosted = {"RUNNER_ENVIRONMENT": "github-hosted", "RUNNER_OS": "Linux", "RESTRICTED": "1"}
    env = hosted | {"PATH": str(tmp_path), "INPUT_SANDBOX": "bubblewrap", "SUDO_STATUS": "0"}
    command = [program("bash"), "--norc", "-eo", "pipefail", "-c", stand_ins + step["run"]]
    lines = subprocess.check_output(command, env=env | variables, text=True).splitlines()
    assert [it.removeprefix("sudo -n ") for it in lines if it.startswith("sudo")] == asked
    assert any(it.startswith("::warning") for it in lines) == ("SUDO_STATUS" in variables)
