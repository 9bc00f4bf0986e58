"""What `review`, `eval` and `backtest` run, built from the settings. None of them posts."""

import math
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path

from rich.progress import Progress

from controller.app import logs, wiring
from controller.app.settings import Settings, env_file
from controller.app.validate import local_policy
from controller.domain.budget import micros
from controller.domain.errors import InvalidConfiguration, RateLimited
from controller.domain.model_name import NO_MODEL, ModelName
from controller.domain.policy import Policy, SandboxPolicy
from controller.domain.policy_layers import REPOSITORY_FILES, parse_repository_file
from controller.domain.pull_request import Discussion
from controller.domain.text import counted
from controller.domain.work import REPOSITORY_PATTERN
from controller.evaluation.backtest import Backtest, Report
from controller.evaluation.runner import Judge, Runner
from controller.git.local import Branch, is_tracked, open_branch, uncommitted_files
from controller.git.uncommitted import Uncommitted, open_uncommitted
from controller.github.app import OWNER_PATTERN
from controller.github.history import History
from controller.llm.access import ModelAccess
from controller.reviewer import sarif, skill
from controller.reviewer.change import Reader
from controller.reviewer.pipeline import LocalChange
from controller.reviewer.result import Review, Skipped, Snapshot
from controller.reviewer.saved import Reuse, review_once

_NO_COMMITS = (
    "Nothing was reviewed: this branch has no commits that the base lacks."
    " Use `--staged` or `--working-tree`, or name another base with `--base`."
)
_TARGET = re.compile(rf"(?:https?://[^/]+/)?({REPOSITORY_PATTERN}|{OWNER_PATTERN})/?")


class Work(Enum):
    """Which of a checkout's changes to review."""

    COMMITS = "commits"
    STAGED = "staged changes"
    WORKING_TREE = "uncommitted changes"


@dataclass(frozen=True)
class Request:
    path: Path
    work: Work
    base: str | None
    skills: list[str]
    repository: str | None
    fresh: bool
    sarif: list[Path]


@dataclass(frozen=True)
class LocalReview:
    review: Review
    reuse: Reuse | None = None
    is_empty: bool = False

    def passed(self, *, allow_incomplete: bool) -> bool:
        blocked = any(finding.severity.blocks for finding in self.review.findings)
        return (allow_incomplete or self.review.coverage.complete) and not blocked


def review_checkout(
    request: Request, on_progress: Callable[[Review], None], warn: Callable[[str], None]
) -> LocalReview:
    if request.work is Work.COMMITS:
        return _review_commits(request, on_progress, warn)
    working_tree = request.work is Work.WORKING_TREE
    with open_uncommitted(request.path, request.base, working_tree=working_tree) as work:
        return _review_uncommitted(request, work, on_progress, warn)


def _review_commits(
    request: Request, on_progress: Callable[[Review], None], warn: Callable[[str], None]
) -> LocalReview:
    settings = _settings(_why_tracked, warn)
    with open_branch(request.path, request.base) as branch:
        policy = _policy(settings, branch, request.repository, request.skills)
        if policy.sandbox != SandboxPolicy():
            # A branch's own POLICY_FILE may steer its review, but never what is run.
            with _with_committed_policy(settings, _as_work(request, branch), warn) as trusted:
                sandbox = _policy(trusted, branch, request.repository, []).sandbox
            if sandbox != policy.sandbox:
                warn("Ignoring this branch's changes to the policy's `sandbox`.")
            policy = policy.model_copy(update={"sandbox": sandbox})
        review, reuse = _review(request, settings, policy, branch, on_progress)
    notes = []
    if uncommitted := uncommitted_files(request.path):
        files = counted(uncommitted, "file")
        notes.append(f"Uncommitted changes to {files} were left out. See `--working-tree`.")
    gaps = [] if branch.commits else [_NO_COMMITS]
    return LocalReview(_remarked(review, notes, gaps), reuse, is_empty=not branch.commits)


def _review_uncommitted(
    request: Request,
    work: Uncommitted,
    on_progress: Callable[[Review], None],
    warn: Callable[[str], None],
) -> LocalReview:
    branch, repository, notes = work.branch, work.branch.repository, []
    if work.untracked:
        files = counted(work.untracked, "untracked file")
        notes.append(f"The change includes {files} that git does not ignore.")
    if work.leaves_out_merged:
        notes.append("A merge is in progress. Files that it brings in unedited are left out.")
    if not work.unread and repository.tree_id(branch.merge_base) == repository.tree_id(branch.head):
        nothing = Review(patch="", at=Snapshot(merge_base=branch.merge_base, head=branch.head))
        notes.insert(0, f"There are no {request.work.value} to review.")
        return LocalReview(_remarked(nothing, notes), is_empty=True)

    settings = _settings(partial(_why_part_of, work), warn)
    with _with_committed_policy(settings, work, warn) as trusted:
        policy = _policy(trusted, branch, request.repository, request.skills)
    review, reuse = _review(request, settings, policy, branch, on_progress)
    is_excluded = Reader(repository, branch.base, policy.review.ignore).exclusions({*work.unread})
    unread = [
        Skipped(path=it, reason=why) for it, why in work.unread.items() if not is_excluded(it)
    ]
    return LocalReview(_remarked(review, notes, uncovered=unread), reuse)


