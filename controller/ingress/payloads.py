"""The few fields of a webhook that ingress reads. The rest is read live, when the key runs."""

from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field, StringConstraints

from controller.domain.work import REPOSITORY_PATTERN, SHA_PATTERN

Id = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[int, Field(gt=0, lt=2**31)]
Sha = Annotated[str, Field(pattern=f"^{SHA_PATTERN}$")]
FullName = Annotated[
    str, StringConstraints(pattern=f"^{REPOSITORY_PATTERN}$", max_length=200, to_lower=True)
]


class Identified(BaseModel):
    id: Id = 0


class Repository(BaseModel):
    full_name: FullName


class Sender(BaseModel):
    login: Annotated[str, Field(pattern=r"^[A-Za-z0-9_\[\]-]*$", max_length=100)] = ""
    type: str = ""


class Event(BaseModel):
    repository: Repository
    installation: Identified | None = None
    sender: Sender = Sender()


class AuthorizationEvent(BaseModel):
    action: str
    sender: Identified


class PullRequest(BaseModel):
    number: Number


class PullRequestEvent(Event):
    pull_request: PullRequest


class Head(BaseModel):
    sha: Sha


class PullRequestWithHead(PullRequest):
    head: Head


class Label(BaseModel):
    name: Annotated[str, Field(max_length=200)] = ""


class PullRequestState(BaseModel):
    """Never taken for the truth. It only shows that a later read is behind."""

    updated_at: AwareDatetime
    head: Head
    title: str
    body: str | None = None
    labels: list[Label] = []
    draft: bool = False


class LabeledEvent(Event):
    pull_request: PullRequestWithHead
    label: Label = Label()


class Comment(Identified):
    body: str | None = None
    in_reply_to_id: Id | None = None
    created_at: AwareDatetime | None = None


class ReviewCommentEvent(PullRequestEvent):
    comment: Comment


class Review(Comment):
    created_at: AwareDatetime | None = Field(default=None, alias="submitted_at")


class ReviewEvent(PullRequestEvent):
    review: Review


class Issue(BaseModel):
    number: Number
    pull_request: dict[str, object] | None = None


class IssueCommentEvent(Event):
    issue: Issue
    comment: Comment


class App(Identified):
    slug: str | None = None


class Suite(BaseModel):
    head_branch: str | None = None


class CheckSuite(Suite):
    head_sha: Sha
    app: App | None = None


class CheckSuiteEvent(Event):
    check_suite: CheckSuite


class CheckRun(BaseModel):
    name: str
    head_sha: Sha
    external_id: str | None = None
    conclusion: str | None = None
    app: App | None = None
    check_suite: Suite = Suite()


class RequestedAction(BaseModel):
    identifier: str


class CheckRunEvent(Event):
    check_run: CheckRun
    requested_action: RequestedAction | None = None


class WorkflowRun(BaseModel):
    name: str | None = None
    head_sha: Sha


class WorkflowRunEvent(Event):
    workflow_run: WorkflowRun


class StatusEvent(Event):
    sha: Sha
    context: str


class MergeGroup(BaseModel):
    head_sha: Sha
    head_ref: str = ""


class MergeGroupEvent(Event):
    merge_group: MergeGroup
