"""The instruction files, such as AGENTS.md, that bear on a change. All are the base branch's."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

import re2

from controller.domain.errors import InvalidConfiguration
from controller.domain.paths import matcher
from controller.git.repository import LINK_MODE, Repository
from controller.reviewer.change import ReviewInput
from controller.reviewer.skill import front_matter
from controller.reviewer.source import Source

MAX_CHARACTERS = 16_000
_MAX_LINKS = 8
_ROOT = PurePosixPath()
_FOLDER_FILES = ("agents.md", "claude.md")
_PATH_SPECIFIC = re.compile(r"\.github/instructions/.+\.instructions\.md", re.IGNORECASE)
_GLOB_TOKEN = re.compile(r"\*\*/|\*\*|\s*,\s*(?:\.?/)?|\[[^]]+]|.")
_GLOB_SIGNS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


@dataclass(frozen=True)
class Guidelines:
    shown: Mapping[str, str]  # The text, by the paths that have it. The nearest comes first.
    left_out: tuple[str, ...]  # Each path, and why.


class Unreadable(Exception):
    pass


def for_change(inputs: ReviewInput, source: Source) -> Guidelines:
    base = inputs.reader.base
    changed = {it for file in inputs.change.files for it in (file.path, file.old_path)}
    is_default = "guidelines" not in inputs.policy.model_fields_set
    paths_with: dict[str, list[str]] = {}
    left_out = []
    for path in _candidates(inputs, changed, is_default=is_default):
        try:
            text = _read(source, base, path)
            if is_default and _PATH_SPECIFIC.fullmatch(path):
                text = _if_it_applies(text, changed)
        except (Unreadable, InvalidConfiguration) as error:
            left_out.append(f"{path} ({error})")
        else:
            if text:
                paths_with.setdefault(text, []).append(path)

    shown, room = {}, MAX_CHARACTERS
    for text, paths in paths_with.items():
        names = ", ".join(paths)
        if room > 0:
            shown[names] = text[:room]
        if len(text) > room:
            left_out.append(f"{names} ({'its end' if room > 0 else 'it'} did not fit)")
        room -= len(text)
    return Guidelines(shown, tuple(left_out))


def _candidates(inputs: ReviewInput, changed: set[str], *, is_default: bool) -> list[str]:
    steps_up: dict[PurePosixPath, int] = {}  # From the nearest changed file to each folder.
    for path in changed:
        for steps, folder in enumerate(PurePosixPath(path).parents):
            steps_up[folder] = min(steps, steps_up.get(folder, steps))
    is_listed = matcher(inputs.policy.guidelines)

    def is_found_by_default(path: str) -> bool:
        if path.rpartition("/")[2].casefold() in _FOLDER_FILES:
            return PurePosixPath(path).parent in steps_up
        return bool(_PATH_SPECIFIC.fullmatch(path))

    def nearness(path: str) -> tuple[int, ...]:
        folder = PurePosixPath(path).parent
        if folder != _ROOT and folder in steps_up:
            return 0, steps_up[folder], -len(folder.parts)
        if _PATH_SPECIFIC.fullmatch(path):
            return (1,)
        return (2,) if folder in (_ROOT, _ROOT / ".github") else (3,)

    tree = inputs.reader.repository.tree(inputs.reader.base)
    found = (it for it in tree if is_listed(it) or (is_default and is_found_by_default(it)))
    return sorted(found, key=nearness)


def _read(source: Source, commit: str, path: str) -> str:
    lines = source.lines(commit, resolved(source.repository, commit, path))
    if lines is None:
        raise Unreadable("it leads to no UTF-8 text file in the repository")
    return "\n".join(it.removesuffix("\r") for it in lines).removeprefix("\ufeff").strip()


def resolved(repository: Repository, commit: str, path: str) -> str:
    """Follows symbolic links within the commit's tree, and never looks at the disk."""
    tree, ahead, links = repository.tree(commit), path.split("/"), 0
    walked: list[str] = []
    while ahead:
        name = ahead.pop(0)
        here = "/".join((*walked, name))
        if name == "..":
            if not walked:
                raise Unreadable("it links to outside the repository")
            walked.pop()
        elif here in tree and tree[here].mode == LINK_MODE:
            target = (repository.read(commit, here, 4_096) or b"").decode(errors="replace")
            if target.startswith("/"):
                raise Unreadable("it links to outside the repository")
            if (links := links + 1) > _MAX_LINKS:
                raise Unreadable("its links go round in a loop")
            ahead[:0] = target.split("/")
        elif name not in ("", "."):
            walked.append(name)
    return "/".join(walked)


def _if_it_applies(text: str, changed: set[str]) -> str:
    """A file in `.github/instructions` names its files in `applyTo`, and can opt out of reviews."""
    fields, body = front_matter(text, "its front matter")
    if "code-review" in str(fields.get("excludeagent")).casefold():
        return ""
    given = fields.get("applyto", "")
    globs = ",".join(map(str, given)) if isinstance(given, list) else str(given)
    return f"For {globs}:\n{body}" if body and any(map(_glob_matcher(globs), changed)) else ""


def _glob_matcher(globs: str) -> Callable[[str], object]:
    """Unlike in `.gitignore`, each glob starts at the root, so `*.py` is not recursive."""

    def translated() -> Iterator[str]:
        for token in _GLOB_TOKEN.findall(f",{globs.strip()}"):
            if token.lstrip().startswith(","):
                yield "|"
            elif token.startswith("[") and len(token) > 1:
                yield token.replace("[!", "[^", 1)
            else:
                yield _GLOB_SIGNS.get(token) or re2.escape(token)

    options = re2.Options()
    options.log_errors = False
    try:
        matches: Callable[[str], object] = re2.compile("".join(translated()), options).fullmatch
    except re2.error:
        raise Unreadable("its applyTo is not a list of globs") from None
    return matches
