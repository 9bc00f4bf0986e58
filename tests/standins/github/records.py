"""The plain things that GitHub remembers. Times are seconds since the epoch."""

import functools
from dataclasses import dataclass, field


def atomic(action):
    """Keep a person's action from interleaving with the requests being served."""

    @functools.wraps(action)
    def locked(self, *arguments, **options):
        with self.hub.lock:
            return action(self, *arguments, **options)

    return locked


@dataclass
class Installation:
    id: int
    account: str
    created_at: float
    suspended: bool = False
    approved: dict[str, str] | None = None  # Its permissions, while they lag behind the App's.


@dataclass
class CheckRun:
    id: int
    app_id: int
    name: str
    head_sha: str
    started_at: float
    status: str = "queued"
    conclusion: str | None = None
    completed_at: float | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[dict] = field(default_factory=list)
    actions: list[dict] = field(default_factory=list)
    suite_id: int | None = None  # Set when it joined a workflow's suite, and not its App's one.


@dataclass
class CommitStatus:
    id: int
    created_at: float
    state: str
    context: str = "default"
    description: str | None = None
    target_url: str | None = None


@dataclass
class Review:
    id: int
    author: str
    body: str
    state: str
    commit_id: str
    created_at: float

    def is_visible_to(self, login):
        return self.state != "PENDING" or self.author == login


@dataclass
class ReviewComment:
    """An inline comment, with its anchor as it was posted."""

    id: int
    review: Review = field(repr=False)
    body: str
    path: str
    line: int
    side: str
    start_line: int | None
    start_side: str | None
    diff_hunk: str = field(repr=False)
    reactions: list[str] = field(default_factory=list)  # Adding one sends no webhook.
    in_reply_to: int | None = None  # Always the first comment of its thread.

    @property
    def author(self):
        return self.review.author

    @property
    def commit_id(self):
        return self.review.commit_id


@dataclass
class Thread:
    id: str
    comments: list[ReviewComment]
    resolved: bool = False
    resolved_by: str | None = None

    @property
    def path(self):
        return self.comments[0].path

    @property
    def line(self):
        return self.comments[0].line


@dataclass
class Comment:
    id: int
    author: str
    body: str
    created_at: float


@dataclass
class Reaction:
    id: int
    author: str
    content: str
    created_at: float


@dataclass
class Event:
    id: int
    name: str
    actor: str
    label: str | None
    created_at: float
