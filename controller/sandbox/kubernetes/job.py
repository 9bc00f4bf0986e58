"""One Job's life: create it, wait for its pod, run programs there, and delete it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

import structlog

from controller.sandbox.kubernetes.api import FULL_QUOTA, Api, Object, Stopped
from controller.sandbox.kubernetes.manifest import CONTAINER, LABELS
from controller.sandbox.kubernetes.status import is_running, why_refused, why_stopped, why_waiting
from controller.sandbox.run import Output

# Pods that were just deleted count for a moment. The Job retries after 1, 3 and 7 seconds.
QUOTA_SECONDS = 10
# How long a pod's status may lag behind the death of its container.
STATUS_SECONDS = 3

log = structlog.get_logger()


class Job:
    def __init__(self, api: Api, name: str) -> None:
        self._api, self._name = api, name
        self.pod: Object = {}

    def await_pod(self, seconds: float) -> None:
        """Kubernetes accepts a Job whose pod can never start, and would keep trying."""
        for waited in polls(seconds):
            pod = self._read_pod()
            if pod or self.pod:
                if stopped := why_stopped(pod):
                    raise stopped
                self.pod = pod
                if is_running(pod):
                    return
            elif refused := self._refusal():
                may_pass = refused.problem == FULL_QUOTA and waited < min(QUOTA_SECONDS, seconds)
                if not may_pass:
                    raise refused
        raise why_waiting(self.pod, seconds)

    def exec(
        self,
        command: Sequence[str],
        seconds: float,
        output: Output,
        given: Iterable[bytes] | None = None,
    ) -> int:
        """The exit status, unless the pod's own end is what ended the program."""
        name = self.pod["metadata"]["name"]
        try:
            status = self._api.exec(name, CONTAINER, command, seconds, output, given)
        except Stopped:
            self._check_pod(0)
            raise
        if status != 0:
            self._check_pod(STATUS_SECONDS if status in (None, 137) else 0)
        if status is None:
            raise Stopped("The connection to the sandbox's pod broke. Try again.")
        return status

    def _check_pod(self, seconds: float) -> None:
        for _ in polls(seconds):
            if stopped := why_stopped(self._read_pod()):
                raise stopped

    def _read_pod(self) -> Object:
        selector = f"batch.kubernetes.io/job-name={self._name}"
        return next(iter(self._api.list("pods", labelSelector=selector).items), {})

    def _refusal(self) -> Stopped | None:
        selector = f"involvedObject.name={self._name},reason=FailedCreate"
        events = self._api.list("events", fieldSelector=selector).items
        return why_refused(events[-1].get("message", "")) if events else None


@contextmanager
def started(api: Api, manifest: Object, seconds: float) -> Iterator[Job]:
    name = manifest["metadata"]["name"]
    try:
        api.create_job(manifest)  # If its answer is lost, the Job may exist all the same.
        job = Job(api, name)
        job.await_pod(seconds)
        yield job
    finally:
        try:
            api.delete_job(name)
        except Stopped as error:
            log.warning("sandbox job left to its deadline", job=name, problem=error.problem)


def remove_orphans(api: Api) -> None:
    """No run outlasts its Job's deadline, so a Job past it is no live replica's."""
    selector = ",".join(f"{name}={value}" for name, value in LABELS.items())
    jobs, now = api.list("jobs", labelSelector=selector)
    for job in jobs:
        age = now - datetime.fromisoformat(job["metadata"]["creationTimestamp"])
        if age.total_seconds() > job["spec"].get("activeDeadlineSeconds", float("inf")):
            api.delete_job(job["metadata"]["name"])
            log.info("orphaned sandbox job removed", job=job["metadata"]["name"])


def polls(seconds: float) -> Iterator[float]:
    """Yields the time waited: at once, then ever less often, and last when the time is up."""
    start = time.monotonic()
    while True:
        waited = time.monotonic() - start
        yield waited
        if waited >= seconds:
            return
        time.sleep(min(0.1 + waited / 20, 1))
