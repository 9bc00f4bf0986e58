"""Two public benchmarks, read from the user's own copies."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, RootModel

from controller.domain.documents import validated
from controller.domain.errors import InvalidConfiguration
from controller.evaluation import files
from controller.evaluation.case import Case, Kind, Label, Place, Suite
from controller.evaluation.clones import PULL_URL, Clones, Unavailable

_AACR_CREDIT = "AACR-Bench (alibaba/aacr-bench, Apache-2.0), vetted by its annotators"
_MARTIAN_CREDIT = "withmartian/code-review-benchmark (MIT), curated by its authors"
# Its other comments are mostly nits, which a quiet reviewer is right to leave unsaid.
_AACR_DEFECTS = ("Code Defect", "Security Vulnerability")

_Url = Annotated[str, Field(pattern=PULL_URL)]
_Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
_Pull = TypeVar("_Pull")


class _AacrComment(BaseModel):
    path: str
    side: str
    from_line: int
    to_line: int
    note: str
    category: str

    def label(self, kind: Kind) -> Label:
        first, last = sorted((self.from_line, self.to_line))  # The data has them either way round.
        place = Place(path=self.path, first=first, last=last)
        return Label(kind=kind, text=self.note, places=(place,))


class _AacrPull(BaseModel):
    url: _Url = Field(alias="githubPrUrl")
    source_commit: _Commit
    target_commit: _Commit
    comments: list[_AacrComment]

    @property
    def on_new_lines(self) -> list[_AacrComment]:
        """A finding cannot be anchored to a removed line."""
        return [comment for comment in self.comments if comment.side == "right"]


class _MartianComment(BaseModel):
    comment: str


class _MartianPull(BaseModel):
    url: _Url
    pr_title: str
    comments: list[_MartianComment]


def aacr(path: Path, clones: Clones) -> Suite:
    """`path` is the file of accepted comments, or the folder that holds it and the rejected."""

    def read(file: Path) -> list[_AacrPull]:
        return validated(RootModel[list[_AacrPull]], files.read_json(file), str(file)).root

    [accepted], negatives = files.files_at(path, "positive_samples.json"), "negative_samples.json"
    rejected = {pull.url: pull.on_new_lines for it in path.glob(negatives) for pull in read(it)}

    def case(pull: _AacrPull) -> Case:
        labels = [
            it.label(Kind.DEFECT if it.category in _AACR_DEFECTS else Kind.REMARK)
            for it in pull.on_new_lines
        ]
        labels += [it.label(Kind.LOOK_ALIKE) for it in rejected.get(pull.url, ())]
        return clones.pull(pull.url).case(pull.source_commit, pull.target_commit, "", labels)

    return _suite(_AACR_CREDIT, read(accepted), case)


def martian(path: Path, clones: Clones) -> Suite:
    pulls = [
        pull
        for file in files.files_at(path, "*.json")
        for pull in validated(RootModel[list[_MartianPull]], files.read_json(file), str(file)).root
    ]
    return _suite(_MARTIAN_CREDIT, pulls, partial(_martian_case, clones))


def _martian_case(clones: Clones, pull: _MartianPull) -> Case:
    cloned = clones.pull(pull.url)
    labels = [Label(kind=Kind.DEFECT, text=it.comment) for it in pull.comments]
    return cloned.case(*cloned.ends(), pull.pr_title, labels)


def _suite(credit: str, pulls: Iterable[_Pull], case: Callable[[_Pull], Case]) -> Suite:
    cases, left_out = [], []
    for pull in pulls:
        try:
            cases.append(case(pull))
        except Unavailable as reason:
            left_out.append(str(reason))
    if not cases:
        telling_first = sorted(left_out, key=lambda reason: "no --clone" in reason)
        reasons = "; ".join(telling_first[:3]) or "it names none"
        raise InvalidConfiguration(f"no pull request of the benchmark can be reviewed: {reasons}")
    return Suite(credit, tuple(cases), tuple(left_out))
