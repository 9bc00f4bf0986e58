"""Someone's cluster, reached only through kubectl and helm, and left as it was found."""

import json
import os
import shutil
import subprocess
import time

from tests.harness.requirements import ROOT

CRD = "pullrequestpolicies.pullwarden.dev"
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_CLAIMS = 2  # One for each release.


class Failure(Exception):
    """Its message says all that a traceback would."""


class Cluster:
    def __init__(self, kubeconfig, folder, wait_seconds):
        self.folder, self.wait_seconds = folder, wait_seconds
        # The rest is passed on, since a kubeconfig's login plugin may need any of it.
        self.environment = os.environ | {
            "KUBECONFIG": str(kubeconfig),
            "PATH": os.pathsep.join([str(ROOT / ".tools" / "bin"), os.environ["PATH"]]),
        }
        for name in [it for it in self.environment if it.startswith("HELM_")]:
            del self.environment[name]  # HELM_KUBECONTEXT and others overrule the kubeconfig.

    def __enter__(self):
        for name in ("kubectl", "helm", "git"):
            if not shutil.which(name, path=self.environment["PATH"]):
                raise Failure(f"{name} is not installed.")
        context = self.run("kubectl", "config", "current-context").strip()
        print(f"Using the context {context}.", flush=True)
        self._require_storage()
        # A CRD that was there before is someone's, and is neither replaced nor deleted.
        self.owns_crd = not self._has_crd()
        return self

    def __exit__(self, *_):
        # Deleting it would delete any policy that someone else has made in the meantime.
        if self.owns_crd and self._has_crd() and not self.get(CRD, "--all-namespaces"):
            self.run("kubectl", "delete", "crd", CRD)

    def run(self, *command, given=None):
        """The command's output. `given` is its input: bytes, or something to send as JSON."""
        command = list(map(str, command))
        try:
            result = subprocess.run(
                command,
                env=self.environment,
                input=given if isinstance(given, bytes) else json.dumps(given).encode(),
                capture_output=True,
                timeout=self.wait_seconds,
            )
        except subprocess.TimeoutExpired:
            raise self.timeout(f"`{' '.join(command)}`") from None
        if result.returncode != 0:
            output = (result.stdout + result.stderr).decode(errors="replace")
            raise Failure(f"`{' '.join(command)}` failed:\n{output}")
        return result.stdout.decode()

    def get(self, *arguments):
        return json.loads(self.run("kubectl", "get", *arguments, "--output=json"))["items"]

    def wait_for(self, what, condition):
        deadline = time.monotonic() + self.wait_seconds
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise self.timeout(what)
            time.sleep(2)
        return result

    def timeout(self, what):
        return Failure(f"Waited {self.wait_seconds} seconds (WAIT_SECONDS) for {what}.")

    def _has_crd(self):
        return bool(self.run("kubectl", "get", "crd", CRD, "--ignore-not-found"))

    def _require_storage(self):
        notes = [it["metadata"].get("annotations", {}) for it in self.get("storageclasses")]
        if any(it.get(_DEFAULT_CLASS) == "true" for it in notes):
            return
        free = [
            it
            for it in self.get("persistentvolumes")
            if it["status"]["phase"] == "Available" and not it["spec"].get("storageClassName")
        ]
        if len(free) < _CLAIMS:
            raise Failure(
                "SQLite must outlive its pod. Give the cluster a default StorageClass, or"
                f" {_CLAIMS} available PersistentVolumes of 2Gi with no class."
            )