def _review(
    request: Request,
    settings: Settings,
    policy: Policy,
    branch: Branch,
    on_progress: Callable[[Review], None],
) -> tuple[Review, Reuse | None]:
    title, _, body = "\n\n".join(commit.message for commit in branch.commits).partition("\n")
    at = Snapshot(merge_base=branch.merge_base, head=branch.head)
    results = sarif.load(request.sarif, _root_of(request.path))
    local = LocalChange(
        branch.repository, branch.base, at, Discussion(title, body, ci_results=results)
    )
    backends, saved = wiring.local_backends(settings), wiring.saved_reviews(settings)
    sandbox = repr([it for it in settings if re.fullmatch("sandbox(?!_github).*", it[0])])
    return review_once(
        local, policy, backends, saved, on_progress, fresh=request.fresh, sandbox_settings=sandbox
    )


def _as_work(request: Request, branch: Branch) -> Uncommitted:
    return Uncommitted(branch, _root_of(request.path.resolve()))


def _root_of(path: Path) -> Path:
    """The top of the checkout, spelled as a linter that ran in it would spell it."""
    path = Path(os.path.normpath(path.absolute()))
    return next((it for it in (path, *path.parents) if (it / ".git").exists()), path)


def _settings(why_untrusted: Callable[[Path], str | None], warn: Callable[[str], None]) -> Settings:
    """A stranger's change could bring a `.env` that sends the user's keys to another host."""
    file = env_file()
    if file and file.exists() and (reason := why_untrusted(file)):
        warn(f"Ignoring {file}, because {reason}.")
        file = None
    settings = Settings.load(_env_file=file)
    logs.configure("warning", settings.secrets())
    return settings


def _why_tracked(file: Path) -> str | None:
    return "git tracks it" if is_tracked(file) else None


def _why_part_of(work: Uncommitted, file: Path) -> str | None:
    if (name := work.name_of(file)) is None:
        return _why_tracked(file)
    return "it is among the files under review; git should ignore it" if work.has(name) else None


@contextmanager
def _with_committed_policy(
    settings: Settings, work: Uncommitted, warn: Callable[[str], None]
) -> Iterator[Settings]:
    """`POLICY_FILE` may name one of the checkout's own files. The base's version then applies."""
    repository, file = work.branch.repository, settings.policy_file
    name = file and work.name_of(file.expanduser())
    if not name or not work.has(name):
        yield settings
    elif (text := repository.read(work.branch.base, name)) is None:
        warn(f"Ignoring {file}, because the change under review adds it.")
        yield settings.model_copy(update={"policy_file": None})
    else:
        with tempfile.TemporaryDirectory() as folder:
            committed = Path(folder, Path(name).name)
            committed.write_bytes(text)
            yield settings.model_copy(update={"policy_file": committed})


def _policy(
    settings: Settings, branch: Branch, repository: str | None, skills: list[str]
) -> Policy:
    files = ((path, branch.repository.read(branch.base, path)) for path in REPOSITORY_FILES)
    own = next(
        (parse_repository_file(text, path) for path, text in files if text is not None), None
    )
    policy = local_policy(settings.policy_layers(), repository, own)
    if skills:
        names = tuple(name.strip().casefold() for given in skills for name in given.split(","))
        chosen = policy.review.model_copy(
            update={"skills": names, "categories_choose_skills": False}
        )
        if problems := skill.select(chosen, branch.repository, branch.base).problems:
            raise InvalidConfiguration("; ".join(problems))
        policy = policy.model_copy(update={"review": chosen})
    return policy


def _remarked(
    review: Review,
    notes: Sequence[str],
    gaps: Sequence[str] = (),
    uncovered: Sequence[Skipped] = (),
) -> Review:
    was = review.coverage
    coverage = was.changed(
        notes=(*was.notes, *notes), gaps=(*was.gaps, *gaps), uncovered=(*was.uncovered, *uncovered)
    )
    return review.changed(coverage=coverage)


def build_runner(repository: str | None, judge: str | None, max_cost: float) -> Runner:
    if not math.isfinite(max_cost * 1_000_000):
        raise InvalidConfiguration("--max-cost should be a number of dollars")
    try:
        chosen = None if judge is None else Judge(ModelName.parse(judge))
    except ValueError as error:
        raise InvalidConfiguration(f"--judge: {error}") from None
    settings = Settings.load()
    logs.configure("warning", settings.secrets())
    if chosen and settings.agent_model == NO_MODEL:
        raise InvalidConfiguration("--judge calls a model, which AGENT_MODEL=none forbids")
    policy = local_policy(settings.policy_layers(), repository, None)
    return Runner(policy, wiring.local_backends(settings), micros(max_cost), chosen)


def run_backtest(
    target: str, policy: Path, limit: int, max_wait: int, progress: Progress
) -> tuple[Report, Path | None]:
    """Returns the report, and the file that today's policy came from."""
    found = _TARGET.fullmatch(target.strip().casefold())
    if found is None:
        raise InvalidConfiguration(f"{target!r} is not OWNER or OWNER/REPO")
    # The master switch is the server's. Left off here, it would hide what reviews cost.
    settings = Settings.load().model_copy(update={"enable_review": True})
    logs.configure("error", settings.secrets())
    today, candidate = settings.policy_layers(), settings.policy_layers(policy)

    def announce(limited: RateLimited) -> None:
        progress.console.print(f"{limited}; waiting.", markup=False, highlight=False)

    history = History(wiring.build_github(settings), max_wait, announce)
    prices = {ModelName.parse(name): price for name, price in settings.model_prices.items()}
    access = ModelAccess(region=settings.gcp_region, prices=prices)
    with progress:
        backtest = Backtest(history, today, candidate, settings.agent_model, access, progress)
        return backtest.run(found[1], limit), settings.policy_file
