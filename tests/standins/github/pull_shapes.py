"""GitHub's JSON for pull requests, their reviews and their checks."""

from . import shapes
from .shapes import identity, timestamp

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


def listed_pull(pr):
    """A pull request as lists show it, without the counts."""
    repo = pr.repo
    issue_url = f"{repo.url}/issues/{pr.number}"
    related = {
        "issue": issue_url,
        "comments": f"{issue_url}/comments",
        "commits": f"{pr.url}/commits",
        "review_comments": f"{pr.url}/comments",
        "review_comment": f"{repo.url}/pulls/comments{{/number}}",
        "statuses": f"{repo.url}/statuses/{pr.head_sha}",
    }
    base_repo = shapes.repository(repo)
    return {
        **identity("PR", pr.id),
        **shapes.conversation(pr),
        "draft": pr.draft,
        "base": _branch(base_repo, pr.base, pr.base_sha),
        "head": _branch(fork(pr) if pr.fork else base_repo, pr.branch, pr.head_sha),
        "merged_at": pr.merged_at and timestamp(pr.merged_at),
        "merge_commit_sha": None,
        "auto_merge": None,
        "url": pr.url,
        **shapes.diff_links(pr),
        **{f"{name}_url": url for name, url in related.items()},
        "_links": _hrefs(self=pr.url, html=pr.html_url, **related),
    }


