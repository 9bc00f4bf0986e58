"""The lessons that people have proposed, one repository at a time."""

from controller.dashboard import repositories
from controller.dashboard.page import Page, PageRequest
from controller.domain.lessons import LESSONS_FILE
from controller.store.lessons import State, by_state


def list_lessons(request: PageRequest) -> Page:
    lessons, known = request.store.lessons, repositories.readable(request)
    with_any = lessons.repository_ids(request.viewer.readable)
    typed, state = request.text("repository").casefold(), request.choice("state", State)
    if typed:  # The form sends an id, and a person types a name.
        chosen = next((it for it in known if str(it.id) == typed), known.holder_of(typed))
    else:
        chosen = next((it for it in known if it.id in with_any), None)
    names = {str(it.id): it.name for it in known if it.id in with_any or it == chosen}
    proposed = lessons.of(chosen.id) if chosen else []
    proposals = by_state(it for it in proposed if state in ("", it.state))
    paging = request.paging(len(proposals))
    values = {
        "proposals": proposals[paging.window],
        "paging": paging,
        "names": names,
        "repository": str(chosen.id) if chosen else "",
        "is_filtered": bool(proposed or (typed and not chosen)),
        "state": state,
        "states": [(it, it.capitalize()) for it in State],
        "has_waiting": any(it.state is State.WAITING for it in proposals),
        "file": LESSONS_FILE,
    }
    return Page("lessons.html", values)
