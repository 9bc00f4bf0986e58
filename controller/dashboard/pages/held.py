"""Held reviews, and the form that decides one. All of it needs write permission.

An item's address carries the list's filter and page, or that it was opened from the overview, so
that deciding leads back there.
"""

from collections.abc import Mapping
from http import HTTPStatus

from yarl import URL

from controller.dashboard.page import Page, PageRequest, Redirect, not_found
from controller.domain.decision import MAX_REASON, Decision, TooLate
from controller.domain.errors import InvalidConfiguration
from controller.domain.hold import HoldReason
from controller.store.held import ENDED_KEPT_DAYS, HeldItem

_PLACE = ("repository", "reason", "page", "from")
_FIELD = "finding-"
_PER_PAGE = 25
_DECIDED_SHOWN = 10


def list_items(request: PageRequest) -> Page:
    held, chosen = request.store.held, request.choice("reason", HoldReason)
    reason = HoldReason(chosen) if chosen else None
    repository, among = request.text("repository").casefold(), request.viewer.writable
    paging = request.paging(held.count(reason, repository, among), _PER_PAGE)
    values = {
        "items": held.listed(reason, repository, paging.size, paging.offset, among),
        "paging": paging,
        "reason": chosen,
        "repository": repository,
        "place": _place(request),
        "lately_decided": held.lately_decided(_DECIDED_SHOWN, among),
    }
    return Page("held.html", values | just_decided(request))


def just_decided(request: PageRequest) -> dict[str, object]:
    """For the notice on the page that a decision leads back to."""
    done = _visible(request, request.text("done"))
    return {
        "done": done if done and done.decision else None,
        "delay": request.store.held.delay(done) if done else "",
    }


def show(request: PageRequest) -> Page:
    item = _held_item(request)
    last = item.decision
    is_to_redo = last and last.has_failed and last.by == request.viewer.name
    return _item_page(request, item, _as_typed(last) if last and is_to_redo else {})


def decide(request: PageRequest) -> Page | Redirect:
    item, form, held = _held_item(request), request.form, request.store.held
    publish, dismiss = _marked(form, "publish"), _marked(form, "dismiss")
    try:
        if item.awaits_decision:
            _check_form(form, item)
        held.decide(item.hold.id, publish, form.get("reason", ""), request.viewer.name, dismiss)
    except TooLate as error:
        return _too_late(request, f"Your decision was not taken: {error}.")
    except InvalidConfiguration as error:
        problem = f"Nothing was decided: {error}."
        return _item_page(request, item, form, problem, HTTPStatus.BAD_REQUEST)
    return Redirect(str(_origin(request).update_query(done=item.hold.id)))


def _check_form(form: Mapping[str, str], item: HeldItem) -> None:
    """Neither choice can be taken back, so neither is a default, and neither overrules."""
    publish, dismiss = _marked(form, "publish"), _marked(form, "dismiss")
    if "dismiss_all" not in form:
        if not {it.id for it in item.hold.open_findings} <= {*publish, *dismiss}:
            raise InvalidConfiguration("choose Publish or Dismiss for each finding")
    elif publish:
        raise InvalidConfiguration(
            "you marked a finding Publish, and then pressed Dismiss all."
            " Mark each finding as you mean it, and press Apply decision"
        )


def _too_late(request: PageRequest, problem: str) -> Page:
    """What was typed comes back, in the form of the item that took this one's place, if any."""
    item = _held_item(request)
    is_overtaken = item.hold.resolution and not item.standing_decision
    later = request.store.held.successor(item) if is_overtaken else None
    if later and later.awaits_decision:
        item = later
        problem += " Below is the pull request's newer held review, with what you typed."
    return _item_page(request, item, request.form, problem, HTTPStatus.CONFLICT)


def _item_page(
    request: PageRequest,
    item: HeldItem,
    form: Mapping[str, str],
    problem: str = "",
    status: HTTPStatus = HTTPStatus.OK,
) -> Page:
    held, hold = request.store.held, item.hold
    ended = sorted(hold.findings, key=lambda it: it.priority)
    values = {
        "item": item,
        "findings": ended if hold.resolution else hold.open_findings,
        "delay": held.delay(item),
        "successor": held.successor(item) if hold.resolution else None,
        "place": _place(request),
        "origin": _origin(request),
        "form": form,
        "problem": problem,
        "limit": MAX_REASON,
    }
    return Page("held_item.html", values, status)


def _held_item(request: PageRequest) -> HeldItem:
    if item := _visible(request, request.parts["id"]):
        return item
    typed = request.form.get("reason", "").strip()
    raise not_found(
        "No held review that you may decide on has this address. One that ended over"
        f" {ENDED_KEPT_DAYS} days ago is only in its pull request's timeline."
        + (f" Nothing was decided. Your reason was: {typed}" if typed else "")
    )


def _visible(request: PageRequest, name: str) -> HeldItem | None:
    item = request.store.held.get(name.casefold()) if name else None
    return item if item and request.viewer.may_write(item.repository_id) else None


def _place(request: PageRequest) -> dict[str, str]:
    return {name: value for name in _PLACE if (value := request.url.query.get(name))}


def _origin(request: PageRequest) -> URL:
    place = _place(request)
    return URL("/") if place.get("from") == "overview" else URL("/held").with_query(place)


def _marked(form: Mapping[str, str], verdict: str) -> list[str]:
    fields = (name for name, value in form.items() if value == verdict)
    return [name.removeprefix(_FIELD) for name in fields if name.startswith(_FIELD)]


def _as_typed(decision: Decision) -> dict[str, str]:
    marks = dict.fromkeys(decision.publish, "publish") | dict.fromkeys(decision.dismiss, "dismiss")
    return {"reason": decision.note} | {_FIELD + name: it for name, it in marks.items()}
