"""Commit statuses."""

from ...loopback import Response
from .. import merge_box, shapes
from ..records import CommitStatus
from ..refusals import Refusal, check_fields, check_sizes
from .routing import route

FIELDS = {
    "state": ("error", "failure", "pending", "success"),
    **dict.fromkeys(["context", "description", "target_url"], str),
}


@route("POST", "~/statuses/([^/]+)", "statuses:write")
def create_status(call, sha):
    hub, repo, body = call.hub, call.repo, call.body
    check_fields(body, FIELDS, required=["state"])
    check_sizes(body, {"description": 140, "context": 255})
    if any(ord(character) > 0xFFFF for character in body.get("description", "")):
        raise Refusal(422, "Validation failed: Description doesn't accept 4-byte Unicode")
    if repo.git.describe(sha) != (sha, "commit"):
        raise Refusal(422, f"No commit found for SHA: {sha}")
    given = {name: body[name] for name in body.keys() & FIELDS}
    status = CommitStatus(hub.next_id(), hub.clock(), **given)
    merge_box.commit(repo, sha).statuses.append(status)
    repo.announce_status(sha, status, call.caller.login)
    creator = shapes.user(hub, call.caller.login)
    return Response(201, shapes.commit_status(repo, sha, status) | {"creator": creator})


@route("GET", "~/commits/(.+)/status", "statuses:read")
def combined_status(call, ref):
    repo = call.repo
    sha = repo.git.resolve(f"{ref}^{{commit}}")
    if sha is None:
        raise Refusal(404, f"No commit found for SHA: {ref}")
    latest = merge_box.commit(repo, sha).latest_statuses
    states = {"failure" if it.state == "error" else it.state for it in latest}
    page = call.page(latest, lambda it: shapes.commit_status(repo, sha, it), under="statuses")
    page.body.update(
        state=next((it for it in ("failure", "pending", "success") if it in states), "pending"),
        sha=sha,
        repository=shapes.repository(repo),
        commit_url=f"{repo.url}/commits/{sha}",
        url=f"{repo.url}/commits/{sha}/status",
    )
    return page
