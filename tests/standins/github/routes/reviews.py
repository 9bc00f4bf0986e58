"""Reviews and their inline comments."""

from ...loopback import Response
from .. import pull_shapes, shapes
from ..anchors import anchor_error
from ..refusals import (
    Refusal,
    body_error,
    check_comment,
    check_fields,
    not_found,
    validation_failed,
)
from .routing import route

STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
REVIEW_FIELDS = {"body": str, "commit_id": str, "event": tuple(STATES), "comments": list}
COMMENT_FIELDS = {
    **dict.fromkeys(["path", "body"], str),
    **dict.fromkeys(["line", "start_line"], int),
    **dict.fromkeys(["side", "start_side"], ("LEFT", "RIGHT")),
}


@route("GET", r"~/pulls/(\d+)/reviews", "pull_requests:read")
def list_reviews(call, number):
    pr = call.pull(number)
    reviews = [review for review in pr.reviews if review.is_visible_to(call.caller.login)]
    return call.page(reviews, lambda review: pull_shapes.review(pr, review))


@route("GET", r"~/pulls/(\d+)/comments", "pull_requests:read")
def list_review_comments(call, number):
    pr = call.pull(number)
    since = call.query.get("since", "")
    comments = [
        it
        for it in sorted(pr.review_comments, key=lambda it: it.id)
        if it.review.state != "PENDING" and shapes.timestamp(it.review.created_at) > since
    ]
    return call.page(comments, lambda comment: pull_shapes.review_comment(pr, comment))


@route("GET", r"~/pulls/(\d+)/reviews/(\d+)", "pull_requests:read")
def get_review(call, number, review_id):
    pr = call.pull(number)
    for review in pr.reviews:
        if review.id == int(review_id) and review.is_visible_to(call.caller.login):
            return pull_shapes.review(pr, review)
    raise not_found()


@route("POST", r"~/pulls/(\d+)/comments", "pull_requests:write")
def create_reply(call, number):
    """Only the form with `in_reply_to` is served. It must name the first comment of a thread."""
    pr, by, resource = call.pull(number), call.caller.login, "PullRequestReviewComment"
    check_fields(call.body, {"in_reply_to": int}, required=["in_reply_to"])
    check_comment(call.body, resource)
    thread = next((it for it in pr.threads if it.comments[0].id == call.body["in_reply_to"]), None)
    if thread is None:
        raise validation_failed(resource, "in_reply_to", "in_reply_to is invalid")
    if reason := "Issue is locked" if pr.locked else _review_error(pr, by, "PENDING", ""):
        raise validation_failed(resource, "pull_request_review_id", reason)
    return Response(201, pull_shapes.review_comment(pr, pr.reply(thread, call.body["body"], by)))


@route("POST", r"~/pulls/(\d+)/reviews", "pull_requests:write")
def create_review(call, number):
    pr, by = call.pull(number), call.caller.login
    check_fields(call.body, REVIEW_FIELDS)
    text, comments = call.body.get("body", ""), call.body.get("comments", [])
    for comment in comments:
        check_fields(comment, COMMENT_FIELDS, required=("path", "body"))
    state = STATES.get(call.body.get("event"), "PENDING")
    commit_id = call.body.get("commit_id", pr.head_sha)
    reason = _review_error(pr, by, state, text) or _comments_error(pr, commit_id, comments)
    if reason:
        # Here alone the errors are strings, and they do not say which comment is at fault.
        raise Refusal(422, "Unprocessable Entity", errors=[reason])
    review = pr.post_review(text, by, comments=comments, state=state, commit_id=commit_id)
    return pull_shapes.review(pr, review)


def _review_error(pr, by, state, text):
    if any(review.state == "PENDING" and review.author == by for review in pr.reviews):
        return "User can only have one pending review per pull request"
    if state in ("APPROVED", "CHANGES_REQUESTED") and by == pr.author:
        return "Can not approve or request changes on your own pull request"
    return body_error(text, required=state in ("COMMENTED", "CHANGES_REQUESTED"))


def _comments_error(pr, commit_id, comments):
    if commit_id not in pr.heads + [commit.sha for commit in pr.commits]:
        return "The commitOID is not part of the pull request"
    for comment in comments:
        misplaced = anchor_error(pr.repo.path, pr.base_sha, commit_id, comment)
        if reason := misplaced or body_error(comment["body"], required=True):
            return reason
    return None
