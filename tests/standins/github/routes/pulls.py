"""Listing, opening, reading and editing pull requests."""

from ...loopback import Response
from .. import pull_shapes
from ..diffs import pull_diff
from ..refusals import check_fields, not_found, validation_failed
from .routing import route

LIST_CHOICES = {
    "state": ("open", "closed", "all"),
    "sort": ("created", "updated"),
    "direction": ("asc", "desc"),
}
TEXT_SIZES = {"title": 256, "body": 65_536}


@route("GET", "~/pulls", "pull_requests:read")
def list_pulls(call):
    query = call.query
    check_fields(query, LIST_CHOICES)
    pulls = [
        pr
        for pr in call.repo.pulls
        if query.get("state", "open") in ("all", pr.state)
        and query.get("base") in (None, pr.base)
        and query.get("head") in (None, f"{pr.author if pr.fork else pr.repo.owner}:{pr.branch}")
    ]
    sort = query.get("sort", "created")
    # Only the default sort runs newest first unless told to.
    direction = query.get("direction", "desc" if sort == "created" else "asc")
    pulls.sort(key=lambda pr: (getattr(pr, f"{sort}_at"), pr.number), reverse=direction == "desc")
    return call.page(pulls, pull_shapes.listed_pull)


@route("POST", "~/pulls", "pull_requests:write")
def create_pull(call):
    repo, body = call.repo, call.body
    check_fields(body, {"title": str, "body": str, "head": str, "base": str})
    _check_text(body, title="")
    for name in ("head", "base"):
        if body.get(name) not in repo.branches:
            raise validation_failed("PullRequest", name, f"{name} is invalid")
    branch, base = body["head"], body["base"]
    if any((pr.branch, pr.base, pr.state) == (branch, base, "open") for pr in repo.pulls):
        reason = f"A pull request already exists for {repo.owner}:{branch}."
        raise validation_failed("PullRequest", "head", reason)
    if not repo.git.since(repo.branches[base], repo.branches[branch]):
        raise validation_failed("PullRequest", "head", f"No commits between {base} and {branch}")
    source = {"head_sha": repo.branches[branch], "branch": branch, "base": base}
    pr = repo.open_pull(body["title"], body.get("body"), author=call.caller.login, **source)
    return Response(201, pull_shapes.pull(pr))


@route("GET", r"~/pulls/(\d+)", "pull_requests:read")
def get_pull(call, number):
    pr = call.pull(number)
    return pr.lagging() or pull_shapes.pull(pr)


@route("PATCH", r"~/pulls/(\d+)", "pull_requests:write")
def update_pull(call, number):
    pr, body, by = call.pull(number), call.body, call.caller.login
    pr.edits.append(body)
    check_fields(body, {"title": str, "body": str, "base": str, "state": ("open", "closed")})
    _check_text(body, pr.title)
    if body.get("base", pr.base) not in call.repo.branches:
        raise validation_failed("PullRequest", "base", "The base branch was not found")

    pr.edit(by=by, **{name: body[name] for name in TEXT_SIZES if name in body})
    if body.get("base", pr.base) != pr.base:
        pr.retarget(body["base"], by)
    if body.get("state", pr.state) != pr.state:
        (pr.close if pr.state == "open" else pr.reopen)(by)
    return pull_shapes.pull(pr)


@route("GET", r"~/pulls/(\d+)/files", "pull_requests:read")
def list_files(call, number):
    pr = call.pull(number)
    changes = list(pr.diff().values())[:3000]
    return call.page(changes, lambda it: pull_shapes.changed_file(pr.repo, pr.head_sha, it))


@route("GET", r"~/compare/([0-9a-f]{40})\.\.\.([0-9a-f]{40})", "contents:read")
def compare(call, base, head):
    """Only the commits are paged. The files are those changed since the merge base."""
    repo, git = call.repo, call.repo.git
    if not (git.resolve(f"{base}^{{commit}}") and git.resolve(f"{head}^{{commit}}")):
        raise not_found()
    ahead, behind = git.since(base, head), git.since(head, base)
    merge_base = git.read("merge-base", base, head).decode().strip()
    changes = list(pull_diff(repo.path, base, head).values())[:300]
    page = f"{repo.html_url}/compare/{base}...{head}"
    return {
        "url": f"{repo.url}/compare/{base}...{head}",
        "html_url": page,
        "permalink_url": page,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "base_commit": pull_shapes.commit(repo, *git.log("-1", base)),
        "merge_base_commit": pull_shapes.commit(repo, *git.log("-1", merge_base)),
        "status": ["identical", "ahead", "behind", "diverged"][bool(ahead) + 2 * bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [
            pull_shapes.commit(repo, it) for it in ahead[: int(call.query.get("per_page", 250))]
        ],
        "files": [pull_shapes.changed_file(repo, head, it) for it in changes],
    }


@route("GET", r"~/pulls/(\d+)/commits", "pull_requests:read")
def list_commits(call, number):
    commits = call.pull(number).commits[:250]
    return call.page(commits, lambda commit: pull_shapes.commit(call.repo, commit))


def _check_text(body, title):
    for name, limit in TEXT_SIZES.items():
        if len(body.get(name, "")) > limit:
            reason = f"{name} is too long (maximum is {limit} characters)"
            raise validation_failed("PullRequest", name, reason)
    if not body.get("title", title).strip():
        raise validation_failed("PullRequest", "title", "title can't be blank")
