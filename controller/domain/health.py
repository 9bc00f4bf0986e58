"""The one verdict on pullwarden's health, which the overview, `status` and the metrics all show.

Causes and remedies are plain text, in which backticks mark code.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from controller.domain.budget import SECONDS_PER_DAY, BudgetWarning
from controller.domain.failure import Access, Component, Failure, Subject
from controller.domain.pause import Pause
from controller.domain.text import counted
from controller.domain.work import SWEEP

STALLED_SECONDS = 900
RETRYING_TRIES = 4  # Fewer are over within seconds.
UNCONFIRMED_SECONDS = 3_600  # Work that is retried at all is retried within this.
EXPIRY_SECONDS = 7 * SECONDS_PER_DAY
BUDGET_WARNING_SECONDS = SECONDS_PER_DAY
_EVERYONE = "every organisation"
_NAMES_SHOWN = 10


class State(StrEnum):
    """From best to worst."""

    HEALTHY = "healthy"
    DEGRADED = "degraded"
    FAILING = "failing"

    @property
    def level(self) -> int:
        return list(State).index(self)


class Area(StrEnum):
    """Causes come before their symptoms."""

    DATABASE = "database"
    CREDENTIALS = "credentials"
    GITHUB = "github"
    PERMISSIONS = "permissions"
    MODELS = "models"
    SANDBOX = "sandbox"
    QUEUE = "queue"
    SWEEP = "sweep"
    BUDGETS = "budgets"
    PAUSES = "pauses"


@dataclass(frozen=True)
class Problem:
    area: Area
    state: State
    cause: str
    remedy: str
    affected: tuple[str, ...] = ()  # Empty if it is everyone.
    since: float | None = None
    last_seen: float | None = None  # None if it has just been looked at.
    ends_at: float | None = None
    is_unconfirmed: bool = False  # Nothing has tried for a while, so it may be over.

    @property
    def who(self) -> str:
        more = len(self.affected) - _NAMES_SHOWN
        names = ", ".join(self.affected[:_NAMES_SHOWN]) or _EVERYONE
        return f"{names} and {more:,} more" if more > 0 else names


@dataclass(frozen=True)
class Health:
    problems: tuple[Problem, ...]  # The worst first.
    at: float

    @property
    def state(self) -> State:
        return self.problems[0].state if self.problems else State.HEALTHY

    @property
    def summary(self) -> str:
        found = counted(len(self.problems), "problem") if self.problems else "no problem is known"
        return f"{self.state.capitalize()}: {found}"


@dataclass(frozen=True)
class Keys:
    """Some of the queue's keys, of one step and one installation."""

    step: str
    installation: int
    count: int
    since: float


@dataclass(frozen=True)
class Evidence:
    now: float
    failures: Sequence[Failure] = ()
    rate_limits: Mapping[int, float] = field(default_factory=dict)  # When each ends.
    missing_models: Mapping[str, float] = field(default_factory=dict)  # When each was last tried.
    dead: Sequence[Keys] = ()
    stalled: Sequence[Keys] = ()
    retrying: Sequence[Keys] = ()
    budget_warnings: Sequence[BudgetWarning] = ()
    pauses: Sequence[Pause] = ()
    suspended_policies: Mapping[str, float] = field(default_factory=dict)
    disk_warning: str = ""
    write_error: str = ""
    organisations: Mapping[int, str] = field(default_factory=dict)  # By installation.
    repositories: Mapping[int, str] = field(default_factory=dict)

    def names(self, installations: Iterable[int]) -> tuple[str, ...]:
        known = self.organisations
        return tuple(sorted({known.get(it, f"installation {it}") for it in installations if it}))


def assess(evidence: Evidence) -> Health:
    sources = _database, _failures, _missing_models, _rate_limits, _queue, _budgets, _pauses
    problems = [problem for source in sources for problem in source(evidence)]
    problems.sort(key=lambda it: (-it.state.level, list(Area).index(it.area), it.cause))
    return Health(tuple(problems), evidence.now)


