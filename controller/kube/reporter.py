"""Writes statuses and Events. Every replica does, with no leader among them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import structlog

from controller.domain.errors import Transient
from controller.domain.policy_layers import PolicyLayers
from controller.kube.api import PolicyApi
from controller.kube.resource import Status
from controller.kube.status import status_for
from controller.kube.verdicts import Verdict

log = structlog.get_logger()

# Replicas can disagree, as in a rollout that changes credentials. One that has nothing new to say
# lets the other's status stand for this long, and then corrects it in case the other has gone.
DEFERENCE_SECONDS = 600


@dataclass(frozen=True)
class _Said:
    content: str
    last_stood: float


class Reporter:
    def __init__(self, api: PolicyApi) -> None:
        self._api = api
        self._said: dict[str, _Said] = {}

    def report(
        self, verdicts: Sequence[Verdict], layers: PolicyLayers, spend: Mapping[str, int] | None
    ) -> bool:
        """False if an object changed under us, so that it has to be looked at again."""
        listed = {verdict.subject.uid for verdict in verdicts}
        self._said = {uid: said for uid, said in self._said.items() if uid in listed}
        matches = {name: layers.best_match(name) for name in spend or ()}
        settled = True
        for verdict in verdicts:
            if verdict.reason:
                form = verdict.in_force
                own = [name for name, match in matches.items() if form and match is form.policy]
                own_spend = None if spend is None else {name: spend[name] for name in own}
                settled &= self._write(verdict, own_spend)
        return settled

    def _write(self, verdict: Verdict, spend: Mapping[str, int] | None) -> bool:
        subject = verdict.subject
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        status = status_for(verdict, spend, now)
        if status != subject.status:
            if self._defers(verdict, status):
                return True
            if not self._api.replace_status(subject, status):
                return False
        self._said[subject.uid] = _Said(_content(status), time.monotonic())
        # Only the replica whose write went through finds a difference here.
        if status.ready and status.ready != subject.status.ready:
            log.info("policy status", policy=subject.name, message=status.ready.message)
            try:
                self._api.post_event(subject, status.ready, now)
            except Transient as error:
                log.warning("policy event lost", policy=subject.name, error=str(error))
        return True

    def _defers(self, verdict: Verdict, status: Status) -> bool:
        said = self._said.get(verdict.subject.uid)
        return (
            said is not None
            and said.content == _content(status)
            and verdict.subject.status.observed_generation == status.observed_generation
            and time.monotonic() - said.last_stood < DEFERENCE_SECONDS
        )


def _content(status: Status) -> str:
    return status.model_dump_json(exclude={"conditions": {"__all__": {"last_transition_time"}}})