def pull(pr):
    changes = pr.diff().values()
    return listed_pull(pr) | {
        "additions": sum(change.count("+") for change in changes),
        "deletions": sum(change.count("-") for change in changes),
        "changed_files": len(changes),
        "commits": len(pr.commits),
        "comments": len(pr.comments),
        "review_comments": len(pr.review_comments),
        "merged": pr.merged_at is not None,
        "merged_by": None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def changed_file(repo, sha, change):
    shape = {
        "filename": change.path,
        "status": change.status,
        "sha": change.sha,
        "additions": change.count("+"),
        "deletions": change.count("-"),
        "changes": change.count("+") + change.count("-"),
        "blob_url": f"{repo.html_url}/blob/{sha}/{change.path}",
        "raw_url": f"{repo.html_url}/raw/{sha}/{change.path}",
        "contents_url": f"{repo.url}/contents/{change.path}?ref={sha}",
    }
    if 0 < len(change.patch) <= 500_000:
        shape["patch"] = change.patch
    if change.status == "renamed":
        shape["previous_filename"] = change.previous_path
    return shape


def commit(repo, record):
    url = f"{repo.url}/commits/{record.sha}"
    signature = {"name": record.author, "email": record.email, "date": timestamp(record.time)}
    # GitHub signs what a bot commits through its API. Whatever was pushed has only a name on it.
    is_signed = record.author.endswith("[bot]") and record.sha not in repo.forged
    return {
        "sha": record.sha,
        "node_id": f"C_{record.sha}",
        "commit": {
            "message": record.message,
            "author": signature,
            "committer": signature,
            "tree": {"sha": record.tree, "url": f"{repo.url}/git/trees/{record.tree}"},
            "comment_count": 0,
            "url": f"{repo.url}/git/commits/{record.sha}",
            "verification": {
                "verified": is_signed,
                "reason": "valid" if is_signed else "unsigned",
                "signature": None,
                "payload": None,
                "verified_at": None,
            },
        },
        "author": shapes.user(repo.hub, record.author),
        "committer": shapes.user(repo.hub, "web-flow" if is_signed else record.author),
        "parents": [{"sha": sha, "url": f"{repo.url}/commits/{sha}"} for sha in record.parents],
        "url": url,
        "html_url": f"{repo.html_url}/commit/{record.sha}",
        "comments_url": f"{url}/comments",
    }


def review(pr, record):
    html_url = f"{pr.html_url}#pullrequestreview-{record.id}"
    shape = {
        **identity("PRR", record.id),
        **shapes.authorship(pr.repo, record.author),
        "body": record.body,
        "state": record.state,
        "commit_id": record.commit_id,
        "html_url": html_url,
        "pull_request_url": pr.url,
        "_links": _hrefs(html=html_url, pull_request=pr.url),
    }
    if record.state != "PENDING":
        shape["submitted_at"] = timestamp(record.created_at)
    return shape


def review_comment(pr, record):
    url = f"{pr.repo.url}/pulls/comments/{record.id}"
    html_url = f"{pr.html_url}#discussion_r{record.id}"
    line = pr.current_line(record)
    shape = {
        **identity("PRRC", record.id),
        **shapes.authorship(pr.repo, record.author),
        "pull_request_review_id": record.review.id,
        "body": record.body,
        "path": record.path,
        "diff_hunk": record.diff_hunk,
        "commit_id": pr.head_sha if line else record.commit_id,
        "original_commit_id": record.commit_id,
        "line": line,
        "original_line": record.line,
        "side": record.side,
        "start_line": line and record.start_line and record.start_line + line - record.line,
        "original_start_line": record.start_line,
        "start_side": record.start_side,
        "created_at": timestamp(record.review.created_at),
        "updated_at": timestamp(record.review.created_at),
        "url": url,
        "html_url": html_url,
        "pull_request_url": pr.url,
        "_links": _hrefs(self=url, html=html_url, pull_request=pr.url),
        "reactions": {
            "url": f"{url}/reactions",
            "total_count": len(record.reactions),
            **{name: record.reactions.count(name) for name in REACTIONS},
        },
    }
    if record.in_reply_to:  # A thread's first comment has no such field, not even a null one.
        shape["in_reply_to_id"] = record.in_reply_to
    if line is None:  # The API description lets an outdated comment omit it, but not null it.
        del shape["line"]
    return shape


def check_run(repo, run):
    url = f"{repo.url}/check-runs/{run.id}"
    return {
        **identity("CR", run.id),
        "name": run.name,
        "head_sha": run.head_sha,
        "external_id": run.external_id,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": timestamp(run.started_at),
        "completed_at": timestamp(run.completed_at),
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text,
            "annotations_count": len(run.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "app": shapes.app(repo.hub, run.app_id),
        "check_suite": {"id": _suite_id(run.head_sha, run.app_id)},
        "pull_requests": pulls_at(repo, run.head_sha),
        "url": url,
        "html_url": f"{repo.html_url}/runs/{run.id}",
        "details_url": run.details_url,
    }


def check_suite(repo, sha, app_id):
    return {
        **identity("CS", _suite_id(sha, app_id)),
        "head_sha": sha,
        "head_branch": next((name for name, tip in repo.branches.items() if tip == sha), None),
        "status": "queued",
        "conclusion": None,
        "app": shapes.app(repo.hub, app_id),
        "pull_requests": pulls_at(repo, sha),
    }


def _suite_id(sha, app_id):
    return shapes.stable_id(f"{app_id}/{sha}")


def pulls_at(repo, sha):
    """The open pull requests that a check belongs to. GitHub leaves out those from forks."""
    brief = {"id": repo.id, "name": repo.name, "url": repo.url}
    return [
        {
            "id": pr.id,
            "number": pr.number,
            "url": pr.url,
            "head": {"ref": pr.branch, "sha": sha, "repo": brief},
            "base": {"ref": pr.base, "sha": pr.base_sha, "repo": brief},
        }
        for pr in repo.pulls
        if pr.head_sha == sha and pr.state == "open" and not pr.fork
    ]


def _branch(repository, ref, sha):
    owner = repository["owner"]
    label = f"{owner['login']}:{ref}"
    return {"label": label, "ref": ref, "sha": sha, "user": owner, "repo": repository}


def fork(pr):
    """The author's copy. It is not served: its commits are reached through the base repository."""
    hub, full_name = pr.hub, f"{pr.author}/{pr.repo.name}"
    return shapes.repository(pr.repo) | {
        **identity("R", shapes.stable_id(full_name)),
        "full_name": full_name,
        "owner": shapes.user(hub, pr.author),
        "fork": True,
        "url": f"{hub.url}/repos/{full_name}",
        "html_url": f"{hub.origin}/{full_name}",
        "clone_url": f"{hub.origin}/{full_name}.git",
    }


def _hrefs(**urls):
    return {name: {"href": url} for name, url in urls.items()}
