"""Reads, opens and edits pull requests, and adds commits to them."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any
from urllib.parse import quote

from controller.domain.pull_request import Author, ChangedFile, Commit, PullRequest
from controller.github.session import Session


class Pulls:
    """One repository's pull requests."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def read(self, number: int) -> PullRequest:
        return parse(self._session.get(f"/pulls/{number}"))

    def edit(self, number: int, fields: dict[str, str]) -> PullRequest:
        return parse(self._session.send("PATCH", f"/pulls/{number}", body=fields).data)

    def create(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """GitHub answers 422 if that branch already has one open."""
        fields = {"head": branch, "base": base, "title": title, "body": body}
        return parse(self._session.send("POST", "/pulls", body=fields).data)

    def from_branch(self, branch: str) -> PullRequest | None:
        """The newest from this branch of the repository itself, whether open or not."""
        head = f"{self._session.repository.partition('/')[0]}:{branch}"
        listed = map(parse, self._session.pages("/pulls", state="all", head=head))
        return next((it for it in listed if it.head_ref == branch and not it.is_fork), None)

    def our_open(self) -> Iterator[PullRequest]:
        listed = map(parse, self._session.pages("/pulls", state="open"))
        return (it for it in listed if self._session.credentials.writes_as(it.author.login))

    def open_with_head(self, sha: str, label: str = "") -> list[int]:
        """GitHub's own commit-to-PR look-up can miss forks, so this reads the open list.

        Knowing the head's `owner:branch` makes that one request.
        """
        narrowed = {"head": label} if label else {}
        listed = self._session.pages("/pulls", state="open", **narrowed)
        return [pull["number"] for pull in listed if pull["head"]["sha"] == sha]

    def changed_files(self, number: int, limit: int) -> list[ChangedFile]:
        listed = islice(self._session.pages(f"/pulls/{number}/files"), limit)
        return list(map(_changed_file, listed))

    def files_changed_since(self, fork: str, commit: str) -> list[ChangedFile]:
        """What `commit` has changed since it parted from `fork`. GitHub lists at most 300."""
        compared = self._session.get(f"/compare/{fork}...{commit}", per_page=1)
        return list(map(_changed_file, compared.get("files", ())))

    def commits(self, number: int, limit: int = 250) -> list[Commit]:
        """Oldest first. GitHub lists at most 250."""
        listed = islice(self._session.pages(f"/pulls/{number}/commits"), limit)
        return [
            Commit(it["sha"], it["commit"]["message"], len(it["parents"]) > 1, _proven_author(it))
            for it in listed
        ]

    def who_labelled(self, number: int, label: str) -> str:
        """The login that last put this label on, or nothing if GitHub does not say."""
        actors = [
            login_of(event["actor"])
            for event in self._session.pages(f"/issues/{number}/events")
            if event["event"] == "labeled" and event["label"]["name"].casefold() == label.casefold()
        ]
        return actors[-1] if actors else ""

    def create_commit(
        self, parent: str, parent_tree: str, files: Mapping[str, tuple[str, str]], message: str
    ) -> str:
        """`files` gives each path's mode and text. No branch moves yet."""
        entries = [
            {"path": path, "mode": mode, "type": "blob", "content": text}
            for path, (mode, text) in files.items()
        ]
        tree = self._session.send(
            "POST", "/git/trees", body={"base_tree": parent_tree, "tree": entries}
        )
        commit = {"message": message, "tree": tree.data["sha"], "parents": [parent]}
        return str(self._session.send("POST", "/git/commits", body=commit).data["sha"])

    def fast_forward(self, branch: str, commit: str) -> None:
        """GitHub answers 422 if someone has pushed since the commit's parent."""
        self._session.send(
            "PATCH", f"/git/refs/heads/{quote(branch)}", body={"sha": commit, "force": False}
        )

    def recent(self, limit: int) -> Iterator[PullRequest]:
        """Open and closed, newest first."""
        seen = set()
        for data in islice(self._session.pages("/pulls", state="all"), limit):
            # One that is opened meanwhile pushes another onto the next page as well.
            if data["number"] not in seen:
                seen.add(data["number"])
                yield parse(data)


def login_of(user: dict[str, Any] | None) -> str:
    """GitHub gives no user for an account that has been deleted."""
    return str((user or {}).get("login", ""))


def _changed_file(file: dict[str, Any]) -> ChangedFile:
    return ChangedFile(file["filename"], file["status"], file.get("patch", ""))


def _proven_author(commit: dict[str, Any]) -> str:
    """A signature vouches for the committer. As `web-flow`, GitHub vouches for the author."""
    author, verification = login_of(commit["author"]), commit["commit"].get("verification") or {}
    is_vouched_for = login_of(commit["committer"]) in (author, "web-flow")
    return author if is_vouched_for and verification.get("verified") else ""


def parse(data: dict[str, Any]) -> PullRequest:
    user, repository = data["user"] or {}, data["base"]["repo"]
    return PullRequest(
        repository=repository["full_name"].casefold(),
        repository_id=repository["id"],
        number=data["number"],
        title=data["title"],
        body=data["body"] or "",
        author=Author(login_of(user), is_bot=user.get("type") == "Bot"),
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
        has_review_comments=bool(data.get("review_comments")),
        is_locked=bool(data.get("locked")),
        is_merged=bool(data.get("merged_at")),
        created_at=datetime.fromisoformat(data["created_at"]).timestamp(),
        updated_at=datetime.fromisoformat(data["updated_at"]).timestamp(),
    )
