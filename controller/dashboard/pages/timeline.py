"""One pull request: why its checks say what they do, what it cost, and all that happened."""

from collections.abc import Iterable
from typing import Any

from controller.dashboard import repositories, trail
from controller.dashboard.entries import understood
from controller.dashboard.page import Page, PageRequest, not_found
from controller.dashboard.repositories import Links
from controller.domain.audit import Kind
from controller.domain.budget import micros
from controller.domain.check import REVIEW_CHECK, VALIDATE_CHECK
from controller.store.audit import Row, each_delivery_once, last_findings
from controller.store.names import Repository, directory

_ENTRIES_PER_PAGE = 100
_STEPS = {
    "review": "Reviews",
    "autofix": "Repairs of the title and description",
    "answer": "Answers to questions",
    "ci": "Causes and mends of failed jobs",
    None: "Earlier work",
}


def show(request: PageRequest) -> Page:
    store, kind, number = request.store, request.choice("kind", Kind), int(request.parts["number"])
    repository = repositories.asked_for(request) or _contributed_to(request, number)
    rows = each_delivery_once(store.audit.story(repository.id, number)) if repository else []
    pull = repository and store.pulls.get(repository.id, number)
    if not (repository and number and (rows or pull)):
        raise not_found(
            f"The audit trail has nothing on {request.parts['repository']}#{number} that you may"
            " see. Search under Pull requests, or check which account you signed in with."
        )
    sees_all = request.viewer.may_write(repository.id)
    listed = rows if sees_all else list(trail.for_readers(understood(rows)))
    chosen = [trail.in_plain_words(row) for row in listed if kind in ("", row.kind)]
    rows = list(understood(listed)) if sees_all else listed
    paging = request.paging(len(chosen), _ENTRIES_PER_PAGE)
    kinds = Kind if sees_all else trail.KINDS_FOR_READERS
    costs, links = store.pulls.costs(repository.id, number), Links.of(request)
    budget = request.clients.policies().resolve(repository.name).policy.budget
    values = {
        "repository": repository,
        "number": number,
        "pull": pull,
        "links": links,
        "sees_all": sees_all,
        "repository_page": request.viewer.may_read(repository.id) and links.repository(repository),
        "checks": [
            (name, _last_write(rows, name), it) for name, it in _last_decisions(rows).items()
        ],
        "findings": [(it, trail.proof_of(it)) for it in last_findings(rows)],
        "ci": _about_ci(rows),
        "costs": [(_STEPS.get(it.step, it.step), it) for it in costs],
        "cost": sum(it.amount for it in costs),
        "cap": micros(budget.per_pull_request_usd),
        "rows": chosen[paging.window],
        "paging": paging,
        "kind": kind,
        "kinds": [("", "Everything"), *((it, it.replace("-", " ").capitalize()) for it in kinds)],
    }
    return Page("timeline.html", values)


def transcript(request: PageRequest) -> Page:
    digest = request.parts["digest"]
    if (content := request.store.audit.transcript(digest, request.viewer.writable)) is None:
        raise not_found(
            "No transcript that you may see has this digest. They need write permission, and"
            " expire after TRANSCRIPT_DAYS."
        )
    return Page("transcript.html", {"digest": digest, "content": content})


def _contributed_to(request: PageRequest, number: int) -> Repository | None:
    """A public repository is not among an outside contributor's, but their checks link here."""
    store, name = request.store, request.parts["repository"].casefold()
    repository = directory(store.database, None).holder_of(name)
    pull = repository and store.pulls.get(repository.id, number)
    if not (repository and pull and pull.author.casefold() == request.viewer.name.casefold()):
        return None
    is_public = request.sessions.is_public(request.browser.session, repository)
    return repository if is_public else None


def _last_decisions(rows: Iterable[Row]) -> dict[str, Row]:
    """By the check that each explains."""
    decisions = (row for row in rows if row.kind in (Kind.DECISION, Kind.HUMAN))
    return {check: row for row in decisions if (check := _check_of(row.details))}


def _last_write(rows: list[Row], check: str) -> str:
    """The check's conclusion and title, or nothing if GitHub never confirmed a write of it."""
    opening = f"Set {check} to "
    writes = (
        row for row in reversed(rows) if row.kind is Kind.WRITE and row.details.get("confirmed")
    )
    return next((it.text.removeprefix(opening) for it in writes if it.text.startswith(opening)), "")


def _check_of(details: dict[str, Any]) -> str:
    if "policy_sources" in details:
        return VALIDATE_CHECK
    return REVIEW_CHECK if "wait" in details or "hold" in details else str(details.get("check", ""))


def _about_ci(rows: Iterable[Row]) -> list[Row]:
    """The failures, causes and mends of the last commit that had any."""
    of_commits = (row for row in rows if row.kind is Kind.DECISION and "head" in row.details)
    said = [row for row in of_commits if row.details.keys() & {"fault", "cause", "mend"}]
    return [row for row in said if row.details["head"] == said[-1].details["head"]]
