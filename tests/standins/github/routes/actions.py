"""Workflow runs, their jobs and their logs."""

from ...loopback import Response
from .. import workflow_shapes
from ..refusals import Refusal, check_fields, not_found
from .routing import route


@route("GET", "~/actions/runs", "actions:read")
def list_runs(call):
    return _page_of_runs(call, call.repo.workflow_runs)


@route("GET", r"~/actions/workflows/(\d+)/runs", "actions:read")
def list_runs_of_workflow(call, number):
    runs = [run for run in call.repo.workflow_runs if run.workflow_id == int(number)]
    if not runs:
        raise not_found()
    return _page_of_runs(call, runs)


@route("GET", r"~/actions/runs/(\d+)/jobs", "actions:read")
def list_jobs(call, number):
    """By default only the last attempt's, which leaves out any job that it did not run again."""
    check_fields(call.query, {"filter": ("latest", "all")})
    run = next((run for run in call.repo.workflow_runs if run.id == int(number)), None)
    if run is None:
        raise not_found()
    wants_all = call.query.get("filter") == "all"
    jobs = [job for job in run.all_jobs if wants_all or job.attempt == run.attempt]
    return call.page(jobs, lambda job: workflow_shapes.job(run, job), under="jobs")


@route("GET", r"~/actions/jobs/(\d+)/logs", "actions:read")
def link_to_log(call, number):
    jobs = (job for run in call.repo.workflow_runs for job in run.all_jobs)
    job = next((job for job in jobs if job.id == int(number)), None)
    if job is None or job.conclusion is None or job.log is None:
        raise not_found()
    if job.is_log_expired:
        raise Refusal(410, "Server Error")
    return Response(302, None, {"location": call.hub.log_storage.link(job)})


def _page_of_runs(call, runs):
    """Newest first by creation, so a re-run does not move up."""
    query = call.query
    chosen = [
        run
        for run in reversed(runs)
        if query.get("head_sha") in (None, run.head_sha)
        and query.get("branch") in (None, run.branch)
        and query.get("event") in (None, run.event)
        and query.get("status", run.status) in (run.status, run.conclusion)
    ]
    return call.page(chosen, workflow_shapes.run, under="workflow_runs")
