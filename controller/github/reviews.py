"""Reviews, their comments and threads, and the reactions that show a review's progress."""

from collections.abc import Iterator, Sequence

from controller.domain.errors import Forbidden, Gone
from controller.domain.pull_request import Comment, NewComment, PullRequest
from controller.github.comments import Comments, if_ours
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
        session.create(f"/pulls/{number}/reviews", Write.REVIEW, review)

    def our_bodies(self, number: int) -> Iterator[str]:
        listed = self._session.pages(f"/pulls/{number}/reviews")
        return filter(None, (if_ours(self._session, number, review) for review in listed))

    def comments(self, pull: PullRequest) -> list[Comment]:
        """The inline ones. They are read once in a reconcile."""
        if pull.number not in self._comments:
            self._comments[pull.number] = (
                Comments(self._session).inline(pull.number) if pull.has_review_comments else []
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
