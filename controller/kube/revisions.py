"""Decides which revision of each policy is in force: its spec, its last good spec, or none."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import ValidationError

from controller.domain.documents import describe
from controller.domain.errors import Transient
from controller.domain.policy import Policy, PolicySpec, PullRequestPolicy
from controller.domain.policy_layers import PolicyLayers
from controller.kube.resource import GROUP, KIND, VERSION, PolicyObject, Reason


@dataclass(frozen=True)
class ModelProblem:
    """Two are equal if the same thing is wrong with the same model."""

    cause: Literal["missing", "misconfigured", "unsuited"]
    model: str
    message: str = field(compare=False)


ModelCheck = Callable[[Policy], ModelProblem | None]


@dataclass(frozen=True)
class Revision:
    """One generation of a policy that the model accepts."""

    generation: int
    spec: dict[str, Any]
    policy: PullRequestPolicy


@dataclass(frozen=True)
class Decision:
    resource: PolicyObject
    in_force: Revision | None
    last_good: Revision | None
    reason: Reason | None  # None while its models cannot be checked.
    problem: str = ""


def decide(
    listed: Sequence[PolicyObject],
    remembered: Mapping[str, Revision],
    base: PolicyLayers,
    model_problem: ModelCheck,
) -> list[Decision]:
    """`remembered` holds last good revisions by uid, in case a status could not take them."""
    oldest_first = sorted(listed, key=lambda it: (it.created, it.name))
    previous = {it.uid: _last_good(it, remembered.get(it.uid)) for it in listed}
    # A policy's models may be inherited, so each is checked among the others' last good forms.
    # If that puts anything new in force, they are checked once more, among those.
    others = [previous[it.uid] for it in oldest_first]
    for _ in range(2):
        among = layers_of(base, others)
        decisions = {
            it.uid: _decide_alone(it, previous[it.uid], among, model_problem) for it in oldest_first
        }
        before, others = others, [it.in_force for it in decisions.values()]
        if others == before:
            break
    # Falling back brings back old claims, which may cause another conflict.
    while conflict := next(_conflicts(list(decisions.values()), previous, base), None):
        loser, problem = conflict
        resource, last_good = loser.resource, previous[loser.resource.uid]
        fallback = _fallback(resource, last_good)
        if loser.reason is Reason.CONFLICT or loser.in_force == fallback:
            fallback = None
        decisions[resource.uid] = Decision(resource, fallback, last_good, Reason.CONFLICT, problem)
    return list(decisions.values())


def decide_as_reported(
    listed: Sequence[PolicyObject], remembered: Mapping[str, Revision], base: PolicyLayers
) -> list[Decision]:
    """For a process that cannot check models, and so believes the status of one that can."""
    resources = []
    for it in listed:
        status = it.status
        is_held_back = (
            status.ready is not None
            and status.ready.reason == Reason.UNUSABLE_MODEL
            and status.observed_generation == it.generation != status.last_good_generation
            and not it.spec.get("suspend")
        )
        if not is_held_back:
            resources.append(it)
        elif status.last_good_spec is not None:
            resources.append(replace(it, spec=status.last_good_spec))
    return decide(resources, remembered, base, model_problem=lambda _: None)


def layers_of(base: PolicyLayers, revisions: Iterable[Revision | None]) -> PolicyLayers:
    return replace(base, policies=(*base.policies, *(it.policy for it in revisions if it)))


def _decide_alone(
    resource: PolicyObject,
    last_good: Revision | None,
    among: PolicyLayers,
    model_problem: ModelCheck,
) -> Decision:
    fallback = _fallback(resource, last_good)
    try:
        revision = _revision(resource.name, resource.generation, resource.spec)
    except ValidationError as error:
        return Decision(resource, fallback, last_good, Reason.INVALID_SPEC, describe(error))
    suspended = revision.policy.spec.suspend
    # A suspended policy calls no model, so a bad one is no reason to hold it back.
    held_back = Decision(resource, revision if suspended else fallback, last_good, reason=None)
    try:
        problem = model_problem(_resolved(revision.policy, among))
        if not problem:
            return Decision(
                resource, revision, revision, Reason.SUSPENDED if suspended else Reason.ACCEPTED
            )
        before = last_good.policy if last_good else _setting_nothing(revision.policy)
        if problem == model_problem(_resolved(before, among)):  # Going back would cure nothing.
            return Decision(resource, revision, revision, Reason.UNUSABLE_MODEL, problem.message)
    except Transient:
        return held_back
    return replace(held_back, reason=Reason.UNUSABLE_MODEL, problem=problem.message)


def _conflicts(
    decisions: list[Decision], previous: Mapping[str, Revision | None], base: PolicyLayers
) -> Iterator[tuple[Decision, str]]:
    """A pattern belongs to POLICY_FILE, then to whoever had it already, then to the oldest."""
    holders = {
        pattern: f"{policy.metadata.name} in POLICY_FILE"
        for policy in base.policies
        for pattern in policy.spec.repositories
    }
    for decision in decisions:
        for pattern in _patterns(decision.in_force) & _patterns(previous[decision.resource.uid]):
            holders.setdefault(pattern, decision.resource.name)
    for decision in decisions:
        for pattern in sorted(_patterns(decision.in_force)):
            if holders.setdefault(pattern, decision.resource.name) != decision.resource.name:
                yield decision, f"policy {holders[pattern]} already claims {pattern}"


def _patterns(revision: Revision | None) -> set[str]:
    return set(revision.policy.spec.repositories) if revision else set()


def _last_good(resource: PolicyObject, remembered: Revision | None) -> Revision | None:
    generation, spec = resource.status.last_good_generation, resource.status.last_good_spec
    if generation is None or spec is None or (remembered and remembered.generation >= generation):
        return remembered
    try:
        return _revision(resource.name, generation, spec)
    except ValidationError:  # Another release wrote it.
        return remembered


def _fallback(resource: PolicyObject, last_good: Revision | None) -> Revision | None:
    """`suspend` is the emergency stop, so it counts even in a spec that cannot be used."""
    if last_good and resource.spec.get("suspend") is True:
        return _revision(resource.name, last_good.generation, last_good.spec | {"suspend": True})
    return last_good


def _revision(name: str, generation: int, spec: dict[str, Any]) -> Revision:
    head = {"apiVersion": f"{GROUP}/{VERSION}", "kind": KIND, "metadata": {"name": name}}
    policy = PullRequestPolicy.model_validate({**head, "spec": spec}, by_alias=True, by_name=False)
    return Revision(generation, spec, policy)


def _setting_nothing(policy: PullRequestPolicy) -> PullRequestPolicy:
    spec = PolicySpec(repositories=policy.spec.repositories, inherit=policy.spec.inherit)
    return policy.model_copy(update={"spec": spec})


def _resolved(policy: PullRequestPolicy, among: PolicyLayers) -> Policy:
    """What a repository that the policy matches gets when it is not suspended."""
    return among.under(policy).policy.with_values({"suspend": False})
