"""Which policy a repository gets: the environment, the matching policies, then its own file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from controller.domain.documents import load_documents, validated
from controller.domain.errors import InvalidConfiguration
from controller.domain.policy import Policy, PullRequestPolicy
from controller.domain.policy_index import PolicyIndex, overlaps, rank
from controller.domain.policy_stack import ENVIRONMENT, LockAttempt, Setting, Stack, source_of
from controller.domain.pull_request import digest
from controller.domain.text import shorten

REPOSITORY_FILES = (".github/pullwarden.yaml", ".github/pullwarden.yml")
CACHED_REPOSITORIES = 2_048
_MASTER_SWITCHES = ("autofix.enabled", "review.enabled")


@dataclass(frozen=True)
class RepositoryFile:
    """A repository's own policy layer, or the reason that it cannot be used."""

    path: str
    layer: Policy
    problem: str | None = None


@dataclass(frozen=True)
class ResolvedPolicy:
    policy: Policy
    stack: Stack  # Where each field comes from, and who locks it.
    problem: str | None = None  # With a problem, `policy` is what the repository inherits.
    attempts: tuple[LockAttempt, ...] = ()  # Those of the repository's own file.

    @property
    def sources(self) -> tuple[str, ...]:
        return self.stack.layers

    # Every reconcile asks for these. A policy cannot keep them: its copies would inherit them.
    @cached_property
    def digest(self) -> str:
        return self.policy.digest

    @cached_property
    def trigger_digest(self) -> str:
        return self.policy.review.trigger_digest


@dataclass(frozen=True)
class PolicyLayers:
    """Immutable, so its index and its cache last until the policies change."""

    environment: Policy
    policies: tuple[PullRequestPolicy, ...] = ()

    @property
    def patterns(self) -> list[str]:
        return [pattern for policy in self.policies for pattern in policy.spec.repositories]

    @property
    def suspended(self) -> list[str]:
        """Where a suspension starts. The policies that inherit it are not listed."""
        return [policy.metadata.name for policy in self.policies if policy.spec.suspend]

    def model_choices(self) -> set[str]:
        """What the operator's policies ask for."""
        return {it for each in self.policies for it in self.under(each).policy.model_choices()}

    def sandbox_images(self) -> set[str]:
        named = {self.under(each).policy.sandbox.image for each in self.policies}
        return named or {self.environment.sandbox.image}

    def best_match(self, repository: str) -> PullRequestPolicy | None:
        return next(iter(self._matching(repository)), None)

    def resolve(self, repository: str, own: RepositoryFile | None = None) -> ResolvedPolicy:
        inherited = self._inherited(repository)
        if own is None:
            return inherited
        if problem := own.problem or _closed_fields(own, inherited.stack):
            return replace(inherited, problem=problem)
        stack = inherited.stack.with_file(own.layer, own.path)
        return self._resolved(stack, stack.attempts_by(own.path))

    def fingerprint(self, repository: str) -> str:
        """Changes when anything that the operator sets for this repository does."""
        resolved = self.resolve(repository)
        opened = resolved.stack["repositoryOverrides"].value if resolved.sources else ()
        locks = (f"{field} {name}" for field, name in sorted(resolved.stack.locks.items()))
        return digest(resolved.digest, *resolved.sources, *opened, *locks)

    def under(self, policy: PullRequestPolicy) -> ResolvedPolicy:
        """What it gives to its first pattern. It stands in for any earlier form of itself."""
        pattern, name = policy.spec.repositories[0], policy.metadata.name
        broader = [
            self.policies[match.position]
            for match in self._index.matches(pattern)
            if match.rank > rank(pattern, policy)
            and match.rank.name != name
            and match.pattern != pattern
        ]
        return self._resolved(self._stacked([policy, *broader]))

    @cached_property
    def attempts(self) -> list[list[LockAttempt]]:
        """For each policy, the locks that it runs into where its patterns meet another's."""
        locking = [policy.spec.repositories for policy in self.policies if policy.spec.locked]
        wide = [pattern for patterns in locking for pattern in patterns if "*" in pattern]
        found = []
        for policy in self.policies:
            patterns = policy.spec.repositories if locking else ()
            # A pattern matches itself, so it stands for the repositories that it covers.
            names = {*patterns}.union(*(overlaps(it, wide) for it in patterns if "*" in it))
            stacks = (self._stacked(self._matching(name)) for name in names)
            attempts = {it for stack in stacks for it in stack.attempts_by(source_of(policy))}
            found.append(sorted(attempts, key=str))
        return found

    @cached_property
    def _index(self) -> PolicyIndex:
        return PolicyIndex(self.policies)

    @cached_property
    def _environment(self) -> Stack:
        return Stack.of(self.environment)

    @cached_property
    def _inherited(self) -> Callable[[str], ResolvedPolicy]:
        @lru_cache(maxsize=CACHED_REPOSITORIES)
        def resolve(repository: str) -> ResolvedPolicy:
            return self._resolved(self._stacked(self._matching(repository)))

        return resolve

    def _matching(self, repository: str) -> list[PullRequestPolicy]:
        return [self.policies[match.position] for match in self._index.matches(repository)]

    def _stacked(self, most_specific_first: Sequence[PullRequestPolicy]) -> Stack:
        stack = self._environment
        for policy in reversed(most_specific_first):
            stack = stack.with_policy(policy, self._environment)
        return stack

    def _resolved(self, stack: Stack, attempts: tuple[LockAttempt, ...] = ()) -> ResolvedPolicy:
        off = [name for name in _MASTER_SWITCHES if not self._environment[name].value]
        settings = {**stack.settings, **dict.fromkeys(off, Setting(False, ENVIRONMENT))}
        values = {name: it.value for name, it in settings.items() if name != "repositoryOverrides"}
        policy = self.environment.with_values(values)
        return ResolvedPolicy(policy, replace(stack, settings=settings), attempts=attempts)