_DOCTOR = "`pullwarden doctor`"
# Each has its area, its cause, which takes the failure's name and detail, and its remedy.
_WORDING = {
    Component.GITHUB: (
        Area.GITHUB,
        "GitHub is failing our {name}. {detail}",
        "Look at GitHub's status page, then at the network and `GITHUB_API_URL`. The work is"
        " retried by itself.",
    ),
    Component.GIT: (
        Area.GITHUB,
        "Code cannot be fetched, so reviews wait. {detail}",
        "Look at GitHub's status page, then at the network, any proxy, and the App's permission"
        " “Contents: read”. The log has what git said. The work is retried by itself.",
    ),
    Component.APP: (
        Area.CREDENTIALS,
        "pullwarden cannot sign in as the GitHub App. {detail}",
        f"Check `GITHUB_APP_ID`, `GITHUB_APP_PRIVATE_KEY`, `GITHUB_API_URL` and the clock, with"
        f" {_DOCTOR}.",
    ),
    Component.TOKEN: (
        Area.CREDENTIALS,
        "GitHub refuses even a new token. {detail}",
        f"Check that the App is still installed, with {_DOCTOR}. The work is retried by itself.",
    ),
    Component.OCTO_STS: (
        Area.CREDENTIALS,
        "Octo STS gives no token. {detail}",
        "Check `OCTO_STS_URL`, `OCTO_STS_TOKEN_FILE` and the repositories' trust policies.",
    ),
    Component.PERMISSION: (
        Area.PERMISSIONS,
        "GitHub does not let the App {name}. {detail}",
        "Give the App the permission {permission}, and have an owner of the organisation accept"
        " it. Then retry any dead letters, or re-run the check.",
    ),
    Component.MODEL: (
        Area.MODELS,
        "A model is failing. {detail}",
        f"Try the model with {_DOCTOR}. Work goes on by itself after an outage, and meanwhile uses"
        " any `FALLBACK_MODELS`. After you mend a setting, re-run the check.",
    ),
    Component.SANDBOX: (
        Area.SANDBOX,
        "The sandbox cannot run tests, so nothing is proved or mended. {detail}",
        f"Try the sandbox with {_DOCTOR}, which prints what it said.",
    ),
    Component.SWEEP: (
        Area.SWEEP,
        "The sweep cannot start, so lost events are not made up for. {detail}",
        "Mend any problem with GitHub or the credentials. The sweep tries again within 30 seconds.",
    ),
    Component.BUDGET: (
        Area.BUDGETS,
        "{detail}",
        "Raise the cap under `budget` in the policy, or let the work wait.",
    ),
}
_PERMISSIONS: Mapping[str, str] = {
    Access.READ_PULLS: "Pull requests: read",
    Access.READ_CONTENTS: "Contents: read",
    Access.WRITE_CHECKS: "Checks: write",
    Access.WRITE_PULLS: "Pull requests: write",
    Access.COMMENT: "Pull requests: write",
    Access.WRITE_CONTENTS: "Contents: write",
}
_OPTIONAL = (Access.COMMENT, Access.WRITE_CONTENTS)


def _failures(evidence: Evidence) -> Iterator[Problem]:
    """Those that read alike make one problem, which names all whom they affect."""
    alike = defaultdict[tuple[Component, str, str, bool], list[Failure]](list)
    for failure in evidence.failures:
        component, name = failure.subject.component, failure.subject.name
        is_missing_model = component is Component.MODEL and name in evidence.missing_models
        if component in _WORDING and _stands(failure, evidence.now) and not is_missing_model:
            cap = failure.detail if component is Component.BUDGET else ""
            alike[component, name, cap, _is_unconfirmed(failure, evidence.now)].append(failure)
    for failures in alike.values():
        yield _problem(failures, evidence)


def _problem(failures: Sequence[Failure], evidence: Evidence) -> Problem:
    latest = max(failures, key=lambda it: it.last_seen)
    area, cause, remedy = _WORDING[latest.subject.component]
    name, is_unconfirmed = latest.subject.name, _is_unconfirmed(latest, evidence.now)
    is_mild = area in (Area.SWEEP, Area.BUDGETS) or name in _OPTIONAL or is_unconfirmed
    return Problem(
        area,
        State.DEGRADED if is_mild else State.FAILING,
        cause.format(name=name, detail=latest.detail),
        remedy.format(permission=f"“{_PERMISSIONS.get(name, name)}”"),
        _affected([it.subject for it in failures], evidence),
        since=min(it.since for it in failures),
        last_seen=latest.last_seen,
        ends_at=latest.ends_at,
        is_unconfirmed=is_unconfirmed,
    )


def _affected(subjects: Sequence[Subject], evidence: Evidence) -> tuple[str, ...]:
    known = evidence.repositories
    repositories = {known[it.repository_id] for it in subjects if it.repository_id in known}
    others = evidence.names(it.installation for it in subjects if it.repository_id not in known)
    return (*others, *sorted(repositories))


def _stands(failure: Failure, now: float) -> bool:
    return now < (failure.ends_at or failure.last_seen + EXPIRY_SECONDS)


def _is_unconfirmed(failure: Failure, now: float) -> bool:
    return failure.ends_at is None and now - failure.last_seen > UNCONFIRMED_SECONDS


