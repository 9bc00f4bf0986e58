"""The start of every reconcile: the live pull request, and the policy that applies to it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from controller.domain.errors import Forbidden
from controller.domain.last_seen import LastSeen, after_seeing, pull_digest
from controller.domain.policy import Policy
from controller.domain.policy_layers import (
    REPOSITORY_FILES,
    PolicyLayers,
    RepositoryFile,
    ResolvedPolicy,
)
from controller.domain.pull_read import PullRead, unpacked
from controller.domain.pull_request import CiResult, PullRequest, digest
from controller.domain.repository_files import BaseBranch
from controller.domain.validation import Validator, Verdict
from controller.domain.work import IntentKind, Lease
from controller.github.client import GitHub, RepositoryClient
from controller.llm.agent import Models
from controller.sandbox.run import Sandbox
from controller.store.forget import Erased
from controller.store.inventory import Recalled
from controller.store.store import Store
from controller.telemetry.health import HealthRecorder

_NO_CONTENTS = "the GitHub App cannot read the base branch; grant it Contents: read"


@dataclass(frozen=True)
class Deployment:
    """How a job in GitHub Actions differs from a server."""

    stateless: bool = False  # The store ends with the job: nothing resumes, no one sees a queue.
    can_push: bool = True  # A job's own token can, but its pushes start no workflow.
    earlier_head: str = ""  # The head before a force-push, whose markers are otherwise lost.
    ci_results: tuple[CiResult, ...] = ()  # From the SARIF files that the job was given.
    dashboard_url: str = ""  # A job has none, since no dashboard reads its store.


@dataclass(frozen=True)
class Clients:
    """Everything outside the loop that a reconcile may use."""

    github: GitHub
    store: Store
    models: Models
    policies: Callable[[], PolicyLayers]
    clock: Callable[[], float]
    health: HealthRecorder
    deployment: Deployment = Deployment()
    sandbox: Sandbox | None = None  # None where the operator has turned none on.
    secrets: Callable[[], Sequence[str]] = tuple  # Our own, as they are now, for masking.


@dataclass(frozen=True)
class Observation:
    read: PullRead
    resolved: ResolvedPolicy
    base: BaseBranch
    # A broken policy file fails every pull request but the one that sets out to mend it.
    mends_policy: bool
    last_seen: LastSeen
    erased: Erased  # When its data was last forgotten, if ever.

    @property
    def pull(self) -> PullRequest:
        return self.read.pull

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.resolved.policy.validation, self.base.templates)

    @cached_property
    def verdict(self) -> Verdict:
        """On the title and description."""
        return self.validator.judge_pull(self.pull)


def read_pull(
    clients: Clients, lease: Lease, github: RepositoryClient, number: int, checks: Iterable[str]
) -> PullRead:
    """What the first step has just read for this key, or else a read of our own."""
    work = lease.work
    shared = unpacked(work.pull_read) if work.pull_read else None
    if shared and shared.stands_for(work.expected, clients.clock()):
        return shared
    return github.read_pull(number, checks)


def observe(
    clients: Clients,
    lease: Lease,
    github: RepositoryClient,
    read: PullRead,
    *,
    use_store: bool = True,
) -> Observation:
    pull, layers, inventory = read.pull, clients.policies(), clients.store.inventory
    erased = clients.store.erasures.last(pull) if use_store else Erased()  # Before any other read.
    if lease.intents(IntentKind.RERUN):
        github.forget_cached(pull.repository_id)
    try:
        base, is_readable = github.base_branch(pull), True
    except Forbidden:
        base, is_readable = BaseBranch(RepositoryFile("", Policy(), _NO_CONTENTS)), False
    resolved = layers.resolve(pull.repository, base.policy_file)
    mends_policy = bool(is_readable and resolved.problem) and any(
        file.path.casefold() in REPOSITORY_FILES
        for file in github.pulls.changed_files(pull.number, 100)
    )
    recalled = inventory.recall(pull) if use_store else Recalled()
    last_seen = after_seeing(
        recalled.last_seen,
        pull,
        resolved.trigger_digest,
        predates_install=recalled.predates_install,
        just_labelled=[intent.subject for intent in lease.intents(IntentKind.LABEL)],
    )
    if clients.deployment.earlier_head:  # A job has no memory, but knows that a push started it.
        last_seen = last_seen.changed(moved_at=pull.updated_at)
    fingerprint = digest(pull_digest(pull), layers.fingerprint(pull.repository))
    last_seen = last_seen.changed(fingerprint=fingerprint, base=base.digest)
    return Observation(read, resolved, base, mends_policy, last_seen, erased)
