"""The Job that confines a run."""

import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from controller.sandbox.kubernetes.api import Object
from controller.sandbox.run import Limits

CONTAINER = "sandbox"
TREE, HOME = "/tmp/tree", "/tmp/home"
LABELS = {"app.kubernetes.io/name": "pullwarden-sandbox"}
TTL_SECONDS = 60
MARGIN_SECONDS = 30  # So that our own deadlines, which know the cause, come before the Job's.
NO_PROGRAM_STATUS = 127
_ENVIRONMENT = {"HOME": HOME, "USER": "sandbox"}  # The user is in no /etc/passwd.

# The container only waits, since the tree and the command come through `exec`. As process 1 it
# reaps orphans, and the repository's code cannot kill it.
WAIT = f"""
for program in mkdir sleep tar; do command -v $program >/dev/null || exit {NO_PROGRAM_STATUS}; done
exec >/dev/null 2>&1
trap 'exit 143' TERM
while :; do sleep 3600 & wait; done
"""


@dataclass(frozen=True)
class JobOptions:
    canary_image: str
    runtime_class: str = ""
    pull_secrets: Sequence[str] = ()
    cpus: float = 1
    start_seconds: float = 180
    limits: Limits = Limits()


def job_manifest(
    options: JobOptions, image: str, seconds: float, labels: Mapping[str, str] | None = None
) -> Object:
    """`seconds` is how long the pod is needed once it has started."""
    name = f"run-{secrets.token_hex(8)}"
    deadline = math.ceil(options.start_seconds + seconds + MARGIN_SECONDS)
    # Linux counts processes by user across the node, so each run is a user of its own.
    user = 20_000 + secrets.randbelow(40_000)
    # Unlike a volume on disk, whose size the kubelet only polls, this refuses the write.
    scratch = {"medium": "Memory", "sizeLimit": f"{options.limits.disk_megabytes}M"}
    resources = {
        "cpu": f"{math.ceil(options.cpus * 1_000)}m",
        "memory": f"{options.limits.memory_megabytes}M",
    }
    container = {
        "name": CONTAINER,
        "image": image,
        "command": ["sh", "-c", WAIT],
        "workingDir": "/tmp",
        "env": [{"name": name, "value": value} for name, value in _ENVIRONMENT.items()],
        "resources": {
            # It needs no disk, and a rootless node, which counts none, would refuse any request.
            "requests": resources | {"ephemeral-storage": "0"},
            "limits": resources | {"ephemeral-storage": "64Mi"},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    }
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        # A look-up fails at once, where a dropped packet would use up the test's time.
        "dnsPolicy": "None",
        "dnsConfig": {"nameservers": ["127.0.0.1"]},
        "activeDeadlineSeconds": deadline,  # The kubelet's, which needs no control plane.
        "terminationGracePeriodSeconds": 1,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": user,
            "runAsGroup": user,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "imagePullSecrets": [{"name": it} for it in options.pull_secrets],
        "containers": [container],
        "volumes": [{"name": "tmp", "emptyDir": scratch}],
    }
    if options.runtime_class:
        pod["runtimeClassName"] = options.runtime_class
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": LABELS},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": deadline,
            "ttlSecondsAfterFinished": TTL_SECONDS,
            "template": {"metadata": {"labels": {**LABELS, **(labels or {})}}, "spec": pod},
        },
    }
