"""Starts `in_pod.StandIns` in a pod, and calls its methods through one `kubectl exec`.

So the machine that runs the test needs no route to a pod, and the pod none back.
"""

import io
import json
import select
import subprocess
import tarfile
from functools import partial
from pathlib import Path

import graphql

from tests.harness.requirements import ROOT

from .cluster import Failure

_POD = "stand-ins"
_SOURCES = ("tests/__init__.py", "tests/standins", "tests/harness", "tests/e2e")


class RemoteStandIns:
    def __init__(self, release):
        self._release = release
        self._process = None

    def start(self):
        release = self._release
        address = release.start_pod(_POD, {"emptyDir": {}})
        release.kubectl("exec", "-i", _POD, "--", "tar", "-xmf-", given=_sources())
        command = ("python", "-m", "tests.e2e.in_pod", address)
        self._process = subprocess.Popen(
            ["kubectl", "-n", release.namespace, "exec", "-i", _POD, "--", *command],
            env=release.cluster.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self._call("settings")

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def __getattr__(self, method):
        return partial(self._call, method)

    def _call(self, method, *arguments):
        process, cluster = self._process, self._release.cluster
        if process.poll() is None:
            print(json.dumps([method, arguments]), file=process.stdin, flush=True)
        if not select.select([process.stdout], [], [], cluster.wait_seconds)[0]:
            self.stop()  # A late reply would be taken for the next call's.
            raise cluster.timeout("the stand-ins to answer")
        if not (line := process.stdout.readline()):
            raise Failure("The stand-ins have stopped.")
        result, error = json.loads(line)
        if error:
            raise Failure(f"In the stand-ins' pod:\n{error}")
        return result


def _sources():
    """Of the libraries that the stand-ins use, the image lacks only graphql-core: pure Python."""

    def unless_compiled(entry):
        return None if "__pycache__" in entry.name else entry

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add(Path(graphql.__file__).parent, "graphql", filter=unless_compiled)
        for name in _SOURCES:
            archive.add(ROOT / name, name, filter=unless_compiled)
    return packed.getvalue()
