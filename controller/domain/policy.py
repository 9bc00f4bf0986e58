"""The policy model: the one source of the file format and the reference page."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from controller.domain.model_name import ModelName, Provider
from controller.domain.policy_values import (
    AnyCase,
    Dollars,
    FoldedName,
    FoldedWildcards,
    ModelChoice,
    Name,
    OffOrAnyCase,
    Paths,
    Pattern,
    Prefix,
    Repositories,
    Slug,
    Team,
    TestCommand,
    Wildcards,
    prefix_matcher,
    wildcard_match,
)
from controller.domain.pull_request import MAX_TITLE_LENGTH, digest

LIFETIME_FIX_ATTEMPTS = 6
MAX_SKILLS = 10
_CONVENTIONAL_TYPES = (
    "feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert",
)  # fmt: skip
_TRIGGER_FIELDS = {"enabled", "trigger", "labels", "forks", "max_automatic", "skip"}


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        str_strip_whitespace=True,
        defer_build=True,
    )

    @property
    def digest(self) -> str:
        # Defaults are left out so that a release which adds a field rewrites no check.
        return digest(self.model_dump_json(exclude_defaults=True))

    def values(self, *, only_set: bool = False) -> dict[str, Any]:
        """Each field that is not a section, by its dotted name as a file spells it."""
        found: dict[str, Any] = {}
        for alias, name in _attributes(type(self)).items():
            if only_set and name not in self.model_fields_set:
                continue
            value = getattr(self, name)
            if isinstance(value, Section):
                inner = value.values(only_set=only_set)
                found |= {f"{alias}.{field}": it for field, it in inner.items()}
            else:
                found[alias] = value
        return found

    def set_values(self) -> dict[str, Any]:
        return self.values(only_set=True)

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A copy with those dotted fields set. The values must have been validated."""
        attributes = _attributes(type(self))
        changes: dict[str, Any] = {}
        sections: dict[str, dict[str, Any]] = {}
        for field, value in values.items():
            alias, _, rest = field.partition(".")
            if rest:
                sections.setdefault(attributes[alias], {})[rest] = value
            else:
                changes[attributes[alias]] = value
        changes |= {name: getattr(self, name).with_values(it) for name, it in sections.items()}
        return self.model_copy(update=changes)

    @model_validator(mode="before")
    @classmethod
    def _blank_means_unset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {field.alias for field in cls.model_fields.values()}
        return {key: value for key, value in data.items() if value is not None or key not in known}


@cache
def _attributes(section: type[Section]) -> dict[str, str]:
    """Python's name for each field, by the name that a file uses."""
    return {to_camel(name): name for name in section.model_fields}


class ValidationPolicy(Section):
    mode: Annotated[Literal["enforce", "warn", "observe", "off"], OffOrAnyCase] = "enforce"
    """`warn` shows faults and does not block. `observe` records them and writes nothing."""
    types: tuple[Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]*$"), AnyCase], ...] = Field(
        default=_CONVENTIONAL_TYPES, min_length=1
    )
    """The types that a title may have."""
    scopes: FoldedWildcards = ()
    """The scopes that a title may have, with `*` as a wildcard unless alone. Empty allows any."""
    require_scope: bool = False
    """Whether a title must have a scope."""
    max_title_length: int = Field(default=0, ge=0, le=MAX_TITLE_LENGTH)
    """The longest title, in characters. 0 sets no limit."""
    prefix: Prefix = ""
    """What may stand before the type: `emoji`, or a regular expression."""
    require_prefix: bool = False
    """Whether a title must have that prefix, if one is set."""
    prefix_message: Annotated[str, Field(max_length=300)] = ""
    """Plain text that tells authors what the prefix is, in place of the regular expression."""
    prefix_example: Annotated[str, Field(max_length=MAX_TITLE_LENGTH)] = ""
    """A title to show when the prefix is missing."""
    min_description_length: int = Field(default=20, ge=0, le=2_000)
    """The fewest visible characters in a description."""
    reverts: Annotated[Literal["allow", "conventional"], AnyCase] = "allow"
    """`allow` passes what GitHub's revert button writes; `conventional` asks for `revert: …`."""
    bots: Annotated[Literal["exempt", "format", "enforce"], AnyCase] = "exempt"
    """`exempt` passes bots' PRs; `format` checks only the title's form and type."""
    bot_authors: tuple[FoldedName, ...] = ()
    """User accounts to treat as bots, such as a self-hosted Renovate's."""
    releases: Annotated[Literal["exempt", "enforce"], AnyCase] = "exempt"
    """Whether release PRs are validated. They are never edited."""
    release_labels: tuple[Name, ...] = ("autorelease: pending", "autorelease: snapshot")
    """Labels that mark a release PR."""

    def allows_scope(self, scope: str) -> bool:
        """A lone `*` is no wildcard: `fix(*)` is how some projects say "everywhere"."""
        scope, patterns = scope.casefold(), [it for it in self.scopes if it != "*" and "*" in it]
        return not self.scopes or scope in self.scopes or bool(wildcard_match(scope, patterns))

    def allows_prefix(self, text: str) -> bool:
        matcher = prefix_matcher(self.prefix)
        return any(matcher.isinstance_python(form) for form in (text, f"{text} "))


