"""The GraphQL fields that list a repository's pull requests, and the suites on a commit."""

from functools import partial

from . import shapes


def pulls(caller, repo, node, connection, states=None, **page):
    """Oldest first, which is GitHub's order when none is asked for."""
    caller.require(repo, "pull_requests:read")
    listed = [it for it in repo.pulls if states is None or _state(it) in states]
    return connection(listed, lambda it: node(it.number))(**page)


def check_suites(caller, repo, sha, connection, **page):
    """Each workflow run has one. Another App's is listed only when it is asked for by its id."""
    caller.require(repo, "checks:read")
    if app := page.pop("filterBy", {}).get("appId"):
        by_suite = {}
        for run in repo.check_runs(sha):
            if run.app_id == app:
                by_suite.setdefault(run.suite_id, []).append(run)
        suites = ({"checkRuns": partial(_check_runs, it, connection)} for it in by_suite.values())
        return connection(suites, dict)(**page)
    return connection((it for it in repo.workflow_runs if it.head_sha == sha), _suite)(**page)


def check_run(connection, run):
    return {
        "__typename": "CheckRun",
        "databaseId": run.id,
        "name": run.name,
        "status": run.status.upper(),
        "conclusion": run.conclusion and run.conclusion.upper(),
        "externalId": run.external_id,
        "title": run.title,
        "summary": run.summary,
        "text": run.text,
        "annotations": connection(run.annotations, dict),
    }


def _check_runs(runs, connection, **page):
    wanted = page.pop("filterBy", {})
    listed = [run for run in runs if wanted.get("appId") in (None, run.app_id)]
    if wanted.get("checkType") != "ALL":  # As in REST, a finished run hides a running one.
        listed.sort(key=lambda run: run.completed_at or 0)
        listed = {run.name: run for run in listed}.values()
    return connection(listed, partial(check_run, connection))(**page)


def _state(pull):
    return "MERGED" if pull.merged_at else pull.state.upper()


def _suite(run):
    return {
        "databaseId": run.suite_id,
        "status": run.status.upper(),
        "conclusion": run.conclusion and run.conclusion.upper(),
        # Attempts never share a second, even when a test's clock stands still.
        "updatedAt": shapes.timestamp(run.updated_at + run.attempt - 1),
    }
