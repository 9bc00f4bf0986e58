"""Requests about one repository, made with its installation's token and noted in the trail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from controller.domain.audit import Entry, Kind
from controller.domain.errors import (
    Forbidden,
    Gone,
    Permanent,
    RateLimited,
    Transient,
    Unauthorized,
    Unprocessable,
)
from controller.domain.text import counted
from controller.github.credentials import AccessToken, Credentials, Signer
from controller.github.transport import Response, Transport, paged

_PAST = {
    "edit": "Edited",
    "make": "Made",
    "move": "Moved",
    "open": "Opened",
    "post": "Posted",
    "react": "Reacted",
    "reply": "Replied",
    "resolve": "Resolved",
    "send": "Sent",
    "set": "Set",
    "take": "Took",
}


class Write(Enum):
    """Kinds of write, for a guard to tell apart."""

    CHECK = auto()
    ACKNOWLEDGEMENT = auto()  # A reaction, or resolving a thread.
    REPLY = auto()
    REVIEW = auto()
    EDIT = auto()  # Any change to the pull request itself.


@dataclass
class Session:
    transport: Transport
    credentials: Credentials
    signer: Signer
    repository: str
    token: AccessToken
    guard: Callable[[Write], None] = lambda _: None
    on_write: Callable[[Entry], None] = lambda _: None

    def signed(self, text: str, place: str) -> str:
        return self.signer.sign(text, place)

    def verified(self, text: str, place: str) -> str | None:
        return self.signer.verify(text, place)

    def create(self, path: str, kind: Write, body: object) -> None:
        """Post a review or a comment."""
        try:
            self.send("POST", path, kind, body=body)
        except Unprocessable as error:
            # A limit on new content, which GitHub words as a refusal.
            if "submitted too quickly" in str(error):
                request = f"POST /repos/{self.repository}{path}"
                raise self.transport.rate_limited({}, self.token.installation, request) from None
            raise

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, query=query).data

    def pages(self, path: str, within: str = "", **query: Any) -> Iterator[Any]:
        return paged(self.send_to, f"/repos/{self.repository}{path}", within, **query)

    def graphql(self, query: str, **variables: object) -> Any:
        transport, body = self.transport, {"query": query, "variables": variables}
        response = self.send_to("POST", transport.graphql_url, body=body)
        reply = response.data if isinstance(response.data, dict) else {}
        for error in reply.get("errors") or ():  # These come with a 200.
            if error.get("type") in ("RATE_LIMITED", "RATE_LIMIT"):
                raise transport.rate_limited(
                    response.headers, self.token.installation, "POST /graphql"
                )
            kind = {"FORBIDDEN": Forbidden, "NOT_FOUND": Gone}.get(error.get("type"), Transient)
            raise kind(f"GitHub's GraphQL API answered: {error.get('message')}")
        if not reply.get("data"):
            raise Transient("GitHub's GraphQL API answered with no data")
        return reply["data"]

    def send(self, method: str, path: str, kind: Write = Write.EDIT, **options: Any) -> Response:
        """`path` is relative to the repository. A write counts as an edit unless it says not."""
        body = options.get("body")
        with nullcontext() if method == "GET" else self.writing(kind, method, path, body):
            return self.send_to(method, f"/repos/{self.repository}{path}", **options)

    @contextmanager
    def writing(self, kind: Write, method: str, path: str, body: object) -> Iterator[None]:
        self.guard(kind)
        try:
            yield
        except Exception as error:
            self.on_write(entry_for(method, path, body, error))
            raise
        self.on_write(entry_for(method, path, body, None))

    def send_to(self, method: str, url: str, **options: Any) -> Response:
        def attempt() -> Response:
            response = self.transport.send(
                method, url, self.token.value, installation=self.token.installation, **options
            )
            self.transport.quotas.note(self.token.installation, response.headers)
            return response

        try:
            return attempt()
        except Unauthorized:
            # GitHub did nothing with a request that it could not authenticate: resending is safe.
            self.credentials.forget(self.repository, self.token)
            self.token = self.credentials.token(self.repository, self.token.installation)
            return attempt()


def entry_for(method: str, path: str, body: Any, error: Exception | None) -> Entry:
    """Only a write that GitHub confirmed is told in the past tense."""
    verb, what = _words(method, path, body or {})
    if error is None:
        text = f"{_PAST[verb]} {what}"
    else:
        is_refused = isinstance(error, Permanent | RateLimited | Unauthorized)
        answer = "refused" if is_refused else "did not confirm"
        text = f"GitHub {answer} a request to {verb} {what.rstrip('.')}. {error}"
    return Entry(Kind.WRITE, text, {"request": f"{method} {path}", "confirmed": error is None})


def _words(method: str, path: str, body: dict[str, Any]) -> tuple[str, str]:
    """A verb, and the rest of its sentence."""
    if "output" in body:
        state = body.get("conclusion", "running")
        return "set", f"{body['name']} to {state}: {body['output']['title']}"
    if path.endswith("/reviews"):
        return "post", f"a review with {counted(len(body['comments']), 'inline comment')}."
    if path.endswith("/comments"):
        return ("reply", "in a thread.") if "in_reply_to" in body else ("post", "a comment.")
    if "/reactions" in path:
        return ("react", f"with {body['content']}.") if body else ("take", "a reaction back.")
    if path.startswith("/pulls/"):
        title = f", making the title “{body['title']}”" if "title" in body else ""
        return "edit", f"the {' and '.join(body)}{title}."
    if path == "/pulls":
        return "open", f"a pull request from {body['head']}."
    if path == "/git/refs":
        return "make", f"the branch {body['ref'].removeprefix('refs/heads/')}."
    if path.startswith("/git/refs/"):
        return "move", f"the branch to {body['sha'][:7]}."
    if path.startswith("/git/"):
        return "make", f"a {path.removeprefix('/git/').removesuffix('s')}."
    return ("resolve", "a thread.") if "query" in body else ("send", f"{method} {path}.")