def open_review_warning(layers: PolicyLayers, policy: PullRequestPolicy) -> str | None:
    """For the operator, if a repository's own file could empty a review that is meant to block."""
    stack = layers.under(policy).stack
    opened = [field for field in ("review.ignore", "review.skills") if stack.opens(field)]
    # The policy's own word counts too, so that the warning comes before ENABLE_REVIEW is set.
    is_enabled = stack["review.enabled"].value or policy.spec.review.enabled
    if not (opened and is_enabled and stack["review.mode"].value == "blocking"):
        return None
    by_default = "" if "repositoryOverrides" in stack.settings else ", as it does by default"
    return (
        f"repositoryOverrides lets a repository set {' and '.join(opened)}{by_default}, so its own"
        " file can weaken the blocking review. To prevent that, set"
        " repositoryOverrides: [validation, review.guidelines]"
    )


def _closed_fields(own: RepositoryFile, stack: Stack) -> str | None:
    if not (closed := stack.closed_to_files(own.layer)):
        return None
    return f"{own.path}: {', '.join(closed)} may be set only by whoever runs pullwarden"


def parse_policies(content: bytes, source: str) -> tuple[PullRequestPolicy, ...]:
    documents = load_documents(content, source)
    if not documents:
        raise InvalidConfiguration(f"{source} holds no policy")
    policies = tuple(parse_policy(document, source) for document in documents)
    if contest := next(contested(policies), None):
        raise InvalidConfiguration(f"{source}: {contest}")
    return policies


def parse_policy(document: object, source: str) -> PullRequestPolicy:
    match document:
        case {"metadata": {"name": str() | int() as name}}:
            source += f", policy {shorten(str(name), 200)}"
    return validated(PullRequestPolicy, document, source)


def contested(policies: Iterable[PullRequestPolicy]) -> Iterator[str]:
    claimed: dict[str, PullRequestPolicy] = {}
    for policy in policies:
        for pattern in policy.spec.repositories:
            if (first := claimed.setdefault(pattern, policy)) is not policy:
                names = f"{first.metadata.name} and {policy.metadata.name}"
                yield f"policies {names} both claim {pattern}"


def parse_repository_file(content: bytes, path: str) -> RepositoryFile:
    """The file holds the fields of a spec, or a whole PullRequestPolicy copied from elsewhere."""
    try:
        documents = load_documents(content, path) or [{}]
        if len(documents) > 1:
            raise InvalidConfiguration(f"{path} holds {len(documents)} documents; keep one")
        fields = documents[0]
        if isinstance(fields, dict) and isinstance(fields.get("spec"), dict):
            fields = {key: value for key, value in fields["spec"].items() if key != "repositories"}
        return RepositoryFile(path, validated(Policy, fields, path))
    except InvalidConfiguration as error:
        return RepositoryFile(path, Policy(), str(error))
