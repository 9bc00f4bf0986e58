"""Keeps a repository's one pull request of lessons.

Each pull request gets a branch of its own, which only ever moves forward, and is never edited once
it is open. So nothing that people did is overwritten. A lesson is committed once: from then on, the
pull request and its copy of the file say what has become of it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from controller.domain.errors import Forbidden, Transient, Unprocessable
from controller.domain.lazy import lazy_property
from controller.domain.lessons import LESSONS_FILE, MAX_BYTES, Lesson, decode, parse, with_added
from controller.domain.pull_request import LESSONS_BRANCH, PullRequest
from controller.domain.validation import Validator
from controller.github.branches import File
from controller.reconcile.context import Context
from controller.reconcile.step import Record
from controller.steps.lessons import text
from controller.steps.lessons.text import Hindrance
from controller.store.lessons import Progress, Proposal, State, identity

_LARGEST_READ = 10 * MAX_BYTES
# GitHub's words for a write that lost a race, as opposed to one that a rule forbids.
_LOST_A_RACE = re.compile("already exists|not a fast.forward")


class _Hindered(Exception):
    def __init__(self, hindrance: Hindrance) -> None:
        self.hindrance = hindrance


@dataclass(frozen=True)
class LessonsPull:
    """Its user holds the repository's lock on lessons."""

    ctx: Context[Record]

    def catch_up(self) -> PullRequest | None:
        """Note what people have decided, and return the pull request that is still open."""
        ours = (it for it in self._proposals() if it.progress.branch)
        # A closed one can be reopened, and then this is its own event.
        live = (it for it in ours if not it.state.is_decided or self._is_in_this_pull(it))
        branches = dict.fromkeys(it.progress.branch for it in live)
        pulls = filter(None, map(self.ctx.github.pulls.from_branch, branches))
        still_open = [pull for pull in pulls if self._follow(pull).is_open]
        return still_open[-1] if still_open else None

    def propose(self, pull: PullRequest | None) -> Hindrance | None:
        """Put the waiting lessons in that pull request, or else in a new one."""
        if not self._waiting():
            return None
        try:
            base = self._file_on(self._default_branch)
            self._move(_among(self._waiting(), _read(base)), Progress(State.ADOPTED))
            if self._waiting():
                if self.ctx.policy.lessons.propose == "list":
                    return Hindrance.LIST_ONLY
                self._join(pull or self._forgotten() or self._open(base))
        except _Hindered as stop:
            return stop.hindrance
        except (Forbidden, Unprocessable) as error:
            if _LOST_A_RACE.search(str(error)):
                raise Transient(str(error)) from None
            return Hindrance.REFUSED  # Only the next lesson tries again.
        return None

    def _forgotten(self) -> PullRequest | None:
        """One that is still open, although the store has been lost or erased."""
        return next((it for it in self.ctx.github.pulls.our_open() if it.proposes_lessons), None)

    def _open(self, base: File) -> PullRequest:
        github, waiting = self.ctx.github, self._waiting()
        # Every worker arrives at the same name, so GitHub lets only one of them open it.
        comment = re.sub(r".*\D", "", waiting[0].lesson.source_url)
        branch = waiting[0].progress.branch or f"{LESSONS_BRANCH}{comment}"
        if github.branches.tip(branch) is None:
            self._push(branch, base, github.branches.create)
        return self._follow(
            github.pulls.create(branch, self._default_branch, self._title, text.BODY)
        )

    def _join(self, pull: PullRequest) -> None:
        pulls = self.ctx.github.pulls
        if not self._waiting():
            return
        did_all_fit = self._push(pull.head_ref, self._file_on(pull.head_ref), pulls.fast_forward)
        self._follow(pulls.read(pull.number))
        if not did_all_fit:
            raise _Hindered(Hindrance.FULL)
        if self._waiting():
            raise Transient("the pull request of lessons was closed as a lesson was added")

    def _push(self, branch: str, file: File, move_branch: Callable[[str, str], None]) -> bool:
        """Commit the waiting lessons, and return whether the file had room for them all."""
        waiting, old = self._waiting(), _text_of(file)
        if old is None:
            raise _Hindered(Hindrance.UNREADABLE)
        there = _among(waiting, old)
        new = with_added(old, [it.lesson for it in waiting if it not in there])
        if not (fitting := _among(waiting, new)):
            raise _Hindered(Hindrance.FULL)
        commit, files = file.commit, {file.path: (file.mode, new)}
        if new != old:
            commit = self.ctx.github.pulls.create_commit(commit, file.tree, files, self._title)
        self._move(fitting, Progress(branch=branch, commit_sha=commit))
        if new != old:
            move_branch(branch, commit)
        return fitting == waiting

    def _follow(self, pull: PullRequest) -> PullRequest:
        """Give each lesson that was sent to this pull request the state that it shows."""
        github, branch = self.ctx.github, pull.head_ref
        # A pull request's head can lag behind its branch, which can outlive it.
        head = (pull.is_open and github.branches.tip(branch)) or pull.head_sha
        sent = [it for it in self._proposals() if it.progress.branch == branch]
        kept = _among(sent, _read(github.branches.file(head, LESSONS_FILE, _LARGEST_READ)))
        dropped = [it for it in sent if it not in kept]
        # A lesson whose commit never arrived is missing too, but no one has deleted it.
        if unsure := [it for it in dropped if it.state is State.WAITING]:
            arrived = {head, *(it.sha for it in github.pulls.commits(pull.number))}
            lost = [it for it in unsure if it.progress.commit_sha not in arrived]
            self._move(lost, Progress())
            dropped = [it for it in dropped if it not in lost]
        ending = State.ADOPTED if pull.is_merged else State.DECLINED
        self._move(kept, Progress(State.PROPOSED if pull.is_open else ending, branch, "", pull.url))
        self._move(dropped, Progress(State.DECLINED, branch, "", pull.url))
        return pull

    def _file_on(self, branch: str) -> File:
        branches = self.ctx.github.branches
        if (tip := branches.tip(branch)) is None:
            raise Transient(f"the branch {branch} has just been deleted")
        return branches.file(tip, LESSONS_FILE, _LARGEST_READ)

    def _is_in_this_pull(self, proposal: Proposal) -> bool:
        return proposal.progress.branch == self.ctx.pull.head_ref

    def _proposals(self) -> list[Proposal]:
        return self.ctx.clients.store.lessons.of(self.ctx.pull.repository_id)

    def _waiting(self) -> list[Proposal]:
        return [it for it in self._proposals() if it.state is State.WAITING]

    def _move(self, proposals: Iterable[Proposal], to: Progress) -> None:
        ctx = self.ctx
        ctx.clients.store.lessons.move(ctx.lease, ctx.pull.repository_id, proposals, to)

    @lazy_property
    def _default_branch(self) -> str:
        return self.ctx.github.default_branch()

    @lazy_property
    def _title(self) -> str:
        """By the default branch's rules, which need not be those of the pull request at hand."""
        own = self.ctx.github.branch_afresh(self._default_branch).policy_file
        policy = self.ctx.clients.policies().resolve(self.ctx.pull.repository, own).policy
        return text.title(Validator(policy.validation))


def _text_of(file: File) -> str | None:
    """None unless it can be written back byte for byte."""
    try:
        return None if file.content is None or b"\0" in file.content else file.content.decode()
    except UnicodeDecodeError:
        return None


def _read(file: File) -> str:
    return decode(file.content or b"")


def as_written(lesson: Lesson) -> tuple[Lesson, ...]:
    """The lesson as it would be read back from the file, or nothing if it cannot go there."""
    return parse(with_added("", [lesson])).lessons


def _among(proposals: Iterable[Proposal], markdown: str) -> list[Proposal]:
    """Those that a lessons file holds. One that was reworded is known by its link."""
    lessons = parse(markdown).lessons
    ids, urls = set(map(identity, lessons)), {it.source_url for it in lessons}
    return [
        it
        for it in proposals
        if not urls.isdisjoint(source.url for source in it.sources)
        or not ids.isdisjoint(map(identity, as_written(it.lesson)))
    ]
