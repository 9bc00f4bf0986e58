"""One errand for a Gemini managed agent, which is exactly one HTTP request."""

import logging
from dataclasses import dataclass
from typing import Any

import httpx2
import structlog
from google.auth.exceptions import GoogleAuthError
from google.auth.exceptions import TransportError as GoogleTransportError

from controller.domain.budget import Usage
from controller.domain.markdown import code
from controller.domain.model_name import ModelName
from controller.llm import failures
from controller.llm.access import ModelAccess
from controller.llm.errand import Errand, Interaction
from controller.llm.providers import gemini_client

log = structlog.get_logger()

MAX_SECONDS = 900
_NOT_RESUMABLE = (400, 403, 404, 409, 410)
_MAY_HAVE_RUN = (408, 500, 502, 504)  # These can come after minutes of billed work.


@dataclass
class _Wire:
    """What was really sent and answered. The SDK's errors for this API are private classes."""

    requests: int = 0
    response: httpx2.Response | None = None

    def allow_one(self, _request: httpx2.Request) -> None:
        self.requests += 1
        if self.requests > 1:
            raise RuntimeError("the SDK tried to send a second, unreserved request")

    def note(self, response: httpx2.Response) -> None:
        self.response = response


def create(model: ModelName, access: ModelAccess, errand: Errand, max_tokens: int) -> Interaction:
    wire, masked = _Wire(), errand.workspace.masked
    try:
        with httpx2.Client(
            event_hooks={"request": [wire.allow_one], "response": [wire.note]}
        ) as http:
            client = gemini_client(model, access, http)
            api: Any = client.interactions
            # The client's own retry options leave this API one retry at the least.
            api.sdk_configuration.retry_config = None
            # GOOGLE_GENAI_DEBUG would log the request's body, and the token in it.
            api.sdk_configuration.debug_logger = logging.Logger("unheard", logging.CRITICAL)
            reply = api.create(
                **_body(model, errand, max_tokens),
                automatic_continuation=False,
                timeout=MAX_SECONDS,
            )
        return Interaction(
            id=reply.id or "",
            environment=reply.environment_id or "",
            status=str(reply.status),
            text=masked(reply.output_text or ""),
            usage=_usage(reply.usage),
        )
    # The SDK raises whatever its parser meets, and the ledger needs a verdict on each.
    except Exception as error:  # noqa: BLE001
        log.warning("managed agent failed", agent=errand.agent, error=masked(str(error))[:1_000])
        raise _sorted(error, wire, model, errand) from None


def _body(model: ModelName, errand: Errand, max_tokens: int) -> dict[str, Any]:
    resumed = errand.after_interaction
    return {
        "agent": errand.agent,
        # Naming the model is what makes the run's price known.
        "agent_config": {
            "type": "antigravity",
            "model": model.name,
            "max_total_tokens": max_tokens,
        },
        "system_instruction": errand.instructions,
        "input": errand.prompt,
        "environment": _environment(errand),
        # Its other default tools, search and URL fetching, are outside the allowlist and the price.
        "tools": [{"type": "code_execution"}],
        "store": errand.is_kept,
        **({"previous_interaction_id": resumed} if resumed else {}),
    }


def _environment(errand: Errand) -> dict[str, Any]:
    """A resumed one is updated, not just named: the token that it had has been revoked."""
    workspace, resumed = errand.workspace, errand.in_environment
    clone = {"type": "repository", "source": workspace.clone_url, "target": workspace.clone_to}
    inline = [
        {"type": "inline", "target": path, "content": text}
        for path, text in workspace.files.items()
    ]
    allowlist = [
        {"domain": host, **({"transform": [{"Authorization": header}]} if header else {})}
        for host, header in workspace.egress.items()
    ]
    return {
        "type": "remote",
        "sources": inline if resumed else [clone, *inline],
        "network": {"allowlist": allowlist},
        **({"env": dict(workspace.variables)} if workspace.variables else {}),
        **({"environment_id": resumed} if resumed else {}),
    }


def _usage(reported: object) -> Usage:
    def total(kind: str) -> int:
        return getattr(reported, f"total_{kind}_tokens", None) or 0

    return Usage(
        input_tokens=total("input") + total("tool_use"),
        output_tokens=total("output") + total("thought"),
        cache_read_tokens=min(total("cached"), total("input")),
    )


def _sorted(
    error: Exception, wire: _Wire, model: ModelName, errand: Errand
) -> failures.ModelFailure:
    name, response = code(errand.agent), wire.response
    if response is not None and response.is_error and response.status_code not in _MAY_HAVE_RUN:
        status, wait = response.status_code, response.headers.get("retry-after", "")
        if errand.after_interaction and status in _NOT_RESUMABLE:
            return failures.NotResumed(f"{name} answered {status}, and did not resume.")
        if status == 404:
            return failures.Misconfigured(
                f"{name} on {code(str(model))} answered 404. Whoever runs pullwarden should check"
                " `review.managedAgent` and the review's model."
            )
        return failures.for_status(model, status, int(wait) if wait.isdecimal() else None)
    if failures.caused_by(error, httpx2.ConnectError, httpx2.ConnectTimeout, GoogleTransportError):
        return failures.Unreachable(model)
    if failures.caused_by(error, GoogleAuthError):
        return failures.NoGoogleCredentials(model)
    if not wire.requests:
        return failures.Misconfigured(f"No request to {name} could be made; the log says why.")
    return failures.ReplyLost(f"{name} timed out, or its reply was broken.")