def _missing_models(evidence: Evidence) -> Iterator[Problem]:
    """Time does not mend a wrong name, so these fail for as long as the model is named."""
    for model, tried in evidence.missing_models.items():
        subject = Subject(Component.MODEL, model)
        seen = [it for it in evidence.failures if it.subject.scope == subject]
        yield Problem(
            Area.MODELS,
            State.FAILING,
            f"The provider has no model {model}.",
            "Check its name, in the policy or `AGENT_MODEL`, and `GCP_REGION`.",
            evidence.names(it.subject.installation for it in seen),
            since=min((it.since for it in seen), default=tried),
            last_seen=tried,
            is_unconfirmed=evidence.now - tried > UNCONFIRMED_SECONDS,
        )


def _rate_limits(evidence: Evidence) -> Iterator[Problem]:
    """The queue knows who waits, and for how long. A failure only adds what was refused."""
    seen = {it.subject: it for it in evidence.failures if _stands(it, evidence.now)}
    for installation, ends_at in evidence.rate_limits.items():
        names = evidence.names([installation])
        problem = Problem(
            Area.GITHUB,
            State.DEGRADED,
            f"GitHub has rate-limited {names[0] if names else 'the App'}, whose work waits.",
            "Wait: the work goes on by itself. If this recurs, find what else uses the App's quota,"
            " keep `GITHUB_SECONDARY_LIMITS` at `strict`, or raise `RESYNC_SECONDS`.",
            names,
            ends_at=ends_at,
        )
        if failure := seen.get(Subject(Component.RATE_LIMIT, installation=installation)):
            cause = f"{problem.cause} {failure.detail}"
            problem = replace(problem, cause=cause, since=failure.since)
        yield problem


def _queue(evidence: Evidence) -> Iterator[Problem]:
    def of(keys: Sequence[Keys], area: Area, state: State, cause: str, remedy: str) -> Problem:
        cause = cause.format(
            keys=counted(sum(it.count for it in keys), "key"),
            steps=", ".join(sorted({it.step for it in keys})),
            minutes=STALLED_SECONDS // 60,
        )
        affected = evidence.names(it.installation for it in keys)
        return Problem(area, state, cause, remedy, affected, min(it.since for it in keys))

    if keys := evidence.dead:
        cause = "The queue gave up on {keys} ({steps})."
        remedy = "`pullwarden queue` says why. Mend that, then run `pullwarden queue retry --all`."
        yield of(keys, Area.QUEUE, State.FAILING, cause, remedy)
    if keys := [it for it in evidence.stalled if it.step != SWEEP]:
        cause = "No worker has taken {keys} for over {minutes} minutes ({steps})."
        remedy = "Check that a replica runs each step. If so, raise `WORKERS` or add replicas."
        yield of(keys, Area.QUEUE, State.FAILING, cause, remedy)
    if keys := [it for it in evidence.stalled if it.step == SWEEP]:
        cause = "The sweep is over {minutes} minutes late, so lost events are not made up for."
        remedy = "Check that `pullwarden serve` is running somewhere, with the step `validate`."
        yield of(keys, Area.SWEEP, State.FAILING, cause, remedy)
    if keys := evidence.retrying:
        cause = "The queue is retrying {keys} after several failures ({steps})."
        remedy = "If no other problem explains it, search the log for `reconcile failed`."
        yield of(keys, Area.QUEUE, State.DEGRADED, cause, remedy)


def _budgets(evidence: Evidence) -> Iterator[Problem]:
    remedy = "Raise the cap under `budget` in the policy, or let paid work stop there."
    for it in evidence.budget_warnings:
        yield Problem(Area.BUDGETS, State.DEGRADED, it.text, remedy, (it.name,), it.at)


def _pauses(evidence: Evidence) -> Iterator[Problem]:
    for it in evidence.pauses:
        cause = f"Paused {it.pattern}, by {it.by}{f': {it.reason}' if it.reason else '.'}"
        remedy = f"Edits and paid work wait for `pullwarden resume '{it.pattern}'`."
        affected = () if it.pattern == "*" else (it.pattern,)
        yield Problem(Area.PAUSES, State.DEGRADED, cause, remedy, affected, it.at)
    for name, since in evidence.suspended_policies.items():
        cause = f"The policy {name} is suspended."
        remedy = "Edits and paid work wait until you remove its `suspend: true`."
        affected = (f"the repositories under {name}",)
        yield Problem(Area.PAUSES, State.DEGRADED, cause, remedy, affected, since)


def _database(evidence: Evidence) -> Iterator[Problem]:
    if error := evidence.write_error:
        cause = f"No event or problem can be stored, because {error}."
        remedy = "Check the database's disk, and that it is not read-only."
        yield Problem(Area.DATABASE, State.FAILING, cause, remedy)
    if warning := evidence.disk_warning:
        left, _, remedy = warning.partition("; ")
        yield Problem(Area.DATABASE, State.DEGRADED, f"Only {left}.", f"To make room, {remedy}.")
