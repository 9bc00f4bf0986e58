"""As much of a GitHub Actions runner as a composite action of shell steps needs."""

import itertools
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML
from typer.testing import CliRunner

from controller.cli.app import app
from tests.harness.environment import environment
from tests.harness.requirements import ROOT

ACTION = YAML(typ="safe").load(ROOT / "action.yml")
MARKER_SECRET = "a-marker-secret-for-the-tests"


@dataclass
class Finished:
    status: int
    log: str
    summary: str
    outputs: dict


class Runner:
    def __init__(self, github, models, directory):
        self.github, self.models, self.directory = github, models, directory
        self.workspace = directory
        self.token = github.installation_token()
        self._runs = itertools.count(7001)

    def event(self):
        """What a person last did. A job's event, unlike an App's webhook, names no installation."""
        last = [it for it in self.github.take_deliveries() if it.payload["sender"]["type"] != "Bot"]
        payload = {key: it for key, it in last[-1].payload.items() if key != "installation"}
        return last[-1].event, payload

    def run(self, event=None, env=None, **inputs):
        """The command in this process, with the variables that the Action's last step gives it."""
        variables, context = self._start(event, env, inputs)
        step = {
            name: _filled(it, context) for name, it in ACTION["runs"]["steps"][-1]["env"].items()
        }
        result = CliRunner().invoke(app, ["action"], env=variables | step, catch_exceptions=False)
        return _finished(result.exit_code, result.output, variables, _outputs(variables))

    def run_steps(self, event=None, env=None, **inputs):
        """Each step of action.yml in a shell, with pullwarden already on PATH."""
        variables, context = self._start(event, env, inputs)
        variables |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "GOOGLE_APPLICATION_CREDENTIALS": os.environ["GOOGLE_APPLICATION_CREDENTIALS"],
            "HOME": variables["RUNNER_TEMP"],
            "PIP_NO_INDEX": "1",
        }
        log = ""
        for step in ACTION["runs"]["steps"]:
            Path(variables["GITHUB_OUTPUT"]).write_text("")
            own = {name: _filled(it, context) for name, it in step.get("env", {}).items()}
            ended = subprocess.run(
                [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=_filled(step["working-directory"], context),
                env=variables | own,
                capture_output=True,
                text=True,
            )
            log += ended.stdout + ended.stderr
            outputs = _outputs(variables).items()
            context |= {f"steps.{step['id']}.outputs.{name}": it for name, it in outputs}
            if ended.returncode:
                break
        outputs = {name: _filled(it["value"], context) for name, it in ACTION["outputs"].items()}
        return _finished(ended.returncode, log, variables, outputs)

    def _start(self, event, env, inputs):
        (name, payload), run = event or self.event(), next(self._runs)
        temp = self.directory / f"run-{run}"
        temp.mkdir()
        (temp / "event.json").write_text(json.dumps(payload))
        for file in ("output", "summary"):
            (temp / file).touch()
        runner = {
            **dict.fromkeys(("GITHUB_APP_ID", "GITHUB_APP_PRIVATE_KEY", "CACHE_DIR")),
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_ACTOR": payload["sender"]["login"],
            "GITHUB_TRIGGERING_ACTOR": payload["sender"]["login"],
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": temp / "event.json",
            "GITHUB_OUTPUT": temp / "output",
            "GITHUB_REPOSITORY": "acme/api",
            "GITHUB_RUN_ATTEMPT": 1,
            "GITHUB_RUN_ID": run,
            "GITHUB_STEP_SUMMARY": temp / "summary",
            "GITHUB_WORKSPACE": self.workspace,
            "RUNNER_TEMP": temp,
        }
        given = {"marker-secret": MARKER_SECRET}
        given |= {key.replace("_", "-"): str(it) for key, it in inputs.items()}
        assert given.keys() <= ACTION["inputs"].keys()
        context = {"github.token": self.token, "runner.temp": str(temp)}
        for key, declared in ACTION["inputs"].items():
            context[f"inputs.{key}"] = given.get(key, _filled(declared.get("default", ""), context))
        overrides = runner | (env or {})
        return environment(self.github, self.models, self.directory, **overrides), context


def _filled(template, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), template)


def _outputs(variables):
    lines = Path(variables["GITHUB_OUTPUT"]).read_text().splitlines()
    return dict(line.split("=", 1) for line in lines)


def _finished(status, log, variables, outputs):
    return Finished(status, log, Path(variables["GITHUB_STEP_SUMMARY"]).read_text(), outputs)
