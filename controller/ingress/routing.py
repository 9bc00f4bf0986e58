"""Decides what work an event asks for. Most ask for none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from cloudevents.core.v1.event import CloudEvent
from pydantic import ValidationError

from controller.domain.check import is_our_name
from controller.domain.ci import ACTIONS_APP
from controller.domain.documents import describe
from controller.domain.pull_request import Version
from controller.domain.work import (
    CommitKey,
    Intent,
    IntentKind,
    Key,
    MergeGroupKey,
    PullKey,
    SweepKey,
    Work,
)
from controller.ingress import payloads
from controller.ingress.envelopes import TYPE_PREFIX, Malformed
from controller.reconcile import commands
from controller.reconcile.step import Step

_PULL_ACTIONS = {
    *("opened", "reopened", "synchronize", "edited", "unlabeled", "closed"),
    *("ready_for_review", "converted_to_draft"),
}
_CHANGES_COVERAGE = {
    *product(
        ["installation"], ["created", "deleted", "suspend", "unsuspend", "new_permissions_accepted"]
    ),
    *product(["installation_repositories"], ["added", "removed"]),
    *product(["repository"], ["renamed", "transferred", "archived", "unarchived", "deleted"]),
}
_FAILURES = ("failure", "timed_out")
_MERGE_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/(?:.*/pr-(\d{1,9})-\w+$)?")
_OUR_EXTERNAL_ID = re.compile(r"[1-9]\d{0,8}(,[1-9]\d{0,8})*")


@dataclass(frozen=True)
class _Asked:
    keys: Sequence[Key]
    intent: Intent | None = None


@dataclass(frozen=True)
class Router:
    app_id: int | None
    steps: Sequence[Step[Any]]

    def route(self, event: CloudEvent) -> list[Work]:
        name, payload = event.get_type().removeprefix(TYPE_PREFIX), event.get_data()
        assert isinstance(payload, dict)
        if (name, str(payload.get("action"))) in _CHANGES_COVERAGE:
            return [Work(SweepKey(), delivery=event.get_id())]
        try:
            asked = self._read(name, payload)
            if asked is None:
                return []
            origin = payloads.Event.model_validate(payload)
        except ValidationError as error:
            raise Malformed(describe(error)) from None
        delivery, login = event.get_id(), origin.sender.login
        installation = origin.installation.id if origin.installation else 0
        intents = (asked.intent.changed(delivery=delivery, by=login),) if asked.intent else ()
        sender = f" from {login}" if login else ""
        action = "" if name == "status" else f".{payload['action']}"
        causes = (f"{delivery}\t{name}{action}{sender}",)
        shown = _version(payload) if name == "pull_request" else None
        return [
            Work(key, installation, delivery, intents, causes=causes, expected=shown)
            for key in asked.keys
        ]

    def _read(self, name: str, payload: dict[str, Any]) -> _Asked | None:
        match name, payload.get("action"):
            case "pull_request", "labeled":
                return _labeled(payloads.LabeledEvent.model_validate(payload))
            case "pull_request", str(action) if action in _PULL_ACTIONS:
                event = payloads.PullRequestEvent.model_validate(payload)
                return _Asked([PullKey(event.repository.full_name, event.pull_request.number)])
            case "issue_comment", "created":
                said = payloads.IssueCommentEvent.model_validate(payload)
                is_pull = said.issue.pull_request is not None
                return self._comment(said, said.issue.number, said.comment) if is_pull else None
            case "pull_request_review_comment", "created":
                reply = payloads.ReviewCommentEvent.model_validate(payload)
                thread = reply.comment.in_reply_to_id or reply.comment.id
                return self._comment(reply, reply.pull_request.number, reply.comment, thread)
            case "pull_request_review", "submitted":
                review = payloads.ReviewEvent.model_validate(payload)
                return self._comment(review, review.pull_request.number, review.review)
            case "merge_group", "checks_requested":
                return _merge_group(payloads.MergeGroupEvent.model_validate(payload))
            case "check_run", "rerequested" | "requested_action":
                return self._check_run(payloads.CheckRunEvent.model_validate(payload))
            case "check_suite", "rerequested":
                return self._check_suite(payloads.CheckSuiteEvent.model_validate(payload))
        followers = [step.name for step in self.steps if step.follows_ci]
        if followers and (sha := self._commit_with_ci_news(name, payload)):
            repository = payloads.Event.model_validate(payload).repository.full_name
            return _Asked([CommitKey(repository, sha, step) for step in followers])
        return None

    def _commit_with_ci_news(self, name: str, payload: dict[str, Any]) -> str | None:
        """Only the commit is read, since a fork's events name no pull request."""
        match name, payload.get("action"):
            # A re-run is never `requested`: the first that is heard of it is `in_progress`.
            case "workflow_run", "requested" | "in_progress" | "completed":
                run = payloads.WorkflowRunEvent.model_validate(payload).workflow_run
                return None if is_our_name(run.name or "") else run.head_sha
            case "check_run", "created" | "completed":
                check = payloads.CheckRunEvent.model_validate(payload).check_run
                # A matrix sends two of these a job. Its run's own events cover all but failures.
                is_routine = _is_actions(check.app) and check.conclusion not in _FAILURES
                is_ours = self._is_ours(check.app) or is_our_name(check.name)
                return None if is_routine or is_ours else check.head_sha
            case "check_suite", "completed":
                suite = payloads.CheckSuiteEvent.model_validate(payload).check_suite
                # With no App id, as under Octo STS, any suite but Actions' could be our own.
                is_theirs = self.app_id is not None and not self._is_ours(suite.app)
                return suite.head_sha if is_theirs or _is_actions(suite.app) else None
            case "status", _:
                status = payloads.StatusEvent.model_validate(payload)
                return None if is_our_name(status.context) else status.sha
        return None

    def _comment(
        self, event: payloads.Event, number: int, comment: payloads.Comment, thread: int = 0
    ) -> _Asked | None:
        takers = {it.name: step for step in self.steps for it in step.commands}
        known = [command for step in self.steps for command in step.commands]
        said = commands.parse(comment.body or "", known) if event.sender.type != "Bot" else None
        if said is None:
            return None
        taker = takers.get(said.kind) or next((it for it in self.steps if it.replies), None)
        if taker is None:
            return None
        intent = said.changed(
            comment=comment.id,
            reply_to=thread,
            in_review=isinstance(comment, payloads.Review),
            written_at=comment.created_at.timestamp() if comment.created_at else 0,
        )
        key = PullKey(event.repository.full_name, number)
        return _Asked([key.at(taker.name) if taker.replies else key], intent)

    def _check_run(self, event: payloads.CheckRunEvent) -> _Asked | None:
        run, repository = event.check_run, event.repository.full_name
        button = event.requested_action and event.requested_action.identifier
        step = next((it for it in self.steps if it.check and it.check.name == run.name), None)
        buttons = [it.name for it in step.commands if it.has_button] if step else []
        if step is None or not self._is_ours(run.app) or button not in (None, *buttons):
            return None
        keys: list[Key] = [_commit(repository, run.head_sha, run.check_suite.head_branch)]
        # A fork's event lists no pull request, so each check carries the numbers itself.
        if isinstance(keys[0], CommitKey) and _OUR_EXTERNAL_ID.fullmatch(run.external_id or ""):
            keys = [PullKey(repository, int(number)) for number in str(run.external_id).split(",")]
        return _Asked(
            keys, Intent(kind=button or IntentKind.RERUN, head=run.head_sha, subject=run.name)
        )

    def _check_suite(self, event: payloads.CheckSuiteEvent) -> _Asked | None:
        suite = event.check_suite
        key = _commit(event.repository.full_name, suite.head_sha, suite.head_branch)
        rerun = Intent(kind=IntentKind.RERUN, head=suite.head_sha)
        return _Asked([key], rerun) if self._is_ours(suite.app) else None

    def _is_ours(self, app: payloads.Identified | None) -> bool:
        return app is not None and app.id == self.app_id


