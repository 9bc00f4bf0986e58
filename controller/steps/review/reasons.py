"""Why a review or a dismissal is refused. `apply` has its own obstacles.

Each is decided from published findings alone, so a held one reads as if it did not exist.
"""

from enum import Enum, auto

from controller.reconcile.refusal import Explanation


class NoReview(Enum):
    OFF_FOR_INSTALLATION = auto()
    OFF_IN_WORKFLOW = auto()
    OFF_FOR_REPOSITORY = auto()
    NO_POLICY = auto()
    FORK_MOVED = auto()
    NOTHING_NEW = auto()

    def explain(self) -> Explanation:
        return _EXPLANATIONS[self]


class NoDismissal(Enum):
    UNNAMED = auto()
    UNKNOWN = auto()
    ALREADY_CLOSED = auto()
    NONE_OPEN = auto()

    def explain(self) -> Explanation:
        return _EXPLANATIONS[self]


_NAME_ONE = (
    "Reply `@pullwarden dismiss: reason` in the finding's thread, or comment"
    " `@pullwarden dismiss ID: reason` with an id from the review check."
)
_EXPLANATIONS: dict[NoReview | NoDismissal, Explanation] = {
    NoReview.OFF_FOR_INSTALLATION: Explanation(
        "Reviews are off in this installation of pullwarden.",
        "Whoever runs it can turn them on with `ENABLE_REVIEW`.",
    ),
    NoReview.OFF_IN_WORKFLOW: Explanation(
        "Reviews are off in the workflow that runs pullwarden.",
        "A maintainer can turn them on with the action's `review` input.",
    ),
    NoReview.OFF_FOR_REPOSITORY: Explanation(
        "Reviews are off for this repository.",
        "Whoever keeps its policy can turn them on with `review.enabled`.",
    ),
    NoReview.NO_POLICY: Explanation(
        "This repository's policy cannot be used.",
        "The `pullwarden/validate` check says why. The review starts once that is mended.",
        waits=True,
    ),
    NoReview.FORK_MOVED: Explanation(
        "On a fork a command covers one commit, and another has been pushed since.",
        "Look at the new commit, and ask again.",
    ),
    NoReview.NOTHING_NEW: Explanation(
        "Nothing has changed since the last review.",
        "Push a commit, or comment `@pullwarden review full` to have it all reviewed again.",
    ),
    NoDismissal.UNNAMED: Explanation("It does not say which finding.", _NAME_ONE),
    NoDismissal.UNKNOWN: Explanation("This pull request has no finding with that id.", _NAME_ONE),
    NoDismissal.ALREADY_CLOSED: Explanation(
        "That finding is closed already.", "If you meant another, the review check lists the ids."
    ),
    NoDismissal.NONE_OPEN: Explanation("There is no open finding.", "Nothing needs to be done."),
}
