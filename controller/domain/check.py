"""A Check Run's content, and the versioned marker that carries our state inside it."""

import base64
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self, TypeVar

from pydantic import BaseModel

from controller.domain.markdown import paragraphs
from controller.domain.pull_request import digest
from controller.domain.text import fit_bytes

VALIDATE_CHECK = "pullwarden/validate"
REVIEW_CHECK = "pullwarden/review"
CI_CHECK = "pullwarden/ci"
MARKER_OPENING = "<!-- pullwarden:v1:"

# GitHub documents this limit in characters but enforces it in bytes.
MAX_OUTPUT_BYTES = 65_535
_ROOM_FOR_A_SIGNATURE = 100
_MAX_TITLE_BYTES = 250
_MAX_STATE_BYTES = 4_000_000
_CUT_NOTICE = "\n\n… cut here to fit GitHub's limit."
_OUR_NAME = re.compile(r"pullwarden($|[/ ])", re.IGNORECASE)
_MARKER = re.compile(rf"^{MARKER_OPENING}([A-Za-z0-9+/=]+) -->\Z", re.MULTILINE)

_State = TypeVar("_State", bound=BaseModel)


class Conclusion(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    NEUTRAL = "neutral"
    ACTION_REQUIRED = "action_required"
    CANCELLED = "cancelled"


PASSING = (Conclusion.SUCCESS, Conclusion.NEUTRAL)  # Those that allow a merge.


class Mode(StrEnum):
    """How much of a step's result GitHub gets."""

    ENFORCE = "enforce"
    WARN = "warn"  # The check shows its faults, and passes.
    OBSERVE = "observe"  # The result is recorded, and nothing is written.
    OFF = "off"


@dataclass(frozen=True)
class Annotation:
    path: str
    start_line: int
    end_line: int
    annotation_level: str
    title: str
    message: str


@dataclass(frozen=True)
class Button:
    identifier: str  # GitHub allows 20 characters here and in the label, and 40 in the description.
    label: str
    description: str


@dataclass(frozen=True)
class Check:
    name: str
    conclusion: str | None  # None while it runs.
    title: str
    summary: str
    text: str = ""
    external_id: str = ""
    # GitHub does not list these, but they follow from the state in the text's marker.
    annotations: tuple[Annotation, ...] = field(default=(), compare=False)
    buttons: tuple[Button, ...] = field(default=(), compare=False)
    # The text repeats it. Left unset, GitHub reports the App's home page here.
    details_url: str = field(default="", compare=False)

    @property
    def allows_merge(self) -> bool:
        return self.conclusion in PASSING

    @property
    def headline(self) -> str:
        return f"{self.name}: {self.conclusion or 'running'}: {self.title}"

    def linking_to(self, timelines: Mapping[int, str]) -> Self:
        """By pull request. Several can share a check, which has only one address for details."""
        if not timelines:
            return self
        links = ", ".join(f"[#{number}](<{url}>)" for number, url in timelines.items())
        text = paragraphs(f"What ran, why, and what it cost: the timeline of {links}.", self.text)
        return replace(self, text=text, details_url=next(iter(timelines.values())))

    def carrying(self, state: BaseModel) -> Self:
        """This check cut to GitHub's limits, ending in a marker that no cut can reach."""
        marker = f"\n\n{write_marker(state)}"
        text = fit_bytes(
            self.text, MAX_OUTPUT_BYTES - len(marker) - _ROOM_FOR_A_SIGNATURE, _CUT_NOTICE
        )
        return replace(
            self,
            title=fit_bytes(self.title, _MAX_TITLE_BYTES),
            summary=fit_bytes(self.summary, MAX_OUTPUT_BYTES, _CUT_NOTICE),
            text=f"{text}{marker}".strip(),
        )


@dataclass(frozen=True)
class CheckRun:
    id: int
    check: Check
    annotation_count: int

    @property
    def version(self) -> str:
        """It differs after any write."""
        it, counts = self.check, f"{self.id} {self.annotation_count}"
        return digest(counts, it.conclusion or "", it.title, it.summary, it.text)[:32]


@dataclass(frozen=True)
class OtherCheck:
    """Another tool's run."""

    id: int
    name: str
    state: str  # Its conclusion, or until it has one its status.
    annotation_count: int


def write_marker(state: BaseModel) -> str:
    packed = zlib.compress(state.model_dump_json(exclude_defaults=True).encode())
    return f"{MARKER_OPENING}{base64.b64encode(packed).decode()} -->"


def read_marker(text: str, state: type[_State]) -> _State | None:
    """Only the last line counts: quoted text, which always comes earlier, cannot pose as ours."""
    found = _MARKER.search(text.rstrip())
    if found is None:
        return None
    try:
        unpacked = zlib.decompressobj().decompress(base64.b64decode(found[1]), _MAX_STATE_BYTES)
        return state.model_validate_json(unpacked)
    except (ValueError, zlib.error):
        return None


def is_our_name(name: str) -> bool:
    """Of a check or a status of ours, or of a workflow or a job that runs our Action."""
    return _OUR_NAME.match(name) is not None
