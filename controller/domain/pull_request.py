"""A pull request as it was read from GitHub at one moment."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self
from urllib.parse import quote

from controller.domain.diff import Side

# GitHub refuses longer ones.
MAX_TITLE_LENGTH = 256
MAX_BODY_LENGTH = 65_536

LESSONS_BRANCH = "pullwarden/lessons-"  # How the names of the branches that we make begin.


def digest(*fields: str) -> str:
    """SHA-256 of the fields, each framed by its length so that text cannot slide between them."""
    hashed = hashlib.sha256()
    for text in fields:
        encoded = text.encode(errors="surrogatepass")
        hashed.update(len(encoded).to_bytes(8) + encoded)
    return hashed.hexdigest()


def generation_of(head: str, title: str, body: str) -> str:
    return digest(head, title, body)


@dataclass(frozen=True)
class Version:
    """Enough of a pull request's state to tell that one sight of it is older than another."""

    updated_at: float  # GitHub counts whole seconds, so the digest tells apart changes within one.
    state: str

    @classmethod
    def of(
        cls, updated_at: float, head: str, title: str, body: str, labels: Iterable[str], draft: bool
    ) -> Self:
        return cls(updated_at, digest(head, title, body, str(draft), *sorted(labels))[:16])

    def may_be_behind(self, other: Self) -> bool:
        return self.updated_at <= other.updated_at and self != other


@dataclass(frozen=True)
class Author:
    login: str = ""
    is_bot: bool = False


@dataclass(frozen=True)
class PullRequest:
    repository: str
    repository_id: int
    number: int
    title: str
    body: str
    author: Author
    labels: frozenset[str]
    is_open: bool
    head_sha: str
    head_ref: str
    head_label: str  # As `owner:branch`.
    base_ref: str
    base_sha: str
    created_at: float
    updated_at: float
    is_draft: bool
    is_fork: bool
    is_private: bool
    url: str
    clone_url: str
    # GitHub leaves these two out of lists. They save asking for what is not there.
    commit_count: int = 0
    has_review_comments: bool = False
    is_locked: bool = False
    is_merged: bool = False
    # The hash of the base branch's tree as it stands now. Only GraphQL says.
    base_tree: str = field(default="", compare=False)

    @property
    def generation(self) -> str:
        return generation_of(self.head_sha, self.title, self.body)

    @property
    def proposes_lessons(self) -> bool:
        """Anyone who can push can name a branch so, so this must never pass a check."""
        return self.author.is_bot and not self.is_fork and self.head_ref.startswith(LESSONS_BRANCH)

    @property
    def version(self) -> Version:
        return Version.of(
            self.updated_at, self.head_sha, self.title, self.body, self.labels, self.is_draft
        )

    def link_to(self, commit: str, path: str, first: int, last: int) -> str:
        """The address of some lines in its repository."""
        fragment = f"L{last}" if first == last else f"L{first}-L{last}"
        # Without `plain`, GitHub renders Markdown and notebooks, which then have no line numbers.
        return f"{self.url.rpartition('/pull/')[0]}/blob/{commit}/{quote(path)}?plain=1#{fragment}"


def any_label(labels: Iterable[str], wanted: Iterable[str]) -> bool:
    """GitHub's labels are unique regardless of case."""
    return not {name.casefold() for name in labels}.isdisjoint(name.casefold() for name in wanted)


@dataclass(frozen=True)
class ChangedFile:
    path: str
    status: str
    patch: str


@dataclass(frozen=True)
class Commit:
    sha: str
    message: str
    is_merge: bool = False
    proven_author: str = ""  # Anyone can put any name on a commit; this is one that is signed for.

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


@dataclass(frozen=True)
class CiResult:
    """What one of the repository's own tools said of some lines. All of it is untrusted."""

    tool: str
    path: str  # Empty if it is outside the repository.
    start_line: int  # 0 if it is about the whole file.
    line: int
    level: Literal["error", "warning", "note"]
    message: str
    is_annotation: bool = False  # Whether GitHub shows it beside the code.


@dataclass(frozen=True)
class Discussion:
    """What people and other tools have said about a change."""

    title: str
    body: str
    issues: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    ci_results: tuple[CiResult, ...] = ()


@dataclass(frozen=True)
class NewComment:
    path: str
    start_line: int
    line: int
    body: str
    side: Side = "RIGHT"


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    is_ours: bool
    path: str  # Empty unless it is an inline comment.
    body: str
    thumbs: tuple[int, int]
    thread: int = 0  # For an inline comment, the id of the one that began its thread.
    line: int = 0  # 0 once a push has made it outdated.
    hunk: str = ""  # The part of the diff that its thread was begun on.
    url: str = ""


@dataclass(frozen=True)
class MergeSettings:
    """With GitHub's own names for the choices. None where a method is not allowed."""

    squash_title: str | None  # PR_TITLE or COMMIT_OR_PR_TITLE.
    squash_message: str  # PR_BODY, COMMIT_MESSAGES or BLANK.
    merge_title: str | None  # PR_TITLE or MERGE_MESSAGE.
    rebase: bool

    @property
    def needs_commits(self) -> bool:
        return self.squash_title != "PR_TITLE" or self.merge_title is not None or self.rebase
