"""The text of an answer on GitHub, and of each reason why a question gets none."""

from controller.domain.defuse import defuse_comment
from controller.domain.markdown import code, fenced, paragraphs, quoted
from controller.domain.model_name import ModelName
from controller.domain.pull_request import PullRequest
from controller.reconcile.step import Blocker, Cause
from controller.steps.answer.agent import Answer, Citation

_OPERATOR = "Whoever runs pullwarden"
_NO_ANSWER = "This question got no answer."

NO_POLICY = (
    "Questions get no answer while this repository's policy cannot be read."
    " The `pullwarden/validate` check says what to mend."
)
REVIEWS_OFF = (
    f"Answering questions needs reviews, which are off here. {_OPERATOR} can turn them on with"
    " `ENABLE_REVIEW` and `review.enabled`."
)
NO_MODEL = (
    f"Answering questions needs a model, and none is set. {_OPERATOR} can name one in"
    " `AGENT_MODEL` or `review.model`."
)
CLOSED = "This pull request is closed. Reopen it and ask again, or ask on an open one."
SUSPENDED = (
    f"Questions get no answer while the policy has `suspend: true`. {_OPERATOR} can lift that."
    " Then ask again."
)
HELD = "Questions get no answer while the review awaits a maintainer. Ask again after that."
NO_CODE = (
    f"{_NO_ANSWER} The code could not be fetched. Ask again. If it keeps failing, whoever runs"
    " pullwarden can find the reason in its log."
)
UNFINISHED = f"{_NO_ANSWER} The model did not finish one. Ask again, with a narrower question."
INTERRUPTED = f"{_NO_ANSWER} The work was interrupted. Ask again later."
GAVE_UP = (
    f"{_NO_ANSWER} The work kept failing. Ask again later. {_OPERATOR} can find the reason in its"
    " log."
)

_UNCHECKED = "*The model wrote this code. It was not checked against the repository.*"


def stopped(blocker: Blocker, now: float) -> str:
    if blocker.cause is Cause.PROVIDER:
        remedy = "Ask again in a few minutes."
    elif blocker.wait(now) is None:
        remedy = "Then ask again."
    else:
        when = "next month" if blocker.shortfall else "tomorrow"
        remedy = f"Ask again {when} (UTC). {_OPERATOR} can also raise it under `budget`."
    return f"{_NO_ANSWER} {blocker.message} {remedy}"


def answer(said: Answer, pull: PullRequest, model: ModelName) -> str:
    checked = " The linked code was checked against the repository." * bool(said.citations)
    return paragraphs(
        defuse_comment(said.prose, caption=_UNCHECKED),
        *(_cited(it, pull) for it in said.citations),
        _how_to_dismiss(said.wrong_finding) if said.wrong_finding else "",
        f"<sub>A model ({code(str(model))}) wrote this answer about {pull.head_sha[:7]}, and can"
        f" be wrong.{checked}</sub>",
    )


def _cited(citation: Citation, pull: PullRequest) -> str:
    first, last = citation.lines[0], citation.lines[-1]
    place = f"{citation.path}:{first}" + f"-{last}" * (first != last)
    link = f"[{code(place)}]({pull.link_to(citation.commit, citation.path, first, last)})"
    when = ", before this change" * citation.is_before_change
    # Quoted, so that no bot finds a command or a marker at the start of a line.
    return paragraphs(f"{link}{when}:", quoted(fenced(citation.code)))


def _how_to_dismiss(finding: str) -> str:
    return paragraphs(
        "The model agrees that the finding is wrong, but cannot dismiss it. Someone with write"
        " permission can, with this comment. A reason may follow, after a colon.",
        fenced(f"@pullwarden dismiss {finding}"),
    )