class AutofixPolicy(Section):
    enabled: bool = True
    """Whether autofix may run. `ENABLE_AUTOFIX` must be true as well."""
    labels: tuple[Name, ...] = Field(
        default=("pullwarden/autofix", "driftlessaf/autofix"), min_length=1
    )
    """Any of these labels lets autofix edit a PR."""
    max_attempts: int = Field(default=2, ge=0, le=LIFETIME_FIX_ATTEMPTS)
    """Agent runs for one head, title and description. A PR gets 6 in its life."""
    model: ModelChoice = ""
    """The model to use in place of `AGENT_MODEL`, or `none`."""


class Rule(Section):
    """It scores when all that it sets holds."""

    weight: float = Field(default=3, ge=-100, le=100)
    """What it adds to the category's score. A category needs 1, and the highest wins."""
    paths: Paths = ()
    """Changed files must match these `.gitignore` patterns."""
    kinds: tuple[Annotated[Literal["added", "modified", "deleted", "renamed"], AnyCase], ...] = ()
    """Changed files must be `added`, `modified`, `deleted` or `renamed`."""
    diff: Pattern = ""
    """A regular expression over a file's changed lines, each starting with `+` or `-`."""
    share: Annotated[Literal["proportional", "any", "all"], AnyCase] = "proportional"
    """Whether it scores by the share of files that match, for any, or only for all."""
    title: Pattern = ""
    """A regular expression over the title, in any case."""
    body: Pattern = ""
    """A regular expression over the description, in any case."""
    reason: Annotated[str, Field(max_length=200)] = ""
    """What the summary says when this rule decides."""


class Category(Section):
    name: Annotated[str, Field(pattern=r"^\w[\w /.-]*$", max_length=64)]
    """What the summary calls it."""
    rules: tuple[Rule, ...] = Field(max_length=20)
    """Their scores add up."""
    focus: tuple[Name, ...] = Field(default=(), max_length=20)
    """What reviewers should look at hardest."""
    skip: tuple[Name, ...] = Field(default=(), max_length=20)
    """What reviewers should leave alone."""
    skills: tuple[Annotated[Slug, AnyCase], ...] = Field(default=(), max_length=MAX_SKILLS)
    """The skills worth paying for. Empty means all that the policy runs."""


class SkipPolicy(Section):
    """Pull requests that get no review unless a command asks for one."""

    authors: FoldedWildcards = ()
    """Logins, such as `dependabot[bot]`, with `*` as a wildcard."""
    labels: FoldedWildcards = ()
    """Labels, with `*` as a wildcard."""
    titles: tuple[Annotated[Pattern, Field(min_length=1)], ...] = Field(default=(), max_length=100)
    """Regular expressions, searched for in the title, in any case."""
    base_branches: Wildcards = ()
    """Branches that are merged into, with `*` as a wildcard."""
    head_branches: Wildcards = ()
    """Branches that are merged from, with `*` as a wildcard."""


