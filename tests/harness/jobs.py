"""The Job back end as the chart installs it, with only its ServiceAccount's rights."""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from controller.app.settings import Settings
from controller.app.wiring import build_sandbox
from controller.kube.login import log_in
from tests.harness.process import bare_environment, eventually
from tests.harness.requirements import program
from tools.manifests import CHART

# A cluster with a node, whose API is on loopback, and an image there with python3 and pytest.
NODE_KUBECONFIG = os.environ.get("TEST_NODE_KUBECONFIG")
NODE_IMAGE = os.environ.get("TEST_NODE_IMAGE")
_HAS_NODE = bool(NODE_KUBECONFIG and NODE_IMAGE)
_NODE_LACKS = os.environ.get("TEST_NODE_LACKS", "").split(",")
HAS_OPEN_NODE = _HAS_NODE and "networkpolicy" in _NODE_LACKS  # There, every run is refused.
HAS_CLOSED_NODE = _HAS_NODE and not HAS_OPEN_NODE
NODE_HAS_CGROUPS = "cgroups" not in _NODE_LACKS


class SandboxRelease:
    def __init__(self, kubeconfig, directory, **values):
        self._directory = directory
        self._environment = bare_environment(directory, {"KUBECONFIG": str(kubeconfig)})
        self.home = f"test-{secrets.token_hex(4)}"
        self.namespace = f"{self.home}-sandbox"
        github = {"appId": 1, "existingSecret": "github"}
        values = {"github": github, "replicas": 0, "sandbox": {"enabled": True, **values}}
        install = ("install", "pw", CHART, "-n", self.home, "--create-namespace", "--skip-crds")
        self._run("helm", *install, "--values=-", given=values)
        [deployment] = self.get("deployments", "-n", self.home)
        pod = deployment["spec"]["template"]["spec"]
        self.account = pod["serviceAccountName"]
        self._settings = {
            it["name"].lower(): it["value"]
            for it in pod["containers"][0]["env"]
            if it["name"].startswith("SANDBOX")
        }
        self.login = self._write_login()
        eventually(lambda: self.get("serviceaccounts"))  # No pod is admitted before.

    def sandbox(self, **settings):
        changed = {f"sandbox_{name}": value for name, value in settings.items()}
        with mock.patch.dict(os.environ, KUBECONFIG=str(self.login)):
            return build_sandbox(Settings.load(_env_file=None, **self._settings | changed))

    def log_in(self):
        with mock.patch.dict(os.environ, KUBECONFIG=str(self.login)):
            return log_in()

    def kubectl(self, *arguments, given=None):
        """As the cluster's administrator."""
        return self._run("kubectl", "-n", self.namespace, *arguments, given=given)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "-o", "json"))["items"]

    def _write_login(self):
        config = json.loads(self.kubectl("config", "view", "--minify", "--flatten", "-o", "json"))
        token = self.kubectl("create", "token", self.account, "-n", self.home).strip()
        config["users"][0]["user"] = {"token": token}
        path = self._directory / f"kubeconfig-{self.home}"
        path.touch(mode=0o600)
        path.write_text(json.dumps(config))
        return path

    def _run(self, name, *arguments, given=None):
        result = subprocess.run(
            [program(name), *map(str, arguments)],
            env=self._environment,
            input=json.dumps(given),
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout


@contextmanager
def on_the_node(directory):
    values = {"canaryImage": NODE_IMAGE, "cpus": 0.25, "memoryMegabytes": 500, "startSeconds": 60}
    release = SandboxRelease(Path(NODE_KUBECONFIG).absolute(), directory, **values)
    try:
        yield release
    finally:
        release.kubectl("delete", "namespaces", release.home, release.namespace, "--wait=false")