def revoked_by(event: CloudEvent) -> int | None:
    """The account that has taken back its authorisation of the App, if the event says that."""
    if event.get_type().removeprefix(TYPE_PREFIX) != "github_app_authorization":
        return None
    try:
        revocation = payloads.AuthorizationEvent.model_validate(event.get_data())
    except ValidationError as error:
        raise Malformed(describe(error)) from None
    return revocation.sender.id if revocation.action == "revoked" else None


def _is_actions(app: payloads.App | None) -> bool:
    return app is not None and app.slug == ACTIONS_APP


def _version(payload: dict[str, Any]) -> Version | None:
    try:
        pull = payloads.PullRequestState.model_validate(payload["pull_request"])
    except ValidationError:  # A relay may send no more than the number.
        return None
    labels = (label.name for label in pull.labels)
    return Version.of(
        pull.updated_at.timestamp(), pull.head.sha, pull.title, pull.body or "", labels, pull.draft
    )


def _labeled(event: payloads.LabeledEvent) -> _Asked:
    pull = event.pull_request
    intent = Intent(kind=IntentKind.LABEL, head=pull.head.sha, subject=event.label.name)
    return _Asked([PullKey(event.repository.full_name, pull.number)], intent)


def _merge_group(event: payloads.MergeGroupEvent) -> _Asked:
    group = event.merge_group
    number = _queued_number(group.head_ref) or 0
    return _Asked([MergeGroupKey(event.repository.full_name, group.head_sha, number)])


def _commit(repository: str, sha: str, branch: str | None) -> CommitKey | MergeGroupKey:
    number = _queued_number(branch or "")
    return CommitKey(repository, sha) if number is None else MergeGroupKey(repository, sha, number)


def _queued_number(branch: str) -> int | None:
    """The pull request that a merge queue's branch is named after; None for other branches."""
    found = _MERGE_QUEUE_BRANCH.match(branch)
    return int(found[1] or 0) if found else None
