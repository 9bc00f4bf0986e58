"""Reads and edits pull requests."""

from datetime import datetime
from itertools import islice
from typing import Any

from controller.domain.pull_request import Author, ChangedFile, Commit, PullRequest
from controller.github.session import Session


def read(session: Session, number: int) -> PullRequest:
    return parse(session.get(f"/pulls/{number}"))


def edit(session: Session, number: int, fields: dict[str, str]) -> PullRequest:
    return parse(session.send("PATCH", f"/pulls/{number}", body=fields).data)


def open_with_head(session: Session, sha: str) -> list[int]:
    """GitHub's own commit-to-PR look-up can miss forks, so this reads the open list."""
    listed = session.pages("/pulls", state="open")
    return [pull["number"] for pull in listed if pull["head"]["sha"] == sha]


def changed_files(session: Session, number: int, limit: int) -> list[ChangedFile]:
    listed = islice(session.pages(f"/pulls/{number}/files"), limit)
    return [ChangedFile(file["filename"], file["status"], file.get("patch", "")) for file in listed]


def commits(session: Session, number: int, limit: int = 250) -> list[Commit]:
    """Oldest first. GitHub lists at most 250."""
    listed = islice(session.pages(f"/pulls/{number}/commits"), limit)
    return [Commit(it["sha"], it["commit"]["message"], len(it["parents"]) > 1) for it in listed]


def parse(data: dict[str, Any]) -> PullRequest:
    user, repository = data["user"] or {}, data["base"]["repo"]
    return PullRequest(
        repository=repository["full_name"].casefold(),
        repository_id=repository["id"],
        number=data["number"],
        title=data["title"],
        body=data["body"] or "",
        author=Author(user.get("login", ""), is_bot=user.get("type") == "Bot"),
        labels=frozenset(label["name"] for label in data["labels"]),
        # An archived repository refuses every write, so its pull requests are as good as closed.
        is_open=data["state"] == "open" and not repository.get("archived"),
        head_sha=data["head"]["sha"],
        head_ref=data["head"]["ref"],
        head_label=data["head"]["label"] or "",
        base_ref=data["base"]["ref"],
        base_sha=data["base"]["sha"],
        is_draft=bool(data.get("draft")),
        # A fork that has been deleted leaves no repository at all.
        is_fork=(data["head"]["repo"] or {}).get("id") != repository["id"],
        is_private=repository["private"],
        url=data["html_url"],
        clone_url=repository["clone_url"],
        commit_count=data.get("commits", 0),
        review_comment_count=data.get("review_comments", 0),
        created_at=datetime.fromisoformat(data["created_at"]).timestamp(),
        updated_at=datetime.fromisoformat(data["updated_at"]).timestamp(),
    )
