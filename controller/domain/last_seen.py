"""What we last saw of an open pull request: enough to tell that its checks are stale, and that a
label on it is older than our set-up and so asks us for nothing."""

from collections.abc import Iterable
from typing import Self

from controller.domain.frozen import Frozen
from controller.domain.pull_request import PullRequest, digest


class LastSeen(Frozen, frozen=True):
    fingerprint: str = ""  # Of the pull request and the operator's policy.
    base: str = ""  # A digest of what was read from the base branch.
    head: str
    draft: bool
    trigger: str  # A digest of the policy on when reviews run.
    # Each is None, or the labels that have stayed on the pull request since that happened.
    before_install: tuple[str, ...] | None = None
    before_policy: tuple[str, ...] | None = None
    base_ref: str = ""
    generation: str = ""
    # GitHub does not say when a branch was pushed. These are `updated_at` as it stood when we
    # first saw the pull request, and each kind of change: no earlier than the change itself.
    first_seen_at: float = 0
    moved_at: float = 0  # A push, or a change of base.
    edited_at: float = 0  # Of the title or description.
    previewed: tuple[str, ...] = ()  # The checks that are observed, or only warn.
    following_ci: tuple[str, ...] = ()  # The steps that are on, and that news of CI wakes.
    # The steps whose records were forgotten since the last push, each with the generation then.
    forgotten: dict[str, str] = {}

    def forgetting(self, step: str) -> Self:
        return self.changed(forgotten=self.forgotten | {step: self.generation})

    @property
    def before_either(self) -> tuple[str, ...] | None:
        if self.before_install is None and self.before_policy is None:
            return None
        return (*(self.before_install or ()), *(self.before_policy or ()))


def after_seeing(
    previous: LastSeen | None,
    pull: PullRequest,
    trigger: str,
    *,
    predates_install: bool,
    just_labelled: Iterable[str],
) -> LastSeen:
    """Installing the App, or changing a policy, must not buy work on every open pull request."""
    unchanged = {name.casefold() for name in pull.labels} - {it.casefold() for it in just_labelled}

    def still(labels: Iterable[str] | None) -> tuple[str, ...] | None:
        return None if labels is None else tuple(sorted(unchanged.intersection(labels)))

    now = LastSeen(
        head=pull.head_sha,
        draft=pull.is_draft,
        trigger=trigger,
        base_ref=pull.base_ref,
        generation=pull.generation,
        first_seen_at=pull.updated_at,
    )
    if previous is None:
        return now.changed(before_install=still(unchanged if predates_install else None))
    has_moved = previous.head != now.head or previous.base_ref not in ("", now.base_ref)
    was_edited = previous.generation not in ("", now.generation)
    now = now.changed(
        before_install=still(previous.before_install),
        first_seen_at=previous.first_seen_at,
        moved_at=pull.updated_at if has_moved else previous.moved_at,
        edited_at=pull.updated_at if was_edited else previous.edited_at,
        forgotten={} if has_moved else previous.forgotten,
    )
    if (previous.head, previous.draft) != (now.head, now.draft):
        return now
    outdated = unchanged if previous.trigger != trigger else previous.before_policy
    return now.changed(before_policy=still(outdated))


def pull_digest(pull: PullRequest) -> str:
    """Covers all that a list of pull requests shows and a check depends on."""
    return state_digest(pull.repository, pull.generation, pull.base_ref, pull.is_draft, pull.labels)


def state_digest(
    repository: str, generation: str, base_ref: str, is_draft: bool, labels: Iterable[str]
) -> str:
    return digest(repository, generation, base_ref, str(is_draft), *sorted(labels))
