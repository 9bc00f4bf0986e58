"""A repository's effective policy, and what enforcing its checks would do."""

from functools import partial

from controller.dashboard import repositories
from controller.dashboard.page import Page, PageRequest, not_found
from controller.dashboard.repositories import Links
from controller.domain.check import REVIEW_CHECK, Mode
from controller.domain.secrets import mask
from controller.reconcile.effective_policy import effective_policy
from controller.store.previews import Forecast, Preview

_PER_PAGE = 50


def list_repositories(request: PageRequest) -> Page:
    typed, known = request.text("name"), repositories.readable(request)
    matching = {it for it, name in known.named if typed.casefold() in name}
    listed = [it for it in known if it.id in matching]
    paging, layers = request.paging(len(listed), _PER_PAGE), request.clients.policies()
    values = {
        "typed": typed,
        "rows": [(it, layers.resolve(it.name).sources) for it in listed[paging.window]],
        "paging": paging,
        "links": Links.of(request),
    }
    return Page("repositories.html", values)


def show(request: PageRequest) -> Page:
    if (repository := repositories.asked_for(request)) is None:
        raise not_found(
            f"You may see no repository named {request.parts['repository']}. Look for it under"
            " Repositories, or check which account you signed in with."
        )
    clients = request.clients
    own_file = partial(clients.github.policy_file, repository.name, repository.id)
    policy = effective_policy(clients.policies(), repository.name, own_file)
    # A test command may have a token in it, and readers see this page.
    fields = [(name, mask(it.written), it) for name, it in policy.fields.items()]
    stored = request.store.previews.in_repository(repository.id)
    sees_all = request.viewer.may_write(repository.id)
    previews = [row for row in stored if sees_all or not _tells_of_unposted(row[2])]
    failing = [(number, it) for _, number, it in previews if it.failing_rules]
    failing.sort(key=lambda it: (-it[0], it[1].check))
    paging = request.paging(len(failing))
    values = {
        "repository": repository,
        "links": Links.of(request),
        "policy": policy,
        "set_fields": [row for row in fields if not row[2].is_untouched],
        "default_fields": [row for row in fields if row[2].is_untouched],
        "notes": policy.notes(with_errors=request.viewer.is_operator),
        "is_partial": len(previews) < len(stored),
        "forecasts": Forecast.of_each_check(previews),
        "failing": failing[paging.window],
        "paging": paging,
    }
    return Page("repository.html", values)


def _tells_of_unposted(preview: Preview) -> bool:
    """GitHub shows nothing of an observed review: not its findings, nor that it is held."""
    return preview.check == REVIEW_CHECK and preview.mode is Mode.OBSERVE
