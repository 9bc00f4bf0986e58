"""GitHub's JSON for accounts, Apps, repositories and issues, in replies and webhooks alike."""

import zlib
from datetime import UTC, datetime

ACTIONS_APP_ID = 15368

# The API description requires all of these links, though no client here follows them.
USER_LINKS = (
    "avatar events followers following gists organizations received_events repos starred "
    "subscriptions"
)
REPOSITORY_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents "
    "contributors deployments downloads events forks git_commits git_refs git_tags hooks "
    "issue_comment issue_events issues keys labels languages merges milestones notifications "
    "pulls releases stargazers statuses subscribers subscription tags teams trees git ssh svn"
)
REPOSITORY_COUNTS = (
    "forks forks_count network_count open_issues open_issues_count size stargazers_count "
    "subscribers_count watchers watchers_count"
)
REPOSITORY_FEATURES = "has_discussions has_downloads has_issues has_pages has_projects has_wiki"


def timestamp(seconds):
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def stable_id(name):
    return zlib.crc32(name.encode()) >> 1


def identity(prefix, number):
    return {"id": number, "node_id": f"{prefix}_{number}"}


def links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def user(hub, login, kind="User"):
    url = f"{hub.url}/users/{login}"
    return {
        "login": login,
        **identity("U", stable_id(login)),
        "type": "Bot" if login.endswith("[bot]") else kind,
        "site_admin": False,
        "gravatar_id": "",
        "url": url,
        "html_url": f"{hub.origin}/{login}",
        **links(url, USER_LINKS),
    }


def organization(hub, login):
    return {"login": login, **identity("O", stable_id(login)), "url": f"{hub.url}/orgs/{login}"}


def authorship(repo, login):
    association = "COLLABORATOR" if login in repo.collaborators else "NONE"
    return {"user": user(repo.hub, login), "author_association": association}


def app(hub, app_id):
    slug = {hub.app_id: hub.slug, ACTIONS_APP_ID: "github-actions"}.get(app_id, "other-app")
    return {
        **identity("A", app_id),
        "slug": slug,
        "name": slug,
        "owner": user(hub, "acme", "Organization"),
        "description": None,
        "external_url": f"{hub.origin}/apps/{slug}",
        "html_url": f"{hub.origin}/apps/{slug}",
        "created_at": timestamp(0),
        "updated_at": timestamp(0),
        "permissions": dict(hub.permissions),
        "events": sorted(hub.events),
    }


def installation(hub, record):
    return {
        "id": record.id,
        "app_id": hub.app_id,
        "app_slug": hub.slug,
        "account": user(hub, record.account, "Organization"),
        "target_id": stable_id(record.account),
        "target_type": "Organization",
        "repository_selection": "selected",
        "single_file_name": None,
        "permissions": dict(record.approved or hub.permissions),
        "events": sorted(hub.events),
        "access_tokens_url": f"{hub.url}/app/installations/{record.id}/access_tokens",
        "repositories_url": f"{hub.url}/installation/repositories",
        "html_url": f"{hub.origin}/settings/installations/{record.id}",
        "created_at": timestamp(record.created_at),
        "updated_at": timestamp(record.created_at),
        "suspended_at": timestamp(record.created_at) if record.suspended else None,
        "suspended_by": user(hub, "alice") if record.suspended else None,
    }


def repository(repo):
    return {
        **identity("R", repo.id),
        "name": repo.name,
        "full_name": repo.full_name,
        "owner": user(repo.hub, repo.owner, "Organization"),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "archived": repo.archived,
        "disabled": False,
        "fork": False,
        "default_branch": repo.default_branch,
        "url": repo.url,
        "html_url": repo.html_url,
        "clone_url": repo.clone_url,
        "created_at": timestamp(repo.created_at),
        "updated_at": timestamp(repo.created_at),
        "pushed_at": timestamp(repo.pushed_at),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(REPOSITORY_FEATURES.split(), True),
        **links(repo.url, REPOSITORY_LINKS),
    }


def label(repo, name):
    return {
        **identity("LA", stable_id(name)),
        "name": name,
        "url": f"{repo.url}/labels/{name}",
        "description": "",
        "color": "ededed",
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }


def conversation(item):
    """The fields that an issue and a pull request share."""
    return {
        "number": item.number,
        "title": item.title,
        "body": item.body,
        "state": item.state,
        "labels": [label(item.repo, name) for name in item.labels],
        **authorship(item.repo, item.author),
        "html_url": item.html_url,
        "locked": item.locked,
        "assignee": None,
        "milestone": None,
        "created_at": timestamp(item.created_at),
        "updated_at": timestamp(item.updated_at),
        "closed_at": timestamp(item.closed_at),
    }


def issue(item):
    url = f"{item.repo.url}/issues/{item.number}"
    shape = {
        **identity("I", item.id),
        **conversation(item),
        "url": url,
        "repository_url": item.repo.url,
        "comments": len(item.comments),
        **links(url, "comments events labels"),
    }
    if item.is_pull:
        shape["pull_request"] = {"url": item.url, "html_url": item.html_url, **diff_links(item)}
    return shape


def diff_links(pull):
    return {"diff_url": f"{pull.html_url}.diff", "patch_url": f"{pull.html_url}.patch"}


def comment(item, record):
    return {
        **identity("IC", record.id),
        "body": record.body,
        **authorship(item.repo, record.author),
        "url": f"{item.repo.url}/issues/comments/{record.id}",
        "html_url": f"{item.html_url}#issuecomment-{record.id}",
        "issue_url": f"{item.repo.url}/issues/{item.number}",
        "created_at": timestamp(record.created_at),
        "updated_at": timestamp(record.created_at),
    }


def reaction(hub, record):
    return {
        **identity("REA", record.id),
        "user": user(hub, record.author),
        "content": record.content,
        "created_at": timestamp(record.created_at),
    }


def issue_event(repo, record):
    label = {"label": {"name": record.label, "color": "ededed"}} if record.label else {}
    return {
        **identity("LE", record.id),
        "url": f"{repo.url}/issues/events/{record.id}",
        "actor": user(repo.hub, record.actor),
        "event": record.name,
        "commit_id": None,
        "commit_url": None,
        "created_at": timestamp(record.created_at),
        "performed_via_github_app": None,
        **label,
    }


def commit_status(repo, sha, record):
    return {
        **identity("SC", record.id),
        "state": record.state,
        "context": record.context,
        "description": record.description,
        "target_url": record.target_url,
        "avatar_url": None,
        "url": f"{repo.url}/statuses/{sha}",
        "created_at": timestamp(record.created_at),
        "updated_at": timestamp(record.created_at),
    }


def event_commit(repo, sha):
    [commit] = repo.git.log("-1", sha)
    person = {"name": commit.author, "email": commit.email}
    return {
        "id": sha,
        "tree_id": commit.tree,
        "message": commit.message,
        "timestamp": timestamp(commit.time),
        "author": person,
        "committer": person,
    }


def push(repo, branch, before):
    commit = event_commit(repo, repo.branches[branch])
    return {
        "ref": f"refs/heads/{branch}",
        "before": before or "0" * 40,
        "after": commit["id"],
        "created": before is None,
        "deleted": False,
        "forced": False,
        "commits": [commit],
        "head_commit": commit,
        "pusher": commit["author"],
    }
