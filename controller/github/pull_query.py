"""Reads a pull request, our checks on its head and its repository's settings in one GraphQL query.

It costs one point of GraphQL's own quota. REST takes up to four requests for the same.
"""

import threading
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, NamedTuple

import structlog
from cachetools import TLRUCache

from controller.domain.check import CheckRun
from controller.domain.errors import Gone, Permanent, RateLimited, Transient
from controller.domain.pull_request import Author, MergeSettings, PullRequest
from controller.github.cached import SETTINGS_FIELDS, parse_settings
from controller.github.checks import newest_signed
from controller.github.session import Session

log = structlog.get_logger()

_OUTAGE_SECONDS = 60
_REST_LOGINS = {"copilot-swe-agent": "Copilot"}  # Any other bot only lacks its "[bot]".
# Filtered by our App's id, since asking whose a suite is fails on another's private App.
_QUERY = """
query($owner: String!, $name: String!, $number: Int!, $app: Int!) {
repository(owner: $owner, name: $name) {
  databaseId nameWithOwner url isPrivate isArchived SETTINGS
  pullRequest(number: $number) {
    number title body url state isDraft locked createdAt updatedAt isCrossRepository
    author { __typename login }
    labels(first: 100) { totalCount nodes { name } }
    headRefOid headRefName headRepositoryOwner { login }
    baseRefOid baseRefName baseRef { target { ... on Commit { tree { oid } } } }
    reviewThreads(first: 1) { totalCount }
    commits(last: 1) { totalCount nodes { commit {
      oid
      checkSuites(first: 2, filterBy: {appId: $app}) { totalCount nodes {
        checkRuns(first: 20, filterBy: {appId: $app, checkType: ALL}) { totalCount nodes {
          databaseId name conclusion title summary text externalId
          annotations(first: 1) { totalCount }
} } } } } } } } } }""".replace("SETTINGS", SETTINGS_FIELDS)


class Answer(NamedTuple):
    pull: PullRequest
    runs: dict[str, CheckRun | None]
    settings: MergeSettings


class PullQuery:
    """It remembers a failure for a while, so that each event does not pay for both APIs."""

    def __init__(self, app_id: int | None, clock: Callable[[], float]) -> None:
        self._app_id = app_id  # None for a token, which may write as any App.
        self._lock = threading.Lock()
        # The seconds to stay away: from an installation (its id), or a repository (its name).
        self._avoided: TLRUCache[int | str, float] = TLRUCache(
            20_000, lambda _key, seconds, now: now + seconds, clock
        )

    def is_down(self, installation: int) -> bool:
        return self._avoids(installation)

    def ask(self, session: Session, number: int, checks: Iterable[str]) -> Answer | None:
        """None if REST must be asked. GraphQL's failures and limits stop no work."""
        installation = session.token.installation
        if self._app_id is None or self._avoids(installation) or self._avoids(session.repository):
            return None
        owner, name = session.repository.split("/")
        try:
            data = session.graphql(_QUERY, owner=owner, name=name, number=number, app=self._app_id)
        except Gone:  # It may only be too new. That says nothing of other pull requests.
            pass
        except Permanent as refusal:
            self._avoid(session.repository, _OUTAGE_SECONDS, refusal)
        except RateLimited as limit:
            self._avoid(installation, limit.seconds, limit)
        except Transient as failure:
            self._avoid(installation, _OUTAGE_SECONDS, failure)
        else:
            return _answer(session, data["repository"], checks)
        return None

    def _avoids(self, scope: int | str) -> bool:
        with self._lock:
            return scope in self._avoided

    def _avoid(self, scope: int | str, seconds: float, error: Exception) -> None:
        log.warning("reading pull requests through REST", seconds=round(seconds), error=str(error))
        with self._lock:
            self._avoided[scope] = seconds


def _answer(session: Session, repository: Any, checks: Iterable[str]) -> Answer | None:
    """The schema lets most fields be null. A gap must never be read as "there is none"."""
    try:
        pull = _pull(repository, repository["pullRequest"])
        listed = _runs(repository["pullRequest"])
    except (_Incomplete, TypeError):
        return None
    runs = {
        name: newest_signed(session, (it for it in listed if it["name"] == name)) for name in checks
    }
    return Answer(pull, runs, parse_settings(repository))


class _Incomplete(Exception):
    pass


def _all(connection: dict[str, Any]) -> list[Any]:
    if len(connection["nodes"]) < connection["totalCount"]:
        raise _Incomplete
    return list(connection["nodes"])


def _pull(repository: dict[str, Any], data: dict[str, Any]) -> PullRequest:
    """Exactly what `pulls.parse` makes of REST's reply, since the two are compared."""
    head_owner, base = data["headRepositoryOwner"], data["baseRef"]
    if head_owner is None:  # The fork was deleted, and only REST remembers whose it was.
        raise _Incomplete
    return PullRequest(
        repository=repository["nameWithOwner"].casefold(),
        repository_id=int(repository["databaseId"]),
        number=data["number"],
        title=data["title"],
        body=data["body"],
        author=_author(data["author"]),
        labels=frozenset(label["name"] for label in _all(data["labels"])),
        is_open=data["state"] == "OPEN" and not repository["isArchived"],
        head_sha=data["headRefOid"],
        head_ref=data["headRefName"],
        head_label=f"{head_owner['login']}:{data['headRefName']}",
        base_ref=data["baseRefName"],
        base_sha=data["baseRefOid"],
        base_tree=base["target"]["tree"]["oid"] if base else "",
        is_draft=data["isDraft"],
        is_fork=data["isCrossRepository"],
        is_private=repository["isPrivate"],
        url=data["url"],
        clone_url=f"{repository['url']}.git",
        commit_count=data["commits"]["totalCount"],
        has_review_comments=data["reviewThreads"]["totalCount"] > 0,
        is_locked=data["locked"],
        is_merged=data["state"] == "MERGED",
        created_at=datetime.fromisoformat(data["createdAt"]).timestamp(),
        updated_at=datetime.fromisoformat(data["updatedAt"]).timestamp(),
    )


def _author(actor: dict[str, str] | None) -> Author:
    if actor is None:  # The account has been deleted.
        return Author()
    if actor["__typename"] != "Bot":
        return Author(actor["login"])
    return Author(_REST_LOGINS.get(actor["login"], f"{actor['login']}[bot]"), is_bot=True)


def _runs(data: dict[str, Any]) -> list[dict[str, Any]]:
    """Our App's on the head, with REST's names for their fields."""
    last = [it["commit"] for it in data["commits"]["nodes"]]
    if [it["oid"] for it in last] != [data["headRefOid"]]:  # GitHub lists at most 250, or none.
        raise _Incomplete
    return [
        {
            "id": int(run["databaseId"]),
            "name": run["name"],
            "head_sha": data["headRefOid"],
            "conclusion": run["conclusion"] and run["conclusion"].lower(),
            "external_id": run["externalId"],
            "output": {
                "title": run["title"],
                "summary": run["summary"],
                "text": run["text"],
                "annotations_count": run["annotations"]["totalCount"],
            },
        }
        for suite in _all(last[0]["checkSuites"])
        for run in _all(suite["checkRuns"])
    ]
