"""The App, its installations and tokens, and the repositories that they reach."""

from ...loopback import Response
from .. import shapes
from ..auth import LEVELS, TOKEN_SECONDS
from ..refusals import Refusal, check_fields, check_sizes, not_found
from .routing import route


@route("GET", "/app", for_app=True)
def get_app(call):
    count = len(call.hub.installations)
    return shapes.app(call.hub, call.hub.app_id) | {"installations_count": count}


@route("GET", "/app/installations", for_app=True)
def list_installations(call):
    installations = list(call.hub.installations.values())
    return call.page(installations, lambda record: shapes.installation(call.hub, record))


@route("GET", r"/app/installations/(\d+)", for_app=True)
def get_installation(call, number):
    return shapes.installation(call.hub, _installation(call, number))


@route("GET", "~/installation", for_app=True)
def get_repository_installation(call):
    return get_installation(call, call.repo.installation)


@route("POST", r"/app/installations/(\d+)/access_tokens", for_app=True)
def create_token(call, number):
    hub, installation = call.hub, _installation(call, number)
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    check_fields(call.body, {"permissions": dict, "repositories": list, "repository_ids": list})
    check_sizes(call.body, {"repositories": 500, "repository_ids": 500})
    permissions = call.body.get("permissions") or None
    for name, level in (permissions or {}).items():
        if level not in LEVELS or LEVELS[level] > LEVELS[hub.granted(installation.id).get(name)]:
            raise Refusal(422, "The permissions requested are not granted to this installation.")
    chosen = _chosen_repositories(call, installation)
    ids = {repo.id for repo in chosen} or None
    grant = {
        "token": hub.credentials.for_installation(installation.id, permissions, ids),
        "expires_at": shapes.timestamp(hub.clock() + TOKEN_SECONDS),
        "permissions": dict(permissions or hub.granted(installation.id)),
        "repository_selection": "selected",
    }
    if chosen:
        grant["repositories"] = [shapes.repository(repo) for repo in chosen]
    return Response(201, grant)


@route("DELETE", "/installation/token")
def revoke_token(call):
    call.caller.expires_at = 0
    return Response(204)


@route("GET", "/installation/repositories")
def list_installation_repositories(call):
    if call.caller.kind != "installation":
        raise Refusal(403, "You must authenticate with an installation access token.")
    return call.page(_reachable(call), shapes.repository, under="repositories")


@route("GET", "/orgs/([^/]+)/repos")
def list_organization_repositories(call, owner):
    owner = owner.casefold()
    theirs = [repo for repo in call.hub.repositories.values() if repo.owner.casefold() == owner]
    # An owner who is also a collaborator is a person.
    if not theirs or any(owner in repo.collaborators for repo in theirs):
        raise not_found()
    owned = [repo for repo in _reachable(call) if repo.owner.casefold() == owner]
    return call.page(owned, shapes.repository)


@route("GET", "/users/([^/]+)/repos")
def list_public_repositories(call, owner):
    owned = [it for it in call.hub.repositories.values() if it.owner.casefold() == owner.casefold()]
    if not owned:
        raise not_found()
    return call.page([repo for repo in owned if not repo.private], shapes.repository)


@route("GET", "/user/repos")
def list_own_repositories(call):
    if call.caller.kind != "person":
        raise Refusal(403, "Resource not accessible by integration")
    own = [repo for repo in _reachable(call) if call.caller.login in repo.collaborators]
    return call.page(own, shapes.repository)


@route("GET", "~", "metadata:read")
def get_repository(call):
    return shapes.repository(call.repo)


@route("GET", "~/collaborators/([^/]+)/permission", "metadata:read")
def get_permission(call, login):
    # Anyone may read a public repository, and GitHub reports that as a permission.
    role = call.repo.collaborators.get(login, "none" if call.repo.private else "read")
    user = shapes.user(call.hub, login) | {"role_name": role}
    # `permission` knows only the legacy roles.
    legacy = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": legacy, "role_name": role, "user": user}


def _installation(call, number):
    if int(number) not in call.hub.installations:
        raise not_found()
    return call.hub.installations[int(number)]


def _reachable(call):
    return [repo for repo in call.hub.repositories.values() if call.caller.reaches(repo)]


def _chosen_repositories(call, installation):
    own = [repo for repo in call.hub.repositories.values() if repo.installation == installation.id]
    known = {repo.id: repo for repo in own} | {repo.name.casefold(): repo for repo in own}
    names = [str(name).casefold() for name in call.body.get("repositories", [])]
    wanted = names + call.body.get("repository_ids", [])
    if not all(key in known for key in wanted):
        raise Refusal(422, "A repository does not exist or is not accessible to the installation.")
    return [known[key] for key in wanted]
