"""Reading and writing trees, commits and refs."""

from ...loopback import Response
from .. import shapes
from ..refusals import Refusal, not_found
from .contents import get_tree
from .routing import route


@route("POST", "~/git/trees", "contents:write")
def create_tree(call):
    git = call.repo.git
    if git.describe(call.body["base_tree"]) != (call.body["base_tree"], "tree"):
        raise Refusal(422, "base_tree is not a valid tree oid")
    git.write("read-tree", call.body["base_tree"])
    for entry in call.body["tree"]:
        if entry["path"].startswith(".github/workflows/"):
            call.caller.require(call.repo, "workflows:write")
        blob = git.write("hash-object", "-w", "--stdin", stdin=entry["content"].encode())
        listed = f"{entry['mode']} {blob}\t{entry['path']}\0".encode()
        git.write("update-index", "-z", "--index-info", stdin=listed)
    return Response(201, get_tree(call, git.write("write-tree")))


@route("POST", "~/git/commits", "contents:write")
def create_commit(call):
    repo, body = call.repo, call.body
    sha = repo.git.commit(
        body["parents"], {}, body["message"], call.caller.login, start_from=body["tree"]
    )
    return Response(201, get_commit(call, sha))


@route("GET", "~/git/commits/([0-9a-f]{40})", "contents:read")
def get_commit(call, sha):
    repo = call.repo
    if repo.git.describe(sha) != (sha, "commit"):
        raise not_found()
    [commit] = repo.git.log(f"{sha}^!")
    url, page = f"{repo.url}/git/commits/{sha}", f"{repo.html_url}/commit/{sha}"
    person = {
        "name": commit.author,
        "email": "bot@example.com",
        "date": shapes.timestamp(call.hub.clock()),
    }
    unsigned = {"verified": False, "reason": "unsigned"} | dict.fromkeys(
        ("signature", "payload", "verified_at")
    )
    return {
        "sha": sha,
        "node_id": f"C_{sha}",
        "url": url,
        "html_url": page,
        "author": person,
        "committer": person,
        "verification": unsigned,
        "message": commit.message,
        "tree": {"sha": commit.tree, "url": f"{repo.url}/git/trees/{commit.tree}"},
        "parents": [{"sha": it, "url": url, "html_url": page} for it in commit.parents],
    }


@route("PATCH", "~/git/refs/heads/(.+)", "contents:write")
def update_ref(call, branch):
    repo, sha = call.repo, call.body["sha"]
    if branch not in repo.branches:
        raise Refusal(422, "Reference does not exist")
    if repo.git.log(f"{sha}..{repo.branches[branch]}") and not call.body.get("force"):
        raise Refusal(422, "Update is not a fast forward")
    repo.move_branch(branch, sha)
    for pr in repo.pulls:
        if pr.branch == branch and not pr.fork and pr.state == "open" and pr.head_sha != sha:
            pr.synchronize(sha, call.caller.login)
    return get_ref(call, branch)


@route("POST", "~/git/refs", "contents:write")
def create_ref(call):
    repo, ref, sha = call.repo, call.body["ref"], call.body["sha"]
    if not ref.startswith("refs/heads/"):
        raise Refusal(422, "Reference name must start with 'refs/' and have at least two slashes.")
    if (branch := ref.removeprefix("refs/heads/")) in repo.branches:
        raise Refusal(422, "Reference already exists")
    if repo.git.describe(sha) != (sha, "commit"):
        raise Refusal(422, "Object does not exist")
    repo.move_branch(branch, sha)
    return Response(201, get_ref(call, branch))


@route("GET", "~/git/ref/heads/(.+)", "contents:read")
def get_ref(call, branch):
    repo = call.repo
    if (sha := repo.branches.get(branch)) is None:
        raise not_found()
    target = {"type": "commit", "sha": sha, "url": f"{repo.url}/git/commits/{sha}"}
    url = f"{repo.url}/git/refs/heads/{branch}"
    return {"ref": f"refs/heads/{branch}", "node_id": f"R_{sha}", "url": url, "object": target}
