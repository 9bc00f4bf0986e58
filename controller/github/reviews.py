"""Reviews, their comments and threads, and the reactions that show a review's progress."""

from collections.abc import Iterator, Sequence
from typing import Any

from controller.domain.errors import Forbidden, Gone, Unprocessable
from controller.domain.pull_request import Comment, NewComment, PullRequest
from controller.github.pulls import login_of
from controller.github.session import Session, Write

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved comments(first: 1) { nodes { body viewerDidAuthor } } }
} } } }"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"


class Reviews:
    """One repository's reviews."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._comments: dict[int, list[Comment]] = {}

    def post(self, number: int, commit: str, body: str, inline: Sequence[NewComment]) -> None:
        session, place = self._session, f"#{number}"
        comments = [
            {
                "path": it.path,
                "line": it.line,
                "side": it.side,
                "body": session.signed(it.body, place),
            }
            | (
                {"start_line": it.start_line, "start_side": it.side}
                if it.start_line < it.line
                else {}
            )
            for it in inline
        ]
        signed = session.signed(body, place)
        review = {"commit_id": commit, "event": "COMMENT", "body": signed, "comments": comments}
        try:
            session.send("POST", f"/pulls/{number}/reviews", Write.COMMENT, body=review)
        except Unprocessable as error:
            # A limit on new content, which GitHub words as a refusal.
            if "submitted too quickly" in str(error):
                raise session.transport.rate_limited({}, session.token.installation) from None
            raise

    def our_bodies(self, number: int) -> Iterator[str]:
        listed = self._session.pages(f"/pulls/{number}/reviews")
        return filter(None, (_if_ours(self._session, number, review) for review in listed))

    def comments(self, pull: PullRequest) -> list[Comment]:
        """The inline ones. They are read once in a reconcile."""
        if pull.number not in self._comments:
            self._comments[pull.number] = (
                _comments(self._session, pull.number) if pull.review_comment_count else []
            )
        return self._comments[pull.number]

    def our_open_threads(self, number: int) -> Iterator[tuple[str, str]]:
        """The id and first comment of each unresolved thread that we began."""
        (owner, name), after = self._session.repository.split("/"), None
        while True:
            data = self._session.graphql(
                _THREADS, owner=owner, name=name, number=number, after=after
            )
            threads = data["repository"]["pullRequest"]["reviewThreads"]
            for thread in threads["nodes"]:
                for first in thread["comments"]["nodes"]:
                    body = self._session.verified(first["body"], f"#{number}")
                    if body and first["viewerDidAuthor"] and not thread["isResolved"]:
                        yield thread["id"], body
            if not threads["pageInfo"]["hasNextPage"]:
                return
            after = threads["pageInfo"]["endCursor"]

    def resolve(self, thread: str) -> None:
        """Needs Contents: write."""
        with self._session.writing(Write.ACKNOWLEDGEMENT, "POST", "/graphql", {"query": _RESOLVE}):
            self._session.graphql(_RESOLVE, id=thread)

    def react(self, number: int, content: str) -> int:
        """The reaction's id, whether it is new or was there."""
        reaction = self._session.send(
            "POST", f"/issues/{number}/reactions", Write.ACKNOWLEDGEMENT, body={"content": content}
        )
        return int(reaction.data["id"])

    def unreact(self, number: int, reaction: int) -> None:
        self._session.send(
            "DELETE", f"/issues/{number}/reactions/{reaction}", Write.ACKNOWLEDGEMENT
        )

    def issue_text(self, number: int) -> str | None:
        try:
            issue = self._session.get(f"/issues/{number}")
        except (Gone, Forbidden):
            return None
        # GitHub redirects to a transferred issue, which this repository's readers may not see.
        if (
            not issue["repository_url"]
            .casefold()
            .endswith(f"/repos/{self._session.repository.casefold()}")
        ):
            return None
        return f"#{number} {issue['title']}\n{issue['body'] or ''}"


def _comments(session: Session, number: int) -> list[Comment]:
    return [
        Comment(
            it["id"], login_of(it["user"]), bool(ours), it["path"], ours or it["body"], _thumbs(it)
        )
        for it in session.pages(f"/pulls/{number}/comments")
        for ours in [_if_ours(session, number, it)]
    ]


def _thumbs(comment: dict[str, Any]) -> tuple[int, int]:
    reactions = comment.get("reactions", {})
    return reactions.get("+1", 0), reactions.get("-1", 0)


def _if_ours(session: Session, number: int, item: dict[str, Any]) -> str | None:
    if not session.credentials.writes_as(login_of(item["user"])):
        return None
    return session.verified(item["body"] or "", f"#{number}")
