"""Reads and writes Check Runs."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from controller.domain.check import Annotation, Check, CheckRun
from controller.github.session import Session
from controller.github.transport import Forbidden

_BATCH = 50  # The most annotations that GitHub takes in one request.


def newest(session: Session, sha: str, name: str) -> CheckRun | None:
    """Our App's newest run. GitHub's `latest` goes by completion, and hides a running one."""
    runs = session.pages(f"/commits/{sha}/check-runs", "check_runs", check_name=name, filter="all")
    ours = [run for run in runs if session.github.credentials.is_ours(run["app"] or {})]
    return _parse(max(ours, key=lambda run: run["id"])) if ours else None


def of_other_apps(session: Session, sha: str) -> list[str]:
    """A line on each of the first hundred."""
    runs = session.get(f"/commits/{sha}/check-runs", per_page=100)["check_runs"]
    others = (run for run in runs if not session.github.credentials.is_ours(run["app"] or {}))
    return [f"{run['name']}: {run['conclusion'] or run['status']}" for run in others]


def create(session: Session, sha: str, check: Check) -> CheckRun:
    body = {"head_sha": sha, "name": check.name, **_body(check, check.annotations[:_BATCH])}
    try:
        created = session.send("POST", "/check-runs", body=body).data
    except Forbidden as error:
        remedy = "Checks need an App with Checks: write; a personal token cannot write them"
        raise Forbidden(f"{error}. {remedy}") from None
    if len(check.annotations) <= _BATCH:
        return _parse(created)
    return update(session, created["id"], replace(check, annotations=check.annotations[_BATCH:]))


def update(session: Session, run_id: int, check: Check) -> CheckRun:
    """GitHub adds the annotations to those that the run has."""
    for start in range(0, len(check.annotations) or 1, _BATCH):
        body = _body(check, check.annotations[start : start + _BATCH])
        updated = session.send("PATCH", f"/check-runs/{run_id}", body=body).data
    return _parse(updated)


def _body(check: Check, annotations: Sequence[Annotation]) -> dict[str, Any]:
    output: dict[str, Any] = {"title": check.title, "summary": check.summary, "text": check.text}
    if annotations:
        output["annotations"] = list(map(asdict, annotations))
    return {
        "external_id": check.external_id,
        "status": "completed" if check.conclusion else "in_progress",
        **({"conclusion": check.conclusion} if check.conclusion else {}),
        "output": output,
        "actions": list(map(asdict, check.buttons)),
    }


def _parse(run: dict[str, Any]) -> CheckRun:
    output = run["output"]
    check = Check(
        name=run["name"],
        conclusion=run["conclusion"],
        title=output["title"] or "",
        summary=output["summary"] or "",
        text=output["text"] or "",
        external_id=run["external_id"] or "",
    )
    return CheckRun(run["id"], check, output["annotations_count"])
