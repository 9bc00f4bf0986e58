"""All of GitHub that the rest of pullwarden sees. Requests, tokens and JSON stop here."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial

from controller.domain.audit import Entry
from controller.domain.errors import Gone
from controller.domain.policy_layers import RepositoryFile
from controller.domain.pull_read import PullRead
from controller.domain.pull_request import Commit, PullRequest
from controller.domain.repository_files import BaseBranch
from controller.github.actions import Actions
from controller.github.app import web_url
from controller.github.branches import Branches
from controller.github.cached import BaseBranches, Merging, Reading
from controller.github.checks import Checks
from controller.github.comments import Comments
from controller.github.credentials import AppCredentials, Credentials, Signer
from controller.github.pages import PageCache
from controller.github.pull_query import PullQuery
from controller.github.pulls import Pulls
from controller.github.reviews import Reviews
from controller.github.session import Session, Write
from controller.github.transport import Transport

__all__ = ["WRITE_ROLES", "GitHub", "RepositoryClient", "Write"]

WRITE_ROLES = ("write", "maintain", "admin")  # Each includes those before it.
TokenLender = Callable[[], AbstractContextManager[str]]


class GitHub:
    """One for the process. It holds the credentials, and the caches that repositories share."""

    def __init__(
        self,
        transport: Transport,
        credentials: Credentials,
        signer: Signer,
        clock: Callable[[], float] = time.time,
        read_only_token: Callable[[], str] | None = None,
    ) -> None:
        self.transport = transport
        self.credentials = credentials
        self.signer = signer
        self.read_only_token = read_only_token
        self.web_url = web_url(transport.api_url)
        self.quotas = transport.quotas
        self.base_branches = BaseBranches(clock)
        self.merging = Merging(clock)
        app_id = credentials.app_id if isinstance(credentials, AppCredentials) else None
        self.pull_query = PullQuery(app_id, clock)
        self.ci_pages = PageCache(20_000)
        self.clock = clock

    def repository(self, name: str, installation: int = 0) -> "RepositoryClient":
        return RepositoryClient(self, self.session(name, installation))

    def policy_file(self, name: str, repository_id: int) -> RepositoryFile | None:
        """On the default branch. It is cached, so reloading a page does not spend the quota."""
        return self.base_branches.read_default(self.session(name), repository_id).policy_file

    def session(self, name: str, installation: int = 0) -> Session:
        token = self.credentials.token(name, installation)
        return Session(self.transport, self.credentials, self.signer, name, token)


class RepositoryClient:
    """One repository, for the length of one reconcile."""

    def __init__(self, github: GitHub, session: Session) -> None:
        self._github = github
        self._session = session
        self.name = session.repository
        self.pulls = Pulls(session)
        self.branches = Branches(session)
        self.checks = Checks(session)
        self.actions = Actions(session, github.ci_pages, github.clock)
        self.reviews = Reviews(session)
        self.comments = Comments(session)
        self._roles: dict[str, str] = {}

    @property
    def installation(self) -> int:
        return self._session.token.installation

    @property
    def git_token(self) -> str:
        return self._session.token.value

    @property
    def graphql_url(self) -> str:
        return self._github.transport.graphql_url

    def watch_writes(self, guard: Callable[[Write], None], audit: Callable[[Entry], None]) -> None:
        """`guard` is called before each write, and refuses it by raising."""
        self._session.guard, self._session.on_write = guard, audit

    def read_pull(self, number: int, checks: Iterable[str] = ()) -> PullRead:
        """Through GraphQL, which brings our runs of those checks too, or else through REST."""
        github, now = self._github, self._github.clock()
        if answer := github.pull_query.ask(self._session, number, checks):
            github.merging.note(self.name, answer.settings)
            return PullRead(answer.pull, now, answer.runs)
        return PullRead(self.pulls.read(number), now)

    def may_write(self, login: str) -> bool:
        return self.role(login) in WRITE_ROLES

    def role(self, login: str) -> str:
        """GitHub is asked once in a reconcile."""
        if login not in self._roles:
            self._roles[login] = self._read_role(login)
        return self._roles[login]

    def _read_role(self, login: str) -> str:
        """An event's `author_association` is not reliable enough to authorise with."""
        try:
            granted = self._session.get(f"/collaborators/{login}/permission")
        except Gone:
            return "none"
        # `permission` calls a maintainer a writer, and gives a custom role's base.
        return "maintain" if granted.get("role_name") == "maintain" else str(granted["permission"])

    def base_branch(self, pull: PullRequest) -> BaseBranch:
        return self._github.base_branches.read(self._session, pull)

    def default_branch(self) -> str:
        return str(self._session.get("")["default_branch"])

    def branch_afresh(self, name: str) -> BaseBranch:
        return self._github.base_branches.read_afresh(self._session, name)

    def merge_settings(self) -> Reading:
        is_down = self._github.pull_query.is_down(self.installation)
        return self._github.merging.settings(self._session, is_down)

    def commits_to_merge(self, pull: PullRequest) -> list[Commit]:
        return self._github.merging.commits(self._session, pull)

    def forget_cached(self, repository_id: int) -> None:
        self._github.base_branches.forget(repository_id)
        self._github.merging.forget(self.name)

    def token_lender(self, repository_id: int, readable: Sequence[str]) -> TokenLender | None:
        """Lends a read-only token for a `with` block: never our own, which can write."""
        credentials, given = self._github.credentials, self._github.read_only_token
        if isinstance(credentials, AppCredentials):  # Only an App can narrow one.
            return partial(self._minted, credentials, repository_id, readable)
        return (lambda: nullcontext(given())) if given else None

    @contextmanager
    def _minted(
        self, credentials: AppCredentials, repository_id: int, readable: Sequence[str]
    ) -> Iterator[str]:
        token = credentials.mint_read_only(self.installation, repository_id, readable)
        try:
            yield token
        finally:
            credentials.revoke(token)
