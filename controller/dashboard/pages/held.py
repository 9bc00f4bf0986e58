"""Held reviews, and the form that decides one."""

from http import HTTPStatus

from controller.dashboard.page import HttpError, Page, PageRequest, Redirect, not_found
from controller.domain.errors import InvalidConfiguration
from controller.domain.hold import HoldReason
from controller.domain.markdown import printable
from controller.store.held import MAX_REASON, HeldItem


def list_items(request: PageRequest) -> Page:
    held, chosen = request.store.held, request.choice("reason", HoldReason)
    reason = HoldReason(chosen) if chosen else None
    repository = request.text("repository").casefold()
    paging = request.paging(held.count(reason, repository))
    values = {
        "items": held.listed(reason, repository, paging.size, paging.offset),
        "paging": paging,
        "reason": chosen,
        "repository": repository,
        "decided": request.choice("done", ["decided"]),
    }
    return Page("held.html", values)


def show(request: PageRequest) -> Page:
    return _held_page(request, _held_item(request))


def decide(request: PageRequest) -> Page | Redirect:
    item = _held_item(request)
    if item.decided:
        raise HttpError(HTTPStatus.CONFLICT, "This item has been decided already.")
    reason = printable(request.form.get("reason", ""))
    try:
        request.store.held.decide(
            item.hold.id, _to_publish(request, item), reason, request.viewer.name
        )
    except InvalidConfiguration as error:
        return _held_page(request, item, f"Nothing was decided: {error}.")
    return Redirect("/held?done=decided")


def _to_publish(request: PageRequest, item: HeldItem) -> list[str]:
    """Neither choice can be taken back, so neither is a default."""
    if "dismiss_all" in request.form:
        return []
    choices = {it.id: request.form.get(f"finding-{it.id}") for it in item.hold.open_findings}
    if not set(choices.values()) <= {"publish", "dismiss"}:
        raise InvalidConfiguration("choose Publish or Dismiss for each finding")
    return [finding for finding, choice in choices.items() if choice == "publish"]


def _held_item(request: PageRequest) -> HeldItem:
    if item := request.store.held.get(request.parts["id"].casefold()):
        return item
    raise not_found("This item is not held. If it was, its pull request's timeline has its fate.")


def _held_page(request: PageRequest, item: HeldItem, problem: str = "") -> Page:
    values = {
        "item": item,
        "findings": item.hold.open_findings,
        "form": request.form,
        "problem": problem,
        "limit": MAX_REASON,
    }
    return Page("held_item.html", values, HTTPStatus.BAD_REQUEST if problem else HTTPStatus.OK)
