"""GitHub's JSON for workflow runs and their jobs."""

from . import pull_shapes, shapes
from .shapes import identity, timestamp


def run(record):
    repo, pull = record.repo, record.pull
    url, repository = f"{repo.url}/actions/runs/{record.id}", shapes.repository(repo)
    return {
        **identity("WFR", record.id),
        "name": record.workflow,
        "display_title": pull.title if pull else record.workflow,
        "path": f".github/workflows/{record.workflow.lower().replace(' ', '-')}.yml",
        "workflow_id": record.workflow_id,
        "check_suite_id": record.suite_id,
        "run_number": repo.workflow_runs.index(record) + 1,
        "run_attempt": record.attempt,
        "event": record.event,
        "status": record.status,
        "conclusion": record.conclusion,
        "head_branch": record.branch,
        "head_sha": record.head_sha,
        "head_commit": None,
        "pull_requests": pull_shapes.pulls_at(repo, record.head_sha),
        "repository": repository,
        "head_repository": pull_shapes.fork(pull) if pull and pull.fork else repository,
        "created_at": timestamp(record.created_at),
        "updated_at": timestamp(record.updated_at),
        "url": url,
        "html_url": f"{repo.html_url}/actions/runs/{record.id}",
        "check_suite_url": f"{repo.url}/check-suites/{record.suite_id}",
        "workflow_url": f"{repo.url}/actions/workflows/{record.workflow_id}",
        **shapes.links(url, "jobs logs cancel rerun artifacts"),
    }


def run_event(record):
    shape = run(record)
    workflow = {"id": record.workflow_id, "name": record.workflow, "path": shape["path"]}
    return {"workflow_run": shape, "workflow": workflow}


def suite_event(record):
    suite = pull_shapes.check_suite(record.repo, record.head_sha, shapes.ACTIONS_APP_ID)
    own = {"status": record.status, "conclusion": record.conclusion}
    return {"check_suite": suite | identity("CS", record.suite_id) | own}


def job(owner, record):
    repo, check = owner.repo, record.check
    steps = [
        {"name": "Set up job", "status": "completed", "conclusion": "success"},
        {"name": record.step, "status": check.status, "conclusion": check.conclusion},
    ]
    return {
        **identity("CR", record.id),
        "name": record.name,
        "run_id": owner.id,
        "run_attempt": record.attempt,
        "workflow_name": owner.workflow,
        "head_branch": owner.branch,
        "head_sha": owner.head_sha,
        "status": check.status,
        "conclusion": check.conclusion,
        "steps": [step | {"number": number} for number, step in enumerate(steps, 1)],
        "created_at": timestamp(check.started_at),
        "started_at": timestamp(check.started_at),
        "completed_at": timestamp(check.completed_at),
        "labels": ["ubuntu-24.04"],
        **dict.fromkeys(["runner_id", "runner_name", "runner_group_id", "runner_group_name"]),
        "url": f"{repo.url}/actions/jobs/{record.id}",
        "run_url": f"{repo.url}/actions/runs/{owner.id}",
        "check_run_url": f"{repo.url}/check-runs/{record.id}",
        "html_url": check.details_url,
    }
