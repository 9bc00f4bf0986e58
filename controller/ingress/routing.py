"""Decides what work an event asks for. Most ask for none."""

import re
from dataclasses import dataclass
from typing import Any

from cloudevents.core.v1.event import CloudEvent
from pydantic import ValidationError

from controller.domain.check import VALIDATE_CHECK
from controller.domain.documents import describe
from controller.domain.work import CommitKey, Intent, Key, MergeGroupKey, PullKey, Wish, Work
from controller.ingress import payloads
from controller.ingress.envelopes import TYPE_PREFIX, Malformed

_PULL_ACTIONS = {"opened", "reopened", "synchronize", "edited", "labeled", "unlabeled", "closed"}
_MERGE_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/(?:.*/pr-(\d{1,9})-\w+$)?")
_OUR_EXTERNAL_ID = re.compile(r"[1-9]\d{0,8}(,[1-9]\d{0,8})*")


@dataclass(frozen=True)
class Router:
    app_id: int | None

    def route(self, event: CloudEvent) -> list[Work]:
        payload = event.get_data()
        assert isinstance(payload, dict)
        try:
            return self._route(event.get_type().removeprefix(TYPE_PREFIX), event.get_id(), payload)
        except ValidationError as error:
            raise Malformed(describe(error)) from None

    def _route(self, name: str, delivery: str, payload: dict[str, Any]) -> list[Work]:
        match name, payload.get("action"):
            case "pull_request", str(action) if action in _PULL_ACTIONS:
                return _pull_request(payloads.PullRequestEvent.model_validate(payload), delivery)
            case "merge_group", "checks_requested":
                return _merge_group(payloads.MergeGroupEvent.model_validate(payload), delivery)
            case "check_run", "rerequested":
                return self._check_run(payloads.CheckRunEvent.model_validate(payload), delivery)
            case "check_suite", "rerequested":
                return self._check_suite(payloads.CheckSuiteEvent.model_validate(payload), delivery)
        return []

    def _check_run(self, event: payloads.CheckRunEvent, delivery: str) -> list[Work]:
        run, repository = event.check_run, event.repository.full_name
        if run.name != VALIDATE_CHECK or not self._is_ours(run.app):
            return []
        keys: list[Key] = [_commit(repository, run.head_sha, run.check_suite.head_branch)]
        # A fork's event lists no pull request, so each check carries the numbers itself.
        if isinstance(keys[0], CommitKey) and _OUR_EXTERNAL_ID.fullmatch(run.external_id or ""):
            keys = [PullKey(repository, int(number)) for number in str(run.external_id).split(",")]
        return [_work(event, delivery, key, Wish.RERUN) for key in keys]

    def _check_suite(self, event: payloads.CheckSuiteEvent, delivery: str) -> list[Work]:
        suite = event.check_suite
        key = _commit(event.repository.full_name, suite.head_sha, suite.head_branch)
        return [_work(event, delivery, key, Wish.RERUN)] if self._is_ours(suite.app) else []

    def _is_ours(self, app: payloads.Identified | None) -> bool:
        return app is not None and app.id == self.app_id


def _pull_request(event: payloads.PullRequestEvent, delivery: str) -> list[Work]:
    return [_work(event, delivery, PullKey(event.repository.full_name, event.pull_request.number))]


def _merge_group(event: payloads.MergeGroupEvent, delivery: str) -> list[Work]:
    group = event.merge_group
    number = _queued_number(group.head_ref) or 0
    return [
        _work(event, delivery, MergeGroupKey(event.repository.full_name, group.head_sha, number))
    ]


def _commit(repository: str, sha: str, branch: str | None) -> CommitKey | MergeGroupKey:
    number = _queued_number(branch or "")
    return CommitKey(repository, sha) if number is None else MergeGroupKey(repository, sha, number)


def _queued_number(branch: str) -> int | None:
    """The pull request that a merge queue's branch is named after; None for other branches."""
    found = _MERGE_QUEUE_BRANCH.match(branch)
    return int(found[1] or 0) if found else None


def _work(event: payloads.Event, delivery: str, key: Key, wish: Wish | None = None) -> Work:
    intents = (Intent(delivery=delivery, wish=wish),) if wish else ()
    return Work(key, event.installation.id if event.installation else 0, delivery, intents)
