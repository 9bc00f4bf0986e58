"""Reads and writes Check Runs, and the commit statuses that repeat them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from controller.domain.check import Annotation, Check, CheckRun, Conclusion, OtherCheck
from controller.domain.errors import CannotWriteChecks, Forbidden, Gone, RateLimited, Transient
from controller.domain.pull_request import CiResult
from controller.domain.text import shorten
from controller.github.session import Session, Write

_BATCH = 50  # The most annotations that GitHub takes in one request.
_MAX_ANNOTATED_RUNS = 10
_LEVELS: dict[str, Literal["error", "warning"]] = {"failure": "error", "warning": "warning"}


class Checks:
    """One repository's checks."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def newest(self, sha: str, name: str) -> CheckRun | None:
        """Our App's newest run. GitHub's `latest` goes by completion, and hides a running one."""
        runs = self._session.pages(
            f"/commits/{sha}/check-runs", "check_runs", check_name=name, filter="all"
        )
        return _newest_of(self._session, runs)

    def survey(self, sha: str, name: str) -> tuple[CheckRun | None, tuple[OtherCheck, ...]]:
        """Our newest run, and each other check's. Most commits take one request."""
        listed = self._session.send(
            "GET", f"/commits/{sha}/check-runs", query={"per_page": 100, "filter": "all"}
        )
        runs = sorted(listed.data["check_runs"], key=lambda run: run["id"])
        others = {
            it["name"]: OtherCheck(
                it["id"],
                it["name"],
                it["conclusion"] or it["status"],
                it["output"]["annotations_count"],
            )
            for it in runs
            if it["name"] != name and not it["name"].startswith("pullwarden/")
        }
        named = (run for run in runs if run["name"] == name)
        ours = self.newest(sha, name) if listed.next_page else _newest_of(self._session, named)
        return ours, tuple(others.values())

    def annotations(self, runs: Iterable[OtherCheck]) -> tuple[CiResult, ...]:
        """The first 100 of each, failed runs first. Only a run that has some costs a request."""
        annotated = [run for run in runs if run.annotation_count]
        annotated.sort(key=lambda run: run.state != Conclusion.FAILURE)
        results: list[CiResult] = []
        for run in annotated[:_MAX_ANNOTATED_RUNS]:
            with suppress(Gone, Forbidden, Transient):  # A review can do without them.
                listed = self._session.get(f"/check-runs/{run.id}/annotations", per_page=100)
                results += (_ci_result(run, annotation) for annotation in listed)
        return tuple(results)

    def create(self, sha: str, check: Check) -> CheckRun:
        first = _body(self._session, sha, check, check.annotations[:_BATCH])
        try:
            body = {"head_sha": sha, **first}
            created = self._session.send("POST", "/check-runs", Write.CHECK, body=body)
        except Forbidden as error:
            remedy = "Checks need an App with Checks: write; a personal token cannot write them"
            raise CannotWriteChecks(f"{error}. {remedy}") from None
        if rest := check.annotations[_BATCH:]:
            self.update(sha, created.data["id"], replace(check, annotations=rest))
        return CheckRun(created.data["id"], check, len(check.annotations))

    def update(self, sha: str, run_id: int, check: Check) -> CheckRun:
        """GitHub adds the annotations to those that the run has."""
        for start in range(0, len(check.annotations) or 1, _BATCH):
            body = _body(self._session, sha, check, check.annotations[start : start + _BATCH])
            self._session.send("PATCH", f"/check-runs/{run_id}", Write.CHECK, body=body)
        return CheckRun(run_id, check, len(check.annotations))

    def repeat_as_status(self, sha: str, check: Check, url: str) -> None:
        """Does nothing without `statuses: write`."""
        wanted = asdict(CommitStatus.repeating(check, url))
        with suppress(Forbidden):
            latest = self._session.pages(f"/commits/{sha}/status", "statuses")
            named = (it for it in latest if it["context"].casefold() == check.name.casefold())
            current = next(named, None)
            if current is None and check.conclusion == Conclusion.NEUTRAL:
                return  # It would stay pending for good, so it only replaces a stale verdict.
            if current is None or any(current[name] != it for name, it in wanted.items()):
                self._session.send("POST", f"/statuses/{sha}", Write.CHECK, body=wanted)


def _ci_result(run: OtherCheck, annotation: dict[str, Any]) -> CiResult:
    return CiResult(
        tool=run.name,
        path=annotation["path"].removeprefix("./"),
        start_line=annotation["start_line"],
        line=annotation["end_line"],
        level=_LEVELS.get(annotation["annotation_level"], "note"),
        message=": ".join(filter(None, (annotation["title"], annotation["message"]))),
        is_annotation=True,
    )


def _newest_of(session: Session, runs: Iterable[dict[str, Any]]) -> CheckRun | None:
    return newest_signed(session, (run for run in runs if _is_by_our_app(session, run)))


def newest_signed(session: Session, by_our_app: Iterable[dict[str, Any]]) -> CheckRun | None:
    ours = filter(None, (_parse(session, run) for run in by_our_app))
    return max(ours, key=lambda run: run.id, default=None)


def _is_by_our_app(session: Session, run: dict[str, Any]) -> bool:
    try:
        return session.credentials.is_ours(run["app"] or {})
    except (Transient, RateLimited):  # Only GraphQL tells a token whose it is.
        if session.signer.secret is None:
            raise
        return True  # The signature is checked next, and is proof enough until GraphQL is back.


def _body(
    session: Session, sha: str, check: Check, annotations: Sequence[Annotation]
) -> dict[str, Any]:
    text = session.signed(check.text, f"{sha} {check.name}")
    output: dict[str, Any] = {"title": check.title, "summary": check.summary, "text": text}
    if annotations:
        output["annotations"] = list(map(asdict, annotations))
    return {
        "name": check.name,
        "external_id": check.external_id,
        "status": "completed" if check.conclusion else "in_progress",
        **({"conclusion": check.conclusion} if check.conclusion else {}),
        **({"details_url": check.details_url} if check.details_url else {}),
        "output": output,
        "actions": list(map(asdict, check.buttons)),
    }


def _parse(session: Session, run: dict[str, Any]) -> CheckRun | None:
    output = run["output"]
    text = session.verified(output["text"] or "", f"{run['head_sha']} {run['name']}")
    if text is None:
        return None
    check = Check(
        name=run["name"],
        conclusion=run["conclusion"],
        title=output["title"] or "",
        summary=output["summary"] or "",
        text=text,
        external_id=run["external_id"] or "",
    )
    return CheckRun(run["id"], check, output["annotations_count"])


_MAX_DESCRIPTION = 140
# There is no neutral state, and green would claim that the work was done. The rest are failures.
_STATES: dict[str | None, str] = {
    Conclusion.SUCCESS: "success",
    Conclusion.NEUTRAL: "pending",
    None: "pending",
}


@dataclass(frozen=True)
class CommitStatus:
    state: str
    context: str
    description: str
    target_url: str

    @classmethod
    def repeating(cls, check: Check, url: str) -> Self:
        # GitHub refuses a description with a character of four bytes, such as an emoji.
        title = "".join(it for it in check.title if ord(it) <= 0xFFFF).strip()
        state = _STATES.get(check.conclusion, "failure")
        return cls(state, check.name, shorten(title, _MAX_DESCRIPTION), url)
