"""Lists installations, their repositories, and those repositories' open pull requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import structlog

from controller.domain.errors import Gone, Permanent, RateLimited, Transient
from controller.domain.last_seen import pull_digest
from controller.domain.policy_layers import PolicyLayers
from controller.github import app, pulls, surveys
from controller.github.client import GitHub
from controller.github.credentials import AppCredentials
from controller.github.octo_sts import installation_of
from controller.github.pages import PageCache
from controller.github.session import Session
from controller.github.surveys import ListedPull, Question, Survey

log = structlog.get_logger()


@dataclass(frozen=True)
class ListedRepository:
    id: int
    name: str
    default_branch: str
    pushed_at: str
    archived: bool


class Scope(NamedTuple):
    """What one sweep covers: an installation or, under Octo STS, an owner."""

    name: str
    installation: int
    covered_since: float | None  # None if GitHub cannot say.
    account: str
    is_suspended: bool = False


class Listings:
    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._pages = PageCache(300_000)

    def scopes(self, layers: PolicyLayers) -> list[Scope]:
        credentials = self._github.credentials
        if isinstance(credentials, AppCredentials):
            installed = app.installations(credentials)
            return [
                Scope(str(it.id), it.id, it.created_at, it.account, it.suspended)
                for it in installed
            ]
        # Octo STS cannot list installations, so the policies say what to cover.
        owners = {pattern.partition("/")[0] for pattern in layers.patterns}
        return [Scope(it, installation_of(it), None, it) for it in owners if "*" not in it]

    def repositories(
        self, scope: str, installation: int, layers: PolicyLayers
    ) -> list[ListedRepository]:
        github = self._github
        if session := self._whole(installation):
            return self._reached(session)
        named = [pattern for pattern in layers.patterns if pattern.startswith(f"{scope}/")]
        if any("*" in pattern for pattern in named):
            return [it for it in self._reached(github.session(scope)) if layers.best_match(it.name)]
        return list(filter(None, map(self._named, named)))

    def is_uninstalled(self, repository: str) -> bool:
        """Only if GitHub says so of this repository. Under Octo STS, no one can ask."""
        credentials = self._github.credentials
        if isinstance(credentials, AppCredentials):
            try:
                # It follows a rename or a transfer, and answers for a suspended installation too.
                credentials.as_app("GET", f"/repos/{repository}/installation")
            except Gone:
                return True
        return False

    def surveys(self, installation: int, questions: Sequence[Question]) -> dict[str, Survey]:
        """By repository. It is empty if GraphQL fails, or under Octo STS: then REST must do."""
        try:
            session = self._whole(installation)
            return surveys.read(session, questions) if session else {}
        except (Transient, Permanent, RateLimited) as error:
            log.warning("sweeping by REST, since GraphQL failed", error=str(error))
            return {}

    def survey_by_rest(self, repository: str, installation: int) -> Survey:
        """Oldest first, so that a new one changes the last page alone."""
        session, path = self._github.session(repository, installation), f"/repos/{repository}/pulls"
        return Survey(list(self._pages.read(session, path, _pull, state="open", direction="asc")))

    def _whole(self, installation: int) -> Session | None:
        """Only an App has one token for all of an installation's repositories."""
        github = self._github
        if not isinstance(github.credentials, AppCredentials):
            return None
        token = github.credentials.installation_token(installation)
        return Session(github.transport, github.credentials, github.signer, "", token)

    def _reached(self, session: Session) -> list[ListedRepository]:
        path = "/installation/repositories"
        return list(self._pages.read(session, path, _repository, "repositories"))

    def _named(self, name: str) -> ListedRepository | None:
        try:
            return _repository(self._github.session(name).get(""))
        except Permanent as error:
            log.warning("repository not swept", repository=name, error=str(error))
            return None


def _pull(data: dict[str, Any]) -> ListedPull:
    pull = pulls.parse(data)
    return ListedPull(pull.number, pull_digest(pull), pull.base_ref, pull.updated_at)


def _repository(data: dict[str, Any]) -> ListedRepository:
    return ListedRepository(
        id=data["id"],
        name=data["full_name"].casefold(),
        default_branch=data["default_branch"],
        pushed_at=data["pushed_at"] or "",
        archived=data["archived"] or data.get("disabled", False),
    )
