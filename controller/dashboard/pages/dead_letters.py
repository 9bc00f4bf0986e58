"""Work that is no longer retried, and the form that retries it."""

from http import HTTPStatus

import structlog

from controller.dashboard.page import HttpError, Page, PageRequest, Redirect
from controller.domain.work import MAX_TRIES
from controller.store.overview import DeadLetter

log = structlog.get_logger()
_SET_ASIDE_SHOWN = 20


def list_letters(request: PageRequest) -> Page:
    letters = _matching(request)
    paging = request.paging(len(letters))
    values = {
        "letters": letters[paging.window],
        "paging": paging,
        "search": request.text("search"),
        "retried": request.count("retried", 0),
        "max_tries": MAX_TRIES,
        "set_aside": request.store.overview.set_aside(_SET_ASIDE_SHOWN),
    }
    return Page("dead_letters.html", values)


def retry(request: PageRequest) -> Redirect:
    everything, key = "all" in request.form, request.form.get("key")
    letters = [letter for letter in _matching(request) if everything or letter.key == key]
    if not letters:
        raise HttpError(HTTPStatus.CONFLICT, "That is not a dead letter. It may have been retried.")
    request.store.queue.enqueue([letter.retry(request.viewer.name) for letter in letters])
    log.info("dead letters retried", count=len(letters), by=request.viewer.name)
    return Redirect(str(request.url.update_query(retried=len(letters))))


def _matching(request: PageRequest) -> list[DeadLetter]:
    search, letters = request.text("search").casefold(), request.store.overview.dead_letters()
    return [letter for letter in letters if search in f"{letter.key} {letter.error}".casefold()]
