"""Judges a title and description under a policy, and says exactly what to change."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel

from controller.domain import description
from controller.domain import title as titles
from controller.domain.markdown import code
from controller.domain.policy import ValidationPolicy
from controller.domain.pull_request import MAX_TITLE_LENGTH, Author, PullRequest, any_label
from controller.domain.text import counted, shorten, visible

_REVERT_BODY = re.compile(r"\s*Reverts [\w.-]+/[\w.-]+#\d+")
_RELEASE_TITLE = re.compile(r"chore(\([^()]*\))?: release( \S+)? v?\d+\.\d+\.\d+\S*")


class Field(StrEnum):
    TITLE = "title"
    DESCRIPTION = "description"


class Issue(BaseModel, frozen=True):
    field: Field
    code: str
    message: str  # Markdown.


class Verdict(BaseModel, frozen=True):
    issues: tuple[Issue, ...] = ()
    suggested_title: str | None = None
    exemption: str | None = None

    @property
    def valid(self) -> bool:
        return not self.issues

    @property
    def failing(self) -> frozenset[Field]:
        return frozenset(issue.field for issue in self.issues)


@dataclass(frozen=True)
class Validator:
    policy: ValidationPolicy
    templates: tuple[str, ...] = ()

    def judge_pull(self, pull: PullRequest) -> Verdict:
        return self.judge(pull.title, pull.body, pull.author, pull.labels)

    def judge(
        self, title: str, body: str | None, author: Author, labels: Iterable[str] = ()
    ) -> Verdict:
        """A `body` of None is not judged; an empty one is."""
        policy = self.policy
        if policy.releases == "exempt" and any_label(labels, policy.release_labels):
            return Verdict(exemption="release pull requests")
        if author.is_bot or author.login.casefold() in policy.bot_authors:
            if policy.bots == "exempt":
                return Verdict(exemption="bots' pull requests")
            if policy.bots == "format":
                policy = ValidationPolicy(
                    types=policy.types, prefix=policy.prefix, min_description_length=0
                )
        if policy.reverts == "allow" and titles.is_platform_revert(title):
            return Verdict(exemption="reverts")

        issues = list(_title_issues(title, policy))
        suggestion = _suggested_title(title, policy) if issues else None
        if body is not None and not _is_revert_note(title, body):
            issues += _description_issues(body, self.templates, policy)
        return Verdict(issues=tuple(issues), suggested_title=suggestion)

    def belongs_to_release_tool(self, pull: PullRequest) -> bool:
        """Release tools read their own text back, and label a pull request only once it is open."""
        labelled = any_label(pull.labels, self.policy.release_labels)
        return labelled or _RELEASE_TITLE.fullmatch(pull.title) is not None


def _is_revert_note(title: str, body: str) -> bool:
    return title.casefold().startswith("revert") and _REVERT_BODY.match(body) is not None


def _suggested_title(title: str, policy: ValidationPolicy) -> str | None:
    repaired = titles.repair(title, policy)
    if repaired is None or len(str(repaired)) > MAX_TITLE_LENGTH:
        return None
    return None if any(_title_issues(str(repaired), policy)) else str(repaired)


def _title_issues(title: str, policy: ValidationPolicy) -> Iterator[Issue]:
    def issue(name: str, message: str) -> Issue:
        return Issue(field=Field.TITLE, code=name, message=message)

    header = titles.parse(title, policy)
    if header is None:
        yield issue("format", _format_advice(title, policy))
        header = titles.repair(title, policy)
    if header is not None:
        if header.type not in policy.types:
            yield issue("type", _type_advice(header.type, policy))
        unknown = [scope for scope in header.scopes if scope.casefold() not in policy.scopes]
        if policy.scopes and unknown:
            advice = f"{_listed(unknown)} is not an allowed scope. Use: {_listed(policy.scopes)}."
            yield issue("scope", advice)
        if policy.require_scope and not header.scope:
            yield issue("scope", f"Add a scope, as in {code(f'{header.type}(scope): summary')}.")
        if policy.require_prefix and policy.prefix and not header.prefix:
            yield issue("prefix", f"Start with a prefix that matches {code(policy.prefix)}.")
    if policy.max_title_length and len(title) > policy.max_title_length:
        advice = f"Shorten it from {len(title)} characters to {policy.max_title_length} or fewer."
        yield issue("length", advice)


def _format_advice(title: str, policy: ValidationPolicy) -> str:
    if titles.is_platform_revert(title):
        return "This repository wants reverts written as `revert: summary`."
    advice = "Write it as `type: summary` or `type(scope): summary`."
    if visible(title) != " ".join(title.split()) and visible(title).isascii():
        advice = f"It holds a character that you cannot see. {advice}"
    elif title[:1].isspace():
        advice = f"It starts with a space. {advice}"
    if titles.repair(title, policy):
        return advice
    return f"{advice} The type is one of: {_listed(policy.types)}."


def _type_advice(written: str, policy: ValidationPolicy) -> str:
    if written.lower() in policy.types:
        return f"Write the type in lower case: {code(written.lower())}."
    return f"{code(written)} is not an allowed type. Use one of: {_listed(policy.types)}."


def _listed(names: Iterable[str]) -> str:
    return shorten(", ".join(map(code, names)), 2_000)


def _description_issues(
    body: str, templates: tuple[str, ...], policy: ValidationPolicy
) -> Iterator[Issue]:
    length = description.visible_length(body, templates)
    if length < policy.min_description_length:
        wanted = counted(policy.min_description_length, "character")
        message = f"Say what changes and why, in at least {wanted}."
        if body.strip():
            message += (
                f" It has {length} so far: headings, comments, checklists and the template's"
                " own lines do not count."
            )
        yield Issue(field=Field.DESCRIPTION, code="length", message=message)
