"""The lessons that people have proposed, one repository at a time."""

from controller.dashboard.page import Page, PageRequest
from controller.domain.lessons import LESSONS_FILE
from controller.store.lessons import State, by_state


def list_lessons(request: PageRequest) -> Page:
    lessons = request.store.lessons
    names = {str(repository_id): name for repository_id, name in lessons.repositories()}
    repository = request.text("repository") or next(iter(names), "")
    state = request.choice("state", State)
    known = lessons.of(int(repository)) if repository in names else []
    proposals = by_state(it for it in known if state in ("", it.state))
    paging = request.paging(len(proposals))
    values = {
        "proposals": proposals[paging.window],
        "paging": paging,
        "names": names,
        "repository": repository,
        "state": state,
        "states": [(it, it.capitalize()) for it in State],
        "has_waiting": any(it.state is State.WAITING for it in proposals),
        "file": LESSONS_FILE,
    }
    return Page("lessons.html", values)
