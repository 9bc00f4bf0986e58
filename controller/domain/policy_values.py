"""The kinds of value that a policy's fields take, and what makes each usable."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_core import SchemaError, SchemaValidator, core_schema

from controller.domain.model_name import canonical
from controller.domain.paths import matcher

_NOT_A_PATTERN = "not a usable regular expression (look-around is not supported)"
_MAX_WILDCARDS = 500
_EMOJI = r"(?:\p{Extended_Pictographic}[\p{Emoji_Modifier}\x{FE0F}\x{200D}]*|:[\w+-]+:)+"


def _folded(value: object) -> object:
    return value.strip().casefold() if isinstance(value, str) else value


@lru_cache(maxsize=256)
def prefix_matcher(prefix: str) -> SchemaValidator:
    # pydantic's regex engine runs in linear time, so no repository's pattern can stall a worker.
    pattern = _EMOJI if prefix.casefold() == "emoji" else prefix
    return SchemaValidator(core_schema.str_schema(pattern=f"^(?:{pattern}) ?$"))


def _usable_prefix(prefix: str) -> str:
    try:
        prefix_matcher(prefix)
    except SchemaError:
        raise ValueError(_NOT_A_PATTERN) from None
    return prefix


def wildcard_match(name: str, patterns: Iterable[str]) -> str | None:
    """The first pattern that matches. Only `*` is special, so `dependabot[bot]` is a name."""

    def matches(pattern: str) -> bool:
        # fnmatch never goes back over an earlier star, so no pattern can stall a worker.
        literal = pattern.replace("[", "[[]").replace("?", "[?]")
        return fnmatchcase(name, literal) if "*" in pattern else name == pattern

    return next(filter(matches, patterns), None)


def _few_wildcards(names: tuple[str, ...]) -> tuple[str, ...]:
    if sum("*" in name for name in names) > _MAX_WILDCARDS:
        raise ValueError(f"at most {_MAX_WILDCARDS} of these may hold a *")
    return names


def _usable_paths(patterns: tuple[str, ...]) -> tuple[str, ...]:
    matcher(patterns)
    return patterns


def _usable_pattern(pattern: str) -> str:
    import re2  # It runs in linear time, whatever the pattern.

    quiet = re2.Options()
    quiet.log_errors = False
    try:
        re2.compile(pattern, quiet)
    except re2.error:
        raise ValueError(_NOT_A_PATTERN) from None
    return pattern


def _usable_model(name: str) -> str:
    return name and canonical(name)


def _usable_test_command(command: str) -> str:
    if command and not any(it in command for it in ("{path}", "{dir}", "{tests}")):
        raise ValueError(
            "must say where the test goes, as in `pytest {path}` or `go test -run {tests} {dir}`"
        )
    if dollar := next((it for it in ("${path}", "${dir}", "${tests}") if it in command), None):
        raise ValueError(f"write {dollar[1:]} with no $ before it")
    return command


AnyCase = BeforeValidator(_folded)
# YAML 1.1, which kubectl and Helm read, turns a bare `off` into false.
OffOrAnyCase = BeforeValidator(lambda value: "off" if value is False else _folded(value))
Name = Annotated[str, Field(min_length=1, max_length=200)]
FoldedName = Annotated[Name, AnyCase]
Wildcards = Annotated[tuple[Name, ...], AfterValidator(_few_wildcards)]
FoldedWildcards = Annotated[tuple[FoldedName, ...], AfterValidator(_few_wildcards)]
Slug = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=64)]
Team = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]*$", max_length=100), AnyCase]
Paths = Annotated[tuple[Name, ...], Field(max_length=500), AfterValidator(_usable_paths)]
ModelChoice = Annotated[str, Field(max_length=200), AfterValidator(_usable_model)]
Pattern = Annotated[str, Field(max_length=500), AfterValidator(_usable_pattern)]
TestCommand = Annotated[str, Field(max_length=2_000), AfterValidator(_usable_test_command)]
Dollars = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
Prefix = Annotated[str, Field(max_length=200), AfterValidator(_usable_prefix)]
Repositories = Annotated[str, Field(pattern=r"^(\*|[^/\s]+/[^/\s]+)$"), AnyCase]
