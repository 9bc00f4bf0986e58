"""A pull request's comments, in its conversation and in its threads, and our replies to them."""

from datetime import UTC, datetime
from typing import Any

from controller.domain.errors import Gone
from controller.domain.pull_request import Comment
from controller.github.pulls import login_of
from controller.github.session import Session, Write


class Comments:
    """One repository's comments. Lists are oldest first, and are read afresh each time."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def conversation(self, number: int, since: float = 0) -> list[Comment]:
        """`since` leaves out those that were last written or edited before it."""
        listed = self._session.pages(f"/issues/{number}/comments", **_since(since))
        return [self._parsed(number, it) for it in listed]

    def inline(self, number: int, since: float = 0) -> list[Comment]:
        listed = self._session.pages(f"/pulls/{number}/comments", **_since(since))
        return [self._parsed(number, it, it.get("in_reply_to_id") or it["id"]) for it in listed]

    def review_body(self, number: int, review: int) -> Comment | None:
        try:
            return self._parsed(number, self._session.get(f"/pulls/{number}/reviews/{review}"))
        except Gone:
            return None

    @property
    def may_post(self) -> bool:
        """True unless the token is known to lack the permission. It makes no request."""
        return self._session.token.may_comment

    def post(self, number: int, body: str, thread: int = 0) -> None:
        """In the conversation, or in the thread that the comment `thread` began."""
        signed = {"body": self._session.signed(body, f"#{number}")}
        if thread:  # GitHub marks its `…/replies` route as not open to Apps.
            reply = {**signed, "in_reply_to": thread}
            self._session.create(f"/pulls/{number}/comments", Write.REPLY, reply)
        else:
            self._session.create(f"/issues/{number}/comments", Write.REPLY, signed)

    def _parsed(self, number: int, data: dict[str, Any], thread: int = 0) -> Comment:
        ours, reactions = if_ours(self._session, number, data), data.get("reactions", {})
        return Comment(
            id=data["id"],
            author=login_of(data["user"]),
            is_ours=bool(ours),
            path=data.get("path", ""),
            body=ours or data.get("body") or "",
            thumbs=(reactions.get("+1", 0), reactions.get("-1", 0)),
            thread=thread,
            line=data.get("line") or 0,
            hunk=data.get("diff_hunk", ""),
            url=data["html_url"],
        )


def if_ours(session: Session, number: int, item: dict[str, Any]) -> str | None:
    """The body of a comment or review, if we wrote it."""
    if not session.credentials.writes_as(login_of(item["user"])):
        return None
    return session.verified(item.get("body") or "", f"#{number}")


def _since(moment: float) -> dict[str, str]:
    if not moment:
        return {}
    # GitHub's docs say "after", and it counts whole seconds.
    return {"since": f"{datetime.fromtimestamp(moment - 1, UTC):%Y-%m-%dT%H:%M:%SZ}"}
