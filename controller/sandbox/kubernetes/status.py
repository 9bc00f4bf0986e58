"""Reads from a pod's status, or a Job's event, why a run cannot go on and what to do about it."""

from controller.sandbox.kubernetes.api import FULL_QUOTA, Object, Stopped
from controller.sandbox.kubernetes.manifest import CONTAINER, NO_PROGRAM_STATUS
from controller.sandbox.run import Ending

_NOT_PULLED = {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}
_NOT_STARTED = {"StartError", "ContainerCannotRun", "RunContainerError", "CreateContainerError"}
_REFUSALS = {
    "exceeded quota": FULL_QUOTA,
    "RuntimeClass": "The sandbox's RuntimeClass cannot be used. Check SANDBOX_RUNTIME_CLASS.",
}
_DISRUPTED = "The sandbox's pod was evicted or deleted. Try again, and check its node."


def is_running(pod: Object) -> bool:
    return "running" in _state(pod) and bool(pod["status"].get("podIPs"))


def why_refused(message: str) -> Stopped:
    other = (
        "Kubernetes refused the sandbox's pod. Check the admission rules of its namespace, "
        "with `kubectl get events` there."
    )
    return Stopped(next((it for sign, it in _REFUSALS.items() if sign in message), other), message)


def why_stopped(pod: Object) -> Stopped | None:
    if not pod:  # It is gone.
        return Stopped(_DISRUPTED)
    status, state = pod.get("status", {}), _state(pod)
    container = state.get("terminated") or state.get("waiting") or {}
    reason, image = container.get("reason"), pod["spec"]["containers"][0]["image"]
    detail = status.get("message") or container.get("message") or ""
    if reason == "OOMKilled":
        problem = "It ran out of memory. If it needs more, raise SANDBOX_MEMORY_MEGABYTES."
        return Stopped(problem, detail, Ending.KILLED)
    # The kubelet words all three of its storage limits so, and a node's own shortage otherwise.
    if status.get("reason") == "Evicted" and "exceed" in detail and "limit" in detail:
        problem = "It was evicted for writing too much. See SANDBOX_DISK_MEGABYTES."
        return Stopped(problem, detail, Ending.KILLED)
    if (
        status.get("reason") == "Evicted"
        or "deletionTimestamp" in pod["metadata"]
        or _condition(pod, "DisruptionTarget").get("status") == "True"
    ):
        return Stopped(_DISRUPTED, detail)
    if reason in _NOT_PULLED:
        problem = f"The image {image} cannot be pulled. Check its name, and SANDBOX_PULL_SECRETS."
        return Stopped(problem, detail)
    if reason in _NOT_STARTED or container.get("exitCode") == NO_PROGRAM_STATUS:
        return Stopped(
            f"The image {image} did not start. It needs sh, tar, mkdir and sleep.", detail
        )
    if "terminated" in state or status.get("phase") in ("Failed", "Succeeded"):
        return Stopped("The sandbox's pod ended early. Check its namespace's events.", detail)
    return None


def why_waiting(pod: Object, seconds: float) -> Stopped:
    scheduled = _condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        remedy = "No node takes it: add one, or lower SANDBOX_CPUS or SANDBOX_MEMORY_MEGABYTES."
    else:
        remedy = "Check its namespace's events. For a large image, raise SANDBOX_START_SECONDS."
    detail = scheduled.get("message") or _state(pod).get("waiting", {}).get("message", "")
    return Stopped(f"The sandbox's pod did not start within {seconds:g} seconds. {remedy}", detail)


def _state(pod: Object) -> Object:
    containers = pod.get("status", {}).get("containerStatuses", [])
    return next((it.get("state", {}) for it in containers if it["name"] == CONTAINER), {})


def _condition(pod: Object, kind: str) -> Object:
    return next(
        (it for it in pod.get("status", {}).get("conditions", []) if it["type"] == kind), {}
    )
