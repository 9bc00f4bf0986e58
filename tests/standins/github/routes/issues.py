"""Issues, and the comments and reactions that pull requests share with them."""

from ...loopback import Response
from .. import shapes
from ..records import Reaction
from ..refusals import Refusal, check_fields, not_found
from .routing import route

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


@route("GET", r"~/issues/(\d+)")
def get_issue(call, number):
    return shapes.issue(_readable(call, number))


@route("GET", r"~/issues/(\d+)/comments")
def list_comments(call, number):
    issue = _readable(call, number)
    since = call.query.get("since", "")
    comments = [it for it in issue.comments if shapes.timestamp(it.created_at) >= since]
    return call.page(comments, lambda comment: shapes.comment(issue, comment))


@route("GET", r"~/issues/(\d+)/reactions", "issues:read")
def list_reactions(call, number):
    content = call.query.get("content")
    reactions = [it for it in call.issue(number).reactions if content in (None, it.content)]
    return call.page(reactions, lambda reaction: shapes.reaction(call.hub, reaction))


@route("POST", r"~/issues/(\d+)/reactions", "issues:write")
def create_reaction(call, number):
    hub, reactions = call.hub, call.issue(number).reactions
    check_fields(call.body, {"content": REACTIONS}, required=["content"])
    author, content = call.caller.login, call.body["content"]
    for reaction in reactions:
        if (reaction.author, reaction.content) == (author, content):
            return shapes.reaction(hub, reaction)
    reactions.append(Reaction(hub.next_id(), author, content, hub.clock()))
    return Response(201, shapes.reaction(hub, reactions[-1]))


@route("DELETE", r"~/issues/(\d+)/reactions/(\d+)", "issues:write")
def delete_reaction(call, number, reaction_id):
    reactions = call.issue(number).reactions
    reaction = next((it for it in reactions if it.id == int(reaction_id)), None)
    if reaction is None:
        raise not_found()
    if reaction.author != call.caller.login:
        raise Refusal(403, "Only its author can delete a reaction.")
    reactions.remove(reaction)
    return Response(204)


def _readable(call, number):
    issue = call.issue(number)
    needs = ["issues:read", "pull_requests:read"] if issue.is_pull else ["issues:read"]
    call.caller.require(call.repo, *needs)
    return issue
