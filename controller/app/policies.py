"""The `policy` commands: what a repository gets, and whether policy files can be used."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from controller.app.settings import Settings
from controller.domain.documents import MAX_BYTES, load_documents
from controller.domain.errors import InvalidConfiguration
from controller.domain.policy import NEVER_OPEN, Policy, PullRequestPolicy, covers
from controller.domain.policy_layers import (
    REPOSITORY_FILES,
    PolicyLayers,
    RepositoryFile,
    contested,
    open_review_warning,
    parse_policy,
    parse_repository_file,
)
from controller.reconcile.effective_policy import EffectivePolicy, effective_policy


@dataclass(frozen=True)
class Shown:
    repository: str
    policy: EffectivePolicy
    notes: list[str]  # What was left out or ignored, and why.


def show(repository: str, policy_file: Path | None) -> Shown:
    settings = Settings.load()
    layers = settings.policy_layers(policy_file)
    notes: list[str] = []
    if settings.policy_namespace and not policy_file:
        layers, notes = _with_cluster(layers, settings.policy_namespace)
    policy = effective_policy(layers, repository, partial(_own_file, settings, repository))
    return Shown(repository, policy, notes + policy.notes())


def _with_cluster(base: PolicyLayers, namespace: str) -> tuple[PolicyLayers, list[str]]:
    from controller.kube.api import PolicyApi  # Slow to import, as is `wiring` below.
    from controller.kube.revisions import decide_as_reported, layers_of

    with closing(PolicyApi(namespace)) as api:
        listed = api.policies()
    decisions = decide_as_reported(listed, {}, base)
    in_force = {it.resource.name: it.in_force.spec for it in decisions if it.in_force}
    notes = [
        f"The latest edit of policy {it.name} is not in force."
        f" See `kubectl -n {namespace} describe prp {it.name}`"
        for it in listed
        if in_force.get(it.name) != it.spec
    ]
    return layers_of(base, (it.in_force for it in decisions)), notes


def _own_file(settings: Settings, repository: str) -> RepositoryFile | None:
    from controller.app.wiring import build_github

    github = build_github(settings).repository(repository)
    return github.branch_afresh(github.default_branch()).policy_file


@dataclass(frozen=True)
class Problem:
    level: Literal["error", "warning"]
    message: str


@dataclass(frozen=True)
class Checked:
    policies: list[str]
    repository_files: list[str]
    problems: list[Problem]

    @property
    def passed(self) -> bool:
        return all(problem.level != "error" for problem in self.problems)


def check(paths: Sequence[Path], repository: str | None) -> Checked:
    """The files are judged together, and nothing else is read: no setting, cluster or GitHub."""
    policies: list[PullRequestPolicy] = []
    own_files: list[RepositoryFile] = []
    problems: list[Problem] = []
    for path in dict.fromkeys(paths):
        for item in _parse(path):
            if isinstance(item, PullRequestPolicy):
                policies.append(item)
            elif isinstance(item, RepositoryFile):
                own_files.append(item)
            else:
                problems.append(item)
    if own_files and policies and not repository:
        raise InvalidConfiguration(f"say whose file {own_files[0].path} is, with --repository")
    layers = PolicyLayers(Policy(), tuple(policies))
    problems += _among_policies(layers)
    for own in own_files:
        problems += _under(layers, repository, own) if repository and policies else _alone(own)
    names = [policy.metadata.name for policy in policies]
    return Checked(names, [own.path for own in own_files], problems)


def _parse(path: Path) -> Iterator[PullRequestPolicy | RepositoryFile | Problem]:
    """One bad document does not hide the problems of the next."""
    content = _read(path)
    try:
        documents = load_documents(content, str(path))
    except InvalidConfiguration as error:
        yield Problem("error", str(error))
        return
    if _is_repository_file(path, documents):
        yield parse_repository_file(content, str(path))
        return
    if not documents:
        yield Problem("error", f"{path} holds no policy")
    for document in documents:
        try:
            yield parse_policy(document, str(path))
        except InvalidConfiguration as error:
            yield Problem("error", str(error))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidConfiguration(f"cannot read {path}: {error.strerror}") from None


def _is_repository_file(path: Path, documents: list[object]) -> bool:
    if f"{path.absolute().parent.name}/{path.name}".casefold() in REPOSITORY_FILES:
        return True
    keys = {key for document in documents if isinstance(document, dict) for key in document}
    return bool(keys) and keys.isdisjoint({"apiVersion", "kind", "metadata", "spec"})


def _among_policies(layers: PolicyLayers) -> Iterator[Problem]:
    yield from (Problem("error", contest) for contest in contested(layers.policies))
    for name, count in Counter(policy.metadata.name for policy in layers.policies).items():
        if count > 1:
            yield Problem("warning", f"{count} policies are named {name}; a cluster keeps one")
    for policy, attempts in zip(layers.policies, layers.attempts, strict=True):
        name = policy.metadata.name
        yield from (Problem("error", f"policy {name}: {attempt}") for attempt in attempts)
        if warning := open_review_warning(layers, policy):
            yield Problem("warning", f"policy {name}: {warning}")


def _under(layers: PolicyLayers, repository: str, own: RepositoryFile) -> Iterator[Problem]:
    resolved = layers.resolve(repository, own)
    if resolved.problem:
        yield Problem("error", resolved.problem)
    yield from (Problem("error", f"{own.path}: {attempt}") for attempt in resolved.attempts)


def _alone(own: RepositoryFile) -> Iterator[Problem]:
    """With no policy at hand, what is closed by default may yet be open."""
    if own.problem:
        yield Problem("error", own.problem)
    for field in PolicyLayers(Policy()).resolve("").stack.closed_to_files(own.layer):
        if covers(NEVER_OPEN, field):
            yield Problem("error", f"{own.path}: {field} can never be set by a repository")
        else:
            yield Problem("warning", f"{own.path}: {field} needs a policy that opens it")
