"""Issues, and the comments and reactions that pull requests share with them."""

from ...loopback import Response
from .. import shapes
from ..records import Reaction
from ..refusals import Refusal, check_comment, check_fields, moved_to, not_found
from .routing import route

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


@route("GET", r"~/issues/(\d+)")
def get_issue(call, number):
    moved = call.issue(number).transferred_to
    if moved is None:
        return shapes.issue(_permitted(call, number, "read"))
    if not call.caller.reaches(moved.repo):
        raise not_found()
    return moved_to(moved.url)


@route("GET", r"~/issues/(\d+)/comments")
def list_comments(call, number):
    issue = _permitted(call, number, "read")
    since = call.query.get("since", "")
    comments = [it for it in issue.comments if shapes.timestamp(it.created_at) >= since]
    return call.page(comments, lambda comment: shapes.comment(issue, comment))


@route("POST", r"~/issues/(\d+)/comments")
def create_comment(call, number):
    issue = _permitted(call, number, "write")
    check_comment(call.body, "IssueComment")
    if issue.locked:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    return Response(201, shapes.comment(issue, issue.comment(call.body["body"], call.caller.login)))


@route("GET", r"~/issues/(\d+)/events")
def list_events(call, number):
    issue = _permitted(call, number, "read")
    return call.page(issue.events, lambda event: shapes.issue_event(call.repo, event))


@route("GET", r"~/issues/(\d+)/reactions")
def list_reactions(call, number):
    issue, content = _permitted(call, number, "read"), call.query.get("content")
    reactions = [it for it in issue.reactions if content in (None, it.content)]
    return call.page(reactions, lambda reaction: shapes.reaction(call.hub, reaction))


@route("POST", r"~/issues/(\d+)/reactions")
def create_reaction(call, number):
    hub, reactions = call.hub, _permitted(call, number, "write").reactions
    check_fields(call.body, {"content": REACTIONS}, required=["content"])
    author, content = call.caller.login, call.body["content"]
    for reaction in reactions:
        if (reaction.author, reaction.content) == (author, content):
            return shapes.reaction(hub, reaction)
    reactions.append(Reaction(hub.next_id(), author, content, hub.clock()))
    return Response(201, shapes.reaction(hub, reactions[-1]))


@route("DELETE", r"~/issues/(\d+)/reactions/(\d+)")
def delete_reaction(call, number, reaction_id):
    reactions = _permitted(call, number, "write").reactions
    reaction = next((it for it in reactions if it.id == int(reaction_id)), None)
    if reaction is None:
        raise not_found()
    if reaction.author != call.caller.login:
        raise Refusal(403, "Only its author can delete a reaction.")
    reactions.remove(reaction)
    return Response(204)


def _permitted(call, number, level):
    """GitHub goes by what the number names, though the path says "issues"."""
    issue = call.issue(number)
    call.caller.require(call.repo, f"{'pull_requests' if issue.is_pull else 'issues'}:{level}")
    return issue
