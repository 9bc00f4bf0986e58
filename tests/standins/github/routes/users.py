"""What a person who has authorised the App may ask, and taking their token back."""

from ...loopback import Response
from .. import shapes
from ..auth import LEVELS
from ..refusals import Refusal, check_fields, not_found
from .routing import route


@route("GET", "/user")
def get_user(call):
    if call.caller.kind != "person":
        raise Refusal(403, "Resource not accessible by integration")
    profile = dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"])
    counts = dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0)
    times = dict.fromkeys(["created_at", "updated_at"], shapes.timestamp(0))
    return shapes.user(call.hub, call.caller.login) | profile | counts | times


@route("GET", "/user/installations")
def list_user_installations(call):
    theirs = {repo.installation for repo in _explicitly_theirs(call)}
    found = [it for it in call.hub.installations.values() if it.id in theirs]
    return call.page(found, lambda it: shapes.installation(call.hub, it), under="installations")


@route("GET", r"/user/installations/(\d+)/repositories")
def list_user_repositories(call, number):
    repos = [repo for repo in _explicitly_theirs(call) if repo.installation == int(number)]
    if not repos or int(number) not in call.hub.installations:
        raise not_found()
    if call.hub.installations[int(number)].suspended:
        raise Refusal(403, "This installation has been suspended")

    def shape(repo):
        level = LEVELS[repo.collaborators[call.caller.login]]
        may = {"pull": True, "push": level >= LEVELS["write"], "admin": level >= LEVELS["admin"]}
        return shapes.repository(repo) | {"permissions": may}

    return call.page(repos, shape, under="repositories")


@route("DELETE", "/applications/([^/]+)/token")
def revoke_user_token(call, client_id):
    if call.caller.kind != "client" or client_id != call.hub.oauth.client_id:
        raise not_found()
    check_fields(call.body, {"access_token": str}, required=["access_token"])
    if not call.hub.credentials.revoke_user_token(call.body["access_token"]):
        raise not_found()
    return Response(204)


def _explicitly_theirs(call):
    """That anyone may read a public repository does not list it here."""
    if not call.caller.through_app:
        raise Refusal(403, "You must authenticate with an access token authorized to a GitHub App")
    return [it for it in call.hub.repositories.values() if call.caller.login in it.collaborators]