class ReviewPolicy(Section):
    enabled: bool = True
    """Whether reviews may run. `ENABLE_REVIEW` must be true as well."""
    trigger: Annotated[Literal["label", "automatic", "command"], AnyCase] = "label"
    """What starts a review. A command always can."""
    labels: tuple[Name, ...] = Field(default=("pullwarden/review",), min_length=1)
    """Any of these labels asks for reviews."""
    forks: Annotated[Literal["commit", "trusted"], AnyCase] = "commit"
    """`commit` needs a label or command for each commit of a fork; `trusted` does not."""
    max_automatic: int = Field(default=5, ge=0, le=100)
    """How many reviews a PR gets before each further one has to be asked for."""
    mode: Annotated[Literal["advisory", "blocking", "observe"], AnyCase] = "advisory"
    """Only a `blocking` check can fail. `observe` reviews and records, and writes nothing."""
    skip: SkipPolicy = SkipPolicy()
    skills: tuple[Annotated[Slug, AnyCase], ...] = Field(
        default=("correctness", "security-review"), min_length=1, max_length=MAX_SKILLS
    )
    """The skills to run. Left unset, a repository's own skills run beside these."""
    guidelines: Paths = (
        "/AGENTS.md",
        "/CLAUDE.md",
        "/STYLE.md",
        "/.github/copilot-instructions.md",
    )
    """Guides for the reviewer, as `.gitignore` patterns. Unset, changed folders add their own."""
    ignore: Paths = ()
    """Files to leave out, as `.gitignore` patterns."""
    model: ModelChoice = ""
    """The model to use in place of `AGENT_MODEL`, or `none`."""
    skill_models: dict[str, ModelChoice] = {}
    """A model for each skill that should not use the review's. `none` switches it off."""
    categories: tuple[Category, ...] = Field(default=(), max_length=100)
    """Kinds of change, beside those that ship."""
    categories_choose_skills: bool = True
    """Whether a change's category may leave skills out."""
    context_tokens: int = Field(default=8_000, ge=0, le=32_000)
    """How much unchanged code the first prompt carries."""
    refute: bool = False
    """Whether a second pass tries to refute each finding before it is posted."""
    proofs: Annotated[Literal["off", "try", "require"], OffOrAnyCase] = "try"
    """`try` runs a finding's test in the sandbox. `require` also holds back unproved faults."""
    allow_apply: bool = False
    """Whether people with write permission may have the open suggestions committed."""
    engine: Annotated[Literal["panel", "managed"], AnyCase] = "panel"
    """`managed` hands the review to a Gemini managed agent, which may run the repository's code."""
    managed_agent: Annotated[str, Field(pattern=r"^[\w./-]*$", max_length=200)] = ""
    """That agent's name."""
    managed_resume: bool = True
    """Whether its follow-ups resume its sandbox and conversation."""
    managed_gh: bool = False
    """Whether its sandbox gets the `gh` program, to read the repository's issues and PRs."""
    effort: Annotated[Literal["default", "low", "medium", "high"], AnyCase] = "default"
    """How hard the model thinks, where it can be told."""
    service_tier: Annotated[Literal["default", "flex", "priority"], AnyCase] = "default"
    """The provider's service tier, where it has them."""
    timeout_seconds: int = Field(default=900, ge=30, le=7_200)
    """How long the skills of one review may take. The `flex` tier often needs more."""
    max_output_tokens: int = Field(default=0, ge=0, le=128_000)
    """The longest reply, thinking included. 0 is 32,000, or 16,000 on OpenAI's chat API."""

    def output_limit(self, model: ModelName) -> int:
        """Older models of OpenAI's, and many compatible servers, refuse a larger default."""
        may_be_small = model.provider is Provider.OPENAI and not model.needs_responses
        return self.max_output_tokens or (16_000 if may_be_small else 32_000)

    @property
    def trigger_digest(self) -> str:
        return digest(self.model_dump_json(include=_TRIGGER_FIELDS, exclude_defaults=True))

    @property
    def reviewer_digest(self) -> str:
        """Covers what changes a review's findings, and not when it runs or how it is reported."""
        timing = {*_TRIGGER_FIELDS, "mode", "service_tier", "timeout_seconds", "allow_apply"}
        return digest(self.model_dump_json(exclude=timing, exclude_defaults=True))


