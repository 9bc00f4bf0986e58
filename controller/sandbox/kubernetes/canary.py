"""Verifies that the sandbox's network is closed: a NetworkPolicy does nothing by itself.

A target pod of ours listens on two ports. A probe pod is confined like a run, except that a policy
lets it reach the first. The network is closed if the probe reaches that port and not the other.
A dead target, a broken route or a probe that cannot run fails the first test, and proves nothing.
"""

import threading
from collections.abc import Callable, Sequence

from controller.sandbox.kubernetes.api import Api, Object, Stopped
from controller.sandbox.kubernetes.job import Job, polls, started
from controller.sandbox.kubernetes.manifest import JobOptions, job_manifest
from controller.sandbox.run import Output

# The chart's NetworkPolicies name these three too.
ROLE = "pullwarden.dev/canary"
ALLOWED_PORT, DENIED_PORT = 8001, 8002

CLOSED_SECONDS = 600  # How long each verdict is kept.
REFUSED_SECONDS = 30
_STEP_SECONDS = 15
_STEPS = 10  # More than one check takes, counting the last try of each wait.

# It leaves a child to listen, whose connections the kernel accepts.
_LISTEN = """
import os, signal, socket, sys
both = socket.has_dualstack_ipv6()
family = socket.AF_INET6 if both else socket.AF_INET
ports = map(int, sys.argv[1:])
held = [socket.create_server(("", it), family=family, dualstack_ipv6=both) for it in ports]
if os.fork() == 0:
    os.closerange(0, 3)
    signal.pause()
print("listening")
"""
# Any other error is the probe's own, and is no verdict.
_CONNECT = """
import errno, socket, sys
DENIALS = errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EPERM, errno.EACCES
def reaches(address):
    try:
        socket.create_connection((address, int(sys.argv[1])), timeout=1.5).close()
    except OSError as error:
        if isinstance(error, socket.timeout) or error.errno in DENIALS:
            return False
        raise
    return True
print("reached" if any(map(reaches, sys.argv[2:])) else "blocked")
"""
OPEN = (
    "The sandbox's network is open: the canary reached a port that the NetworkPolicy denies. "
    "Use a network plugin that enforces NetworkPolicy from a pod's first moment."
)
_UNKNOWN = "The canary could not tell whether the sandbox's network is closed."


def check_policies(policies: Sequence[Object]) -> None:
    """The canary tries one address, and cannot see a rule that opens another."""
    denies_all = False
    for policy in policies:
        spec = policy["spec"]
        selector = spec.get("podSelector", {})
        if (spec.get("egress") or spec.get("ingress")) and ROLE not in selector.get(
            "matchLabels", {}
        ):
            name = policy["metadata"]["name"]
            raise Stopped(f"The NetworkPolicy {name} opens the sandbox's network. Remove it.")
        denies_all |= not any(selector.values()) and len(set(spec["policyTypes"])) == 2
    if not denies_all:
        raise Stopped(
            "The sandbox's namespace has no NetworkPolicy that denies all ingress and egress. "
            "The chart's `sandbox.enabled` makes one."
        )


class Canary:
    def __init__(self, api: Api, options: JobOptions, clock: Callable[[], float]) -> None:
        self._api, self._options, self._clock = api, options, clock
        self._lock = threading.Lock()
        self._refusal: tuple[str, str] | None = None
        self._expires = float("-inf")

    def require_closed(self) -> None:
        check_policies(self._api.list("networkpolicies").items)
        with self._lock:  # Runs that start together share one check.
            if self._clock() >= self._expires:
                self._refusal = self._verdict()
                kept = REFUSED_SECONDS if self._refusal else CLOSED_SECONDS
                self._expires = self._clock() + kept
            if self._refusal:
                raise Stopped(*self._refusal)

    def _verdict(self) -> tuple[str, str] | None:
        try:
            return (OPEN, "") if self._is_open() else None
        except Stopped as error:
            return f"{_UNKNOWN} {error.problem}", error.detail

    def _is_open(self) -> bool:
        options, seconds = self._options, _STEPS * _STEP_SECONDS
        image, start = options.canary_image, options.start_seconds
        target_job = job_manifest(options, image, start + seconds, {ROLE: "target"})
        probe_job = job_manifest(options, image, seconds, {ROLE: "probe"})
        with started(self._api, target_job, start) as target:
            _python(target, _LISTEN, [str(ALLOWED_PORT), str(DENIED_PORT)], {"listening"})
            addresses = [it["ip"] for it in target.pod["status"]["podIPs"]]

            def reaches(source: Job, port: int) -> bool:
                answers = {"reached", "blocked"}
                return _python(source, _CONNECT, [str(port), *addresses], answers) == "reached"

            # Some plugins leave a new pod open for a moment. So the probe starts last, and makes
            # its first try about as early in its life as a run's code could start.
            with started(self._api, probe_job, start) as probe:
                if reaches(probe, DENIED_PORT):
                    return True
                if not any(reaches(probe, ALLOWED_PORT) for _ in polls(_STEP_SECONDS)):
                    raise Stopped(
                        f"Its probe did not reach the port that is allowed, {ALLOWED_PORT}. "
                        "Check the chart's two canary NetworkPolicies."
                    )
                # The first try may have met a target that the plugin had not yet opened.
                if reaches(probe, DENIED_PORT):
                    return True
            if not reaches(target, DENIED_PORT):
                raise Stopped("Its target stopped listening. Try again.")
        return False


def _python(job: Job, script: str, arguments: Sequence[str], answers: set[str]) -> str:
    output = Output()
    # Through the shell, which gives a missing program an exit status.
    command = ["sh", "-c", 'exec python3 -I -c "$@"', "sh", script, *arguments]
    try:
        status = job.exec(command, _STEP_SECONDS, output)
    except TimeoutError:
        raise Stopped("Its pod did not answer in time. Try again.") from None
    answer = output.text().strip()
    if status != 0 or answer not in answers:
        raise Stopped("Its program failed. SANDBOX_CANARY_IMAGE needs python3.", answer)
    return answer
