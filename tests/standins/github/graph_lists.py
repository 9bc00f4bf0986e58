"""The GraphQL fields that list a repository's pull requests, and the suites on a commit."""

from . import shapes


def pulls(caller, repo, node, connection, states=None, **page):
    """Oldest first, which is GitHub's order when none is asked for."""
    caller.require(repo, "pull_requests:read")
    listed = [it for it in repo.pulls if states is None or _state(it) in states]
    return connection(listed, lambda it: node(it.number))(**page)


def check_suites(caller, repo, sha, connection, **page):
    """Each workflow run has one. Other Apps' suites are left out."""
    caller.require(repo, "checks:read")
    return connection((it for it in repo.workflow_runs if it.head_sha == sha), _suite)(**page)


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