class AnswersPolicy(Section):
    enabled: bool = True
    """Whether comments that mention `@pullwarden` get replies. Commands work either way."""
    max_per_pull_request: int = Field(default=30, ge=1, le=200)
    """How many replies a PR's maintainers and author get in its life, free ones included."""


class LessonsPolicy(Section):
    propose: Annotated[Literal["pull-request", "list", "off"], OffOrAnyCase] = "pull-request"
    """What becomes of `remember` and of dismissals' reasons. `list` keeps them, and opens no PR."""


class CiCommand(Section):
    run: Annotated[str, Field(min_length=1, max_length=2_000)]
    """The shell command that repeats the job's check in the sandbox."""
    fixer: Annotated[str, Field(max_length=2_000)] = ""
    """A shell command that may mend a failure with no model, such as a formatter."""


class CiPolicy(Section):
    enabled: bool = False
    """Whether failed CI jobs are explained in the check `pullwarden/ci`. That needs no model."""
    fix: bool = False
    """Whether a mend is tried in the sandbox, for the jobs that `commands` names."""
    commands: dict[Name, CiCommand] = Field(default={}, max_length=100)
    """Commands by job name, with `*` as a wildcard. The exact name wins, and then the longest."""

    def command_for(self, job: str) -> CiCommand | None:
        """The order of the entries cannot decide, since Kubernetes sorts them."""
        patterns = sorted(self.commands, key=lambda it: (it != job, -len(it), it))
        pattern = wildcard_match(job, patterns)
        return None if pattern is None else self.commands[pattern]


class SandboxPolicy(Section):
    image: Annotated[str, Field(pattern=r"^[\w./:@-]*$", max_length=400)] = ""
    """The container image that holds the project's dependencies, for `SANDBOX=kubernetes`."""
    test: TestCommand = ""
    """The shell command that runs one test file, `{path}`. Go needs `{dir}` and `{tests}`."""
    timeout_seconds: int = Field(default=60, ge=1, le=1_800)
    """How long one run may take."""
    max_runs: int = Field(default=40, ge=0, le=400)
    """How many runs one review may make. A proof takes up to four."""


class GatePolicy(Section):
    min_confidence: float = Field(default=0.6, ge=0, le=1)
    """A finding with less confidence is withheld."""
    min_mean_confidence: float = Field(default=0.7, ge=0, le=1)
    """A review whose other findings average less is held for a person."""
    hold_private_security: bool = False
    """Whether a critical security finding holds the review on a private repository too."""


class OverridePolicy(Section):
    roles: tuple[Annotated[Literal["write", "maintain", "admin"], AnyCase], ...] = (
        "maintain",
        "admin",
    )
    """Who may pass a blocking check: these repository roles, and higher. Empty lets no one."""
    allow_author: bool = False
    """Whether someone with such a role may do so on their own PR."""


class BudgetPolicy(Section):
    review_base_usd: Dollars = 1
    """What any review attempt may spend. Each 100,000 characters of patch add $1."""
    per_attempt_usd: Dollars = 2.5
    """The most that one autofix or review attempt may spend."""
    per_answer_usd: Dollars = 0.5
    """The most that one attempt at answering a question may spend, within `perAttemptUsd`."""
    per_pull_request_usd: Dollars = 10
    """The most that one PR may spend in its life."""
    per_day_usd: Dollars = 50
    """The most that one repository may spend in a UTC day."""
    per_installation_day_usd: Dollars = 500
    """The most that all of an installation's repositories may spend in a UTC day."""
    per_month_usd: Dollars | None = None
    """The most that one repository may spend in a UTC month. Unset, there is no cap."""
    per_team_month_usd: Dollars | None = None
    """The most that all of a `team`'s repositories may spend in a UTC month. Unset, no cap."""

    def for_review(self, patch_characters: int) -> Self:
        allowed = min(self.per_attempt_usd, self.review_base_usd + patch_characters / 100_000)
        return self.model_copy(update={"per_attempt_usd": allowed})

    def for_answer(self) -> Self:
        allowed = min(self.per_attempt_usd, self.per_answer_usd)
        return self.model_copy(update={"per_attempt_usd": allowed})


