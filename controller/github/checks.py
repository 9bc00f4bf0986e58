"""Reads and writes Check Runs."""

from typing import Any

from controller.domain.check import Check, CheckRun
from controller.github.session import Session
from controller.github.transport import Forbidden


def newest(session: Session, sha: str, name: str) -> CheckRun | None:
    """Our App's newest run. GitHub's `latest` goes by completion, and hides a running one."""
    runs = session.pages(f"/commits/{sha}/check-runs", "check_runs", check_name=name, filter="all")
    ours = [run for run in runs if session.github.credentials.is_ours(run["app"] or {})]
    return _parse(max(ours, key=lambda run: run["id"])) if ours else None


def create(session: Session, sha: str, check: Check) -> None:
    body = {"head_sha": sha, "name": check.name, **_body(check)}
    try:
        session.send("POST", "/check-runs", body=body)
    except Forbidden as error:
        remedy = "Checks need an App with Checks: write; a personal token cannot write them"
        raise Forbidden(f"{error}. {remedy}") from None


def update(session: Session, run_id: int, check: Check) -> None:
    session.send("PATCH", f"/check-runs/{run_id}", body=_body(check))


def _body(check: Check) -> dict[str, Any]:
    return {
        "external_id": check.external_id,
        "status": "completed" if check.conclusion else "in_progress",
        **({"conclusion": check.conclusion} if check.conclusion else {}),
        "output": {"title": check.title, "summary": check.summary, "text": check.text},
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
    return CheckRun(run["id"], check)
