"""Reads the open pull requests of many repositories in one GraphQL query.

GitHub charges a hundredth of a point for each repository, and for each pull request that a page
has room for. So each page is only as long as we expect to need.
"""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from controller.domain.errors import Transient
from controller.domain.last_seen import state_digest
from controller.domain.pull_request import digest, generation_of
from controller.domain.repository_files import Entry
from controller.github.session import Session

_LONGEST_PAGE = 100
_PULLS_A_QUERY = 300  # GitHub stops a query after ten seconds.
_VARIABLES = {
    "owner": "String!",
    "name": "String!",
    "first": "Int!",
    "after": "String",
    "root": "Boolean!",
    "ci": "Boolean!",
}
_REPOSITORY = """
r#: repository(owner: $owner#, name: $name#) {
  nameWithOwner
  defaultBranchRef @include(if: $root#) { ...root }
  pullRequests(states: OPEN, first: $first#, after: $after#) {
    totalCount pageInfo { hasNextPage endCursor } nodes { ...pull ...ci @include(if: $ci#) }
  }
}"""
_FRAGMENTS = """
fragment root on Ref { target { ... on Commit { tree { entries { name oid type size } } } } }
fragment pull on PullRequest {
  number updatedAt title body headRefOid baseRefName isDraft labels(first: 100) { nodes { name } }
}
fragment ci on PullRequest { commits(last: 1) { nodes { commit {
  checkSuites(last: 100) { nodes { databaseId status conclusion updatedAt } }
} } } }"""


class ListedPull(NamedTuple):
    number: int
    state: str
    base_ref: str
    updated_at: float


@dataclass
class Survey:
    """One repository as the sweep sees it. REST gives the pull requests alone."""

    pulls: list[ListedPull] = field(default_factory=list)
    root: list[Entry] | None = None  # Of the default branch.
    ci: str = ""  # It changes when any check suite on a pull request's head does.


@dataclass(frozen=True)
class Question:
    repository: str
    pulls: int  # How many to make room for.
    root: bool
    ci: bool
    after: str | None = None

    @property
    def first(self) -> int:
        return min(max(self.pulls, 1), _LONGEST_PAGE)


def read(session: Session, questions: Iterable[Question]) -> dict[str, Survey]:
    waiting = deque(questions)
    surveys = {it.repository: Survey() for it in waiting}
    while asked := list(_next_query(waiting)):
        for question, answer in zip(asked, _ask(session, asked), strict=True):
            survey = surveys[question.repository]
            try:
                _add(survey, question, answer)
            except TypeError:  # The schema lets most fields be null.
                raise Transient(f"GraphQL left out part of {question.repository}") from None
            page = answer["pullRequests"]
            if page["pageInfo"]["hasNextPage"]:
                rest, after = page["totalCount"] - len(survey.pulls), page["pageInfo"]["endCursor"]
                waiting.append(replace(question, pulls=rest, after=after, root=False))
    return surveys


def _next_query(waiting: deque[Question]) -> Iterator[Question]:
    room = _PULLS_A_QUERY
    while waiting and (room := room - waiting[0].first) >= 0:
        yield waiting.popleft()


def _ask(session: Session, questions: Sequence[Question]) -> list[dict[str, Any]]:
    variables: dict[str, object] = {}
    for index, it in enumerate(questions):
        values = (*it.repository.split("/"), it.first, it.after, it.root, it.ci)
        variables |= {f"{name}{index}": it for name, it in zip(_VARIABLES, values, strict=True)}
    data = session.graphql(_query(len(questions)), **variables)
    return [data[f"r{index}"] for index in range(len(questions))]


@cache
def _query(repositories: int) -> str:
    indexes = list(map(str, range(repositories)))
    declared = (f"${name}{it}: {kind}" for it in indexes for name, kind in _VARIABLES.items())
    fields = "".join(_REPOSITORY.replace("#", it) for it in indexes)
    return f"query Sweep({', '.join(declared)}) {{{fields}\n}}{_FRAGMENTS}"


def _add(survey: Survey, question: Question, answer: dict[str, Any]) -> None:
    nodes = answer["pullRequests"]["nodes"]
    survey.pulls += (_pull(answer["nameWithOwner"].casefold(), node) for node in nodes)
    if question.ci:
        survey.ci = digest(survey.ci, json.dumps([node["commits"] for node in nodes]))
    if branch := answer.get("defaultBranchRef"):
        survey.root = [
            Entry(it["name"], it["oid"], it["type"] == "tree", it["size"])
            for it in branch["target"]["tree"]["entries"]
            if it["type"] != "commit"
        ]


def _pull(repository: str, node: dict[str, Any]) -> ListedPull:
    generation = generation_of(node["headRefOid"], node["title"], node["body"])
    labels = [label["name"] for label in node["labels"]["nodes"]]
    state = state_digest(repository, generation, node["baseRefName"], node["isDraft"], labels)
    updated_at = datetime.fromisoformat(node["updatedAt"]).timestamp()
    return ListedPull(node["number"], state, node["baseRefName"], updated_at)
