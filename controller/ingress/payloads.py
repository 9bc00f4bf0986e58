"""The few fields of a webhook that ingress reads. The rest is read live, when the key runs."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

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


class Event(BaseModel):
    repository: Repository
    installation: Identified | None = None


class PullRequest(BaseModel):
    number: Number


class PullRequestEvent(Event):
    pull_request: PullRequest


class Suite(BaseModel):
    head_branch: str | None = None


class CheckSuite(Suite):
    head_sha: Sha
    app: Identified | None = None


class CheckSuiteEvent(Event):
    check_suite: CheckSuite


class CheckRun(BaseModel):
    name: str
    head_sha: Sha
    external_id: str | None = None
    app: Identified | None = None
    check_suite: Suite = Suite()


class CheckRunEvent(Event):
    check_run: CheckRun


class MergeGroup(BaseModel):
    head_sha: Sha
    head_ref: str = ""


class MergeGroupEvent(Event):
    merge_group: MergeGroup
