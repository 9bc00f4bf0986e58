"""What the lessons step says: its pull request's title and body, and its replies.

The pull request and its commits hold only our own words. So people's text can have no effect there,
and the body never needs an edit that could overwrite someone else's.
"""

from enum import Enum, auto
from itertools import product

from controller.domain.lessons import LESSONS_FILE
from controller.domain.markdown import code, paragraphs
from controller.domain.pull_request import Author
from controller.domain.validation import Validator
from controller.reconcile.refusal import Explanation
from controller.store.lessons import MAX_UNDECIDED, Proposal, State

_FILE = code(LESSONS_FILE)
BODY = paragraphs(
    f"This adds *lessons* to {_FILE}. A lesson is a rule for pullwarden's reviews of some paths."
    " Someone with write permission proposed each, by asking pullwarden to remember it or by"
    " dismissing a finding with a reason. **Files changed** shows them, each with a link to where"
    " it was said.",
    "- **To adopt them,** merge this. None takes effect before that.\n"
    "- **To reword one, change its paths or drop it,** edit the file on this branch.\n"
    "- **To decline them all,** close this. They will not be proposed again.",
    "New lessons join this pull request while it is open, as commits on top of yours.",
)


class Obstacle(Enum):
    """Why a lesson is not taken."""

    NO_RULE = auto()
    TOO_LONG = auto()
    NO_THREAD = auto()
    UNWRITABLE = auto()
    TOO_MANY = auto()
    NO_STORE = auto()

    def explain(self) -> Explanation:
        return _OBSTACLES[self]


_EXAMPLE = code("@pullwarden remember: Prices are whole cents, so integer division is intended.")
_OBSTACLES = {
    Obstacle.NO_RULE: Explanation("It names no rule.", f"Put one on the same line: {_EXAMPLE}"),
    Obstacle.TOO_LONG: Explanation(
        "The rule is too long for a lesson.", f"Say it in a sentence or two, or edit {_FILE}."
    ),
    Obstacle.NO_THREAD: Explanation(
        "GitHub does not list this thread, so the lesson's folder is not known.", "Ask again."
    ),
    Obstacle.UNWRITABLE: Explanation(
        "The lessons file cannot hold this rule, or this file's path, as it is written.",
        f"Add the rule to {_FILE} yourself, under a pattern that covers it.",
    ),
    Obstacle.TOO_MANY: Explanation(
        f"{MAX_UNDECIDED} proposed lessons already await a decision.",
        f"Merge or close their pull request, or add them to {_FILE}. Then ask again.",
    ),
    Obstacle.NO_STORE: Explanation(
        "pullwarden runs here as a GitHub Action, which keeps nothing between jobs.",
        f"Add the rule to {_FILE} in a pull request.",
    ),
}


class Hindrance(Enum):
    """Why lessons that were taken are in no pull request."""

    LIST_ONLY = "The policy has pullwarden open no pull request for it"
    REFUSED = "GitHub did not let pullwarden propose it, which needs Contents: write"
    UNREADABLE = f"pullwarden cannot add it, as {_FILE} is not a plain file of UTF-8 text"
    FULL = f"pullwarden cannot add it, as {_FILE} has reached its size limit"


def title(validator: Validator) -> str:
    """One that the repository's rules pass, if any does. The first types make no release."""
    policy = validator.policy
    named = (f"({it})" for it in policy.scopes if "*" not in it)
    titles = [
        f"{prefix}{kind}{scope}: {subject}"
        for prefix, subject, scope, kind in product(
            ("", "📝 "),
            ("add review lessons", "lessons"),
            ("", "(lessons)", next(named, "")),
            ("docs", "chore", "ci", "build", "style", policy.types[0]),
        )
    ]
    return next((it for it in titles if validator.judge(it, None, Author()).valid), titles[0])


def reply(proposal: Proposal, hindrance: Hindrance | None, repository: str) -> str:
    """What happens next to a lesson that someone has just asked for."""
    where = ", ".join(map(code, proposal.paths)) or "the whole repository"
    pull = f"#{proposal.progress.pull_url.rpartition('/')[2]}"
    match proposal.state:
        case State.PROPOSED:
            return f"Proposed in {pull}, as a lesson for {where}. It takes effect once that merges."
        case State.ADOPTED:
            return (
                f"That lesson for {where} was adopted before, so it is not proposed again."
                f" To change it or bring it back, edit {_FILE}."
            )
        case State.DECLINED:
            return (
                f"That lesson for {where} was declined in {pull}, so it is not proposed again."
                f" To adopt it after all, add it to {_FILE}."
            )
    return paragraphs(
        f"Noted as a lesson for {where}. {hindrance.value if hindrance else 'It has to wait'}.",
        f"It takes effect once someone adds it to {_FILE}. Whoever runs pullwarden can print it"
        f" for that file with {code(f'pullwarden lessons {repository}')}.",
    )