class Policy(Section):
    """Everything that steers one repository. A field that a layer leaves unset is inherited."""

    suspend: bool = False
    """Stops edits and paid work. Validation goes on."""
    team: Team = ""
    """Who pays. Spend is recorded under this name, in lower case."""
    validation: ValidationPolicy = ValidationPolicy()
    autofix: AutofixPolicy = AutofixPolicy()
    review: ReviewPolicy = ReviewPolicy()
    answers: AnswersPolicy = AnswersPolicy()
    lessons: LessonsPolicy = LessonsPolicy()
    ci: CiPolicy = CiPolicy()
    sandbox: SandboxPolicy = SandboxPolicy()
    gate: GatePolicy = GatePolicy()
    override: OverridePolicy = OverridePolicy()
    budget: BudgetPolicy = BudgetPolicy()

    def overlaid(self, layer: "Policy") -> Self:
        return self.with_values(layer.set_values())

    def model_choices(self) -> set[str]:
        """What the enabled agents ask for. An empty name stands for `AGENT_MODEL`."""
        routed = self.review.skill_models.values() if self.review.enabled else ()
        return {*routed, *(it.model for it in (self.autofix, self.review) if it.enabled)}


# These decide what is spent, so only the operator sets them.
NEVER_OPEN = (
    "suspend",
    "team",
    "budget",
    "autofix.maxAttempts",
    "review.maxAutomatic",
    "review.engine",
    "answers.maxPerPullRequest",
    "sandbox.maxRuns",
)


# Any of these would switch off a review whose mode is locked.
_LOCKED_WITH_REVIEW_MODE = ("review.enabled", "review.skip", "review.ignore")
# These say where a policy stands among the others, so they are neither inherited nor locked.
_PLACEMENT = ("repositories", "inherit", "locked")


def covers(names: tuple[str, ...], field: str) -> bool:
    """Whether `names` holds the dotted field, or a section that it is in."""
    return field in names or ("." in field and covers(names, field.rpartition(".")[0]))


@cache
def defaults() -> Mapping[str, Any]:
    """Every field that is inherited and can be locked, by its dotted name."""
    return {name: it for name, it in PolicySpec().values().items() if name not in _PLACEMENT}


@cache
def field_and_section_names() -> list[str]:
    paths = [field.split(".") for field in defaults()]
    return sorted({".".join(path[: end + 1]) for path in paths for end in range(len(path))})


@lru_cache(maxsize=1_024)
def fields_locked_by(names: tuple[str, ...]) -> tuple[str, ...]:
    if covers(names, "review.mode"):
        names += _LOCKED_WITH_REVIEW_MODE
    return tuple(field for field in defaults() if covers(names, field))


def _lockable(name: str) -> str:
    if name in _PLACEMENT:
        raise ValueError(f"{name} belongs to each policy alone")
    if name not in field_and_section_names():
        close = get_close_matches(name.casefold(), field_and_section_names(), n=1, cutoff=0.8)
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise ValueError(f"there is no field or section {name!r}{hint}")
    return name


def _openable(name: str) -> str:
    if covers((*NEVER_OPEN, "repositoryOverrides"), _lockable(name)):
        raise ValueError(f"{name} can never be opened to repositories")
    return name


class PolicySpec(Policy):
    repositories: tuple[Repositories, ...] = Field(default=("*",), min_length=1)
    """`owner/name` patterns, with `*` as a wildcard. The most specific match wins."""
    inherit: bool = False
    """Whether this policy builds on the next best match. Otherwise it replaces it."""
    locked: tuple[Annotated[Name, AfterValidator(_lockable)], ...] = Field(
        default=(), max_length=200
    )
    """The sections or dotted fields that no more specific policy or repository file may change."""
    repository_overrides: tuple[Annotated[Name, AfterValidator(_openable)], ...] = (
        "validation",
        "review.skills",
        "review.guidelines",
        "review.ignore",
    )
    """The sections or dotted fields that a repository's own file may set. Never budgets."""


class Metadata(BaseModel, frozen=True, coerce_numbers_to_str=True):
    name: Name


class PullRequestPolicy(Section):
    api_version: Literal["pullwarden.dev/v1alpha1"]
    kind: Literal["PullRequestPolicy"]
    metadata: Metadata
    spec: PolicySpec = PolicySpec()
