"""The stand-in's state as GraphQL nodes: dicts whose costly or guarded fields are functions."""

import base64
import re
from functools import partial

from . import graph_lists, pull_shapes
from .refusals import Refusal

BLOB_TEXT_BYTES = 512_000
COMMITS_LISTED = 250
CLOSING_REFERENCE = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+/[\w.-]+)?#(\d+)", re.IGNORECASE
)


class Nodes:
    """The graph as one caller sees it."""

    def __init__(self, hub, caller):
        self._hub = hub
        self._caller = caller

    def root(self):
        return {
            "viewer": {"login": self._caller.login},
            "repository": self._find_repository,
            "resolveReviewThread": self._resolve_thread,
        }

    def _find_repository(self, owner, name):
        repo = self._hub.names.get(f"{owner}/{name}".casefold())
        if repo is None or not self._caller.reaches(repo):
            raise Refusal(404, f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return self._repository(repo)

    def _resolve_thread(self, **arguments):
        request = arguments["input"]
        repositories = filter(self._caller.reaches, self._hub.repositories.values())
        threads = {
            thread.id: (pr, thread)
            for repo in repositories
            for pr in repo.pulls
            for thread in pr.threads
        }
        if request["threadId"] not in threads:
            raise Refusal(404, f"Could not resolve to a node with the id '{request['threadId']}'.")
        pr, thread = threads[request["threadId"]]
        self._caller.require(pr.repo, "pull_requests:write")
        self._caller.require(pr.repo, "contents:write")
        if pr.repo.archived:
            raise Refusal(403, "Repository was archived so is read-only.")
        pr.resolve_thread(thread, by=self._caller.login)
        echo = request.get("clientMutationId")
        return {"thread": self._thread(pr, thread), "clientMutationId": echo}

    def _repository(self, repo):
        def find_object(expression=None, oid=None):
            self._caller.require(repo, "contents:read")
            return self._object(repo, expression or oid or "")

        return {
            "databaseId": repo.id,
            "nameWithOwner": repo.full_name,
            "url": repo.html_url,
            "isArchived": repo.archived,
            **repo.merge_settings,
            "isPrivate": repo.private,
            "defaultBranchRef": partial(self._ref, repo, repo.default_branch),
            "ref": lambda **arguments: self._ref(repo, arguments["qualifiedName"]),
            "object": find_object,
            "issue": partial(self._find_issue, repo),
            "pullRequest": partial(self._find_pull, repo),
            "pullRequests": partial(
                graph_lists.pulls, self._caller, repo, partial(self._find_pull, repo), _connection
            ),
        }

    def _ref(self, repo, name):
        self._caller.require(repo, "contents:read")
        branch = name.removeprefix("refs/heads/")
        if branch not in repo.branches:
            return None
        return {"name": branch, "target": self._commit(repo, repo.branches[branch])}

    def _object(self, repo, revision):
        match repo.git.describe(revision):
            case (sha, "commit"):
                return self._commit(repo, sha)
            case (sha, "tree"):
                return {"__typename": "Tree", "oid": sha, "entries": partial(self._tree, repo, sha)}
            case (sha, "blob"):
                return _blob(sha, repo.git.blob(sha))
        return None

    def _tree(self, repo, sha):
        return [
            {
                "name": entry.path,
                "type": entry.type,
                "mode": int(entry.mode, 8),
                "size": entry.size or 0,
                "oid": entry.sha,
                "object": partial(self._object, repo, entry.sha),
            }
            for entry in repo.git.entries(sha)
        ]

    def _commit(self, repo, sha):
        def rollup():
            self._caller.require(repo, "checks:read")
            newest = {(run.app_id, run.name): run for run in repo.check_runs(sha)}
            contexts = _connection(newest.values(), partial(graph_lists.check_run, _connection))
            return {"contexts": contexts} if newest else None

        return {
            "__typename": "Commit",
            "oid": sha,
            "message": lambda: repo.git.log("-1", sha)[0].message,
            "tree": partial(self._tree_of, repo, sha),
            "checkSuites": partial(graph_lists.check_suites, self._caller, repo, sha, _connection),
            "statusCheckRollup": rollup,
        }

    def _tree_of(self, repo, commit):
        sha = repo.git.tree_of(commit)
        return {"oid": sha, "entries": partial(self._tree, repo, sha)}

    def _find_issue(self, repo, number):
        self._caller.require(repo, "issues:read")
        issue = repo.issues.get(number)
        if issue is None or issue.is_pull:
            raise Refusal(404, f"Could not resolve to an Issue with the number of {number}.")
        return self._issue(issue)

    def _issue(self, issue):
        return {
            "number": issue.number,
            "title": issue.title,
            "body": issue.body or "",
            "url": issue.html_url,
            "author": _actor(issue.author),
            "repository": self._repository(issue.repo),
        }

    def _find_pull(self, repo, number):
        self._caller.require(repo, "pull_requests:read")
        pr = repo.issues.get(number)
        if pr is None or not pr.is_pull:
            raise Refusal(404, f"Could not resolve to a PullRequest with the number of {number}.")
        reviews = [review for review in pr.reviews if review.is_visible_to(self._caller.login)]
        threads = [thread for thread in pr.threads if thread.comments[0].review in reviews]
        shown = pr.lagging() or pull_shapes.listed_pull(pr)
        head, base = shown["head"], shown["base"]
        commits = pr.commits
        if head["sha"] != pr.head_sha:
            commits = repo.git.since(base["sha"], head["sha"])

        def commit_page(**arguments):
            listed = _connection(
                commits[:COMMITS_LISTED], lambda it: {"commit": self._commit(repo, it.sha)}
            )
            return listed(**arguments) | {"totalCount": len(commits)}

        return self._issue(pr) | {
            "title": shown["title"],
            "body": shown["body"] or "",
            "state": "MERGED" if shown["merged_at"] else shown["state"].upper(),
            "isDraft": shown["draft"],
            "locked": shown["locked"],
            "createdAt": shown["created_at"],
            "updatedAt": shown["updated_at"],
            "labels": _connection(shown["labels"], dict),
            "isCrossRepository": bool(pr.fork),
            "headRefOid": head["sha"],
            "headRefName": head["ref"],
            "headRepositoryOwner": {"__typename": "User", "login": head["user"]["login"]},
            "baseRefOid": base["sha"],
            "baseRefName": base["ref"],
            "baseRef": partial(self._ref, repo, base["ref"]),
            "closingIssuesReferences": _connection(self._issues_closed_by(pr), self._issue),
            "commits": commit_page,
            "reviews": _connection(reviews, partial(self._review, pr)),
            "reviewThreads": _connection(threads, partial(self._thread, pr)),
        }

    def _issues_closed_by(self, pr):
        if pr.base != pr.repo.default_branch:  # Closing keywords work nowhere else.
            return []
        issues = []
        for name, number in CLOSING_REFERENCE.findall(pr.body or ""):
            repo = self._hub.names.get(name.casefold()) if name else pr.repo
            if repo and self._caller.reaches(repo) and self._caller.may(repo, "issues:read"):
                issues.append(repo.issues.get(int(number)))
        return [issue for issue in dict.fromkeys(issues) if issue and not issue.is_pull]

    def _review(self, pr, review):
        url = f"{pr.html_url}#pullrequestreview-{review.id}"
        return self._remark(review, url) | {"commit": self._commit(pr.repo, review.commit_id)}

    def _thread(self, pr, thread):
        def comment_node(comment):
            return self._remark(comment, f"{pr.html_url}#discussion_r{comment.id}")

        line = pr.current_line(thread.comments[0])
        return {
            "id": thread.id,
            "isResolved": thread.resolved,
            "isOutdated": line is None,
            "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
            "path": thread.path,
            "line": line,
            "originalLine": thread.line,
            "comments": _connection(thread.comments, comment_node),
        }

    def _remark(self, record, url):
        return {
            "databaseId": record.id,
            "fullDatabaseId": str(record.id),
            "url": url,
            "body": record.body,
            "author": _actor(record.author),
            "viewerDidAuthor": record.author == self._caller.login,
        }


def _actor(login):
    # GraphQL drops the "[bot]" suffix, so a login alone cannot tell an App from its namesake.
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}


