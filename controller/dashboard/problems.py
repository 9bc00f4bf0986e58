"""Error pages. Each says what happened, offers a way on, and gives back what was typed."""

from collections.abc import Mapping
from http import HTTPStatus

from controller.dashboard.page import Page

_HEADINGS = {
    HTTPStatus.BAD_REQUEST: "Something in that needs changing",
    HTTPStatus.FORBIDDEN: "You cannot do that here",
    HTTPStatus.NOT_FOUND: "There is nothing to show here",
    HTTPStatus.CONFLICT: "That has changed since you loaded it",
    HTTPStatus.INTERNAL_SERVER_ERROR: "Something went wrong on our side",
    HTTPStatus.SERVICE_UNAVAILABLE: "This cannot be done just now",
}
_NEVER_GIVEN_BACK = ("form_key", "token")


def problem(
    status: HTTPStatus,
    message: str,
    form: Mapping[str, str] | None,
    *,
    heading: str = "",
    may_repeat: bool = False,
    must_sign_in: bool = False,
) -> Page:
    """The form travels in the page itself, so that nothing is stored for a stranger."""
    kept = {name: it for name, it in (form or {}).items() if name not in _NEVER_GIVEN_BACK}
    values = {
        "heading": heading or _HEADINGS.get(status, "That could not be read"),
        "message": message,
        "status": status,
        "kept": kept,
        "may_resend": may_repeat and form is not None and "token" not in form,
        "may_reload": may_repeat and form is None,
        "must_sign_in": must_sign_in,
    }
    return Page("problem.html", values, status)


def signed_out(form: Mapping[str, str]) -> Page:
    message = "Nothing was done yet, and this page keeps what you entered. Leave it open."
    heading = "Your session has ended"
    return problem(
        HTTPStatus.FORBIDDEN, message, form, heading=heading, may_repeat=True, must_sign_in=True
    )


def stale_form(form: Mapping[str, str]) -> Page:
    message = (
        "This browser's cookie has changed or is blocked, so nothing was done."
        " Send the form again if it was you who filled it in."
    )
    heading = "That form has expired"
    return problem(HTTPStatus.FORBIDDEN, message, form, heading=heading, may_repeat=True)


def for_operators(form: Mapping[str, str] | None) -> Page:
    message = (
        "It covers every repository. If you need it, ask whoever runs pullwarden to add your"
        " login to DASHBOARD_OPERATORS."
    )
    return problem(HTTPStatus.FORBIDDEN, message, form, heading="This page is for operators")


def github_unavailable(form: Mapping[str, str] | None) -> Page:
    message = (
        "Your rights are checked with GitHub every few minutes, and until it answers, nothing can"
        " be shown or changed. You are still signed in. Try again in a minute."
    )
    heading = "GitHub is not answering"
    return problem(HTTPStatus.SERVICE_UNAVAILABLE, message, form, heading=heading, may_repeat=True)


def unavailable(form: Mapping[str, str] | None) -> Page:
    message = "The database, policies or secrets cannot be read. The server's log says why."
    return problem(HTTPStatus.SERVICE_UNAVAILABLE, message, form, may_repeat=True)


def crashed(form: Mapping[str, str] | None) -> Page:
    message = "The server's log has the details. If it happens again, tell whoever runs pullwarden."
    return problem(HTTPStatus.INTERNAL_SERVER_ERROR, message, form, may_repeat=True)