def _blob(sha, content):
    is_binary = b"\0" in content[:8000]
    return {
        "__typename": "Blob",
        "oid": sha,
        "text": None if is_binary else content[:BLOB_TEXT_BYTES].decode(errors="replace"),
        "byteSize": len(content),
        "isBinary": is_binary,
        "isTruncated": not is_binary and len(content) > BLOB_TEXT_BYTES,
    }


def _connection(items, node):
    items = list(items)
    cursors = [base64.b64encode(b"cursor:%d" % index).decode() for index in range(len(items))]

    def page(first=None, last=None, after=None):
        if (first is None) == (last is None) or not 0 <= (first or last or 0) <= 100:
            raise Refusal(400, "A connection needs either `first` or `last`, of at most 100.")
        if after is not None and after not in cursors:
            raise Refusal(400, f"`{after}` does not appear to be a valid cursor.")
        remaining = range(0 if after is None else cursors.index(after) + 1, len(items))
        shown = remaining[:first] if last is None else remaining[max(len(remaining) - last, 0) :]
        return {
            "nodes": [node(items[index]) for index in shown],
            "totalCount": len(items),
            "pageInfo": {
                "hasPreviousPage": shown.start > 0,
                "hasNextPage": shown.stop < len(items),
                "startCursor": cursors[shown[0]] if shown else None,
                "endCursor": cursors[shown[-1]] if shown else None,
            },
        }

    return page
