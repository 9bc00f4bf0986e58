"""Proves a model's key and name with one request that no provider charges for."""

import asyncio
from collections.abc import Awaitable

import httpx2
import structlog
from google.auth.exceptions import GoogleAuthError, TransportError
from requests import RequestException

from controller.domain.markdown import code
from controller.domain.model_name import ModelName, Provider
from controller.llm import failures, providers
from controller.llm.access import ModelAccess
from controller.llm.request_guard import RequestGuard
from controller.network.deadline import Deadline
from controller.network.fetch import bound_session

log = structlog.get_logger()

_SECONDS = 15


def probe(model: ModelName, access: ModelAccess) -> None:
    """Raise a ModelFailure, which gives the remedy, unless the provider accepts both."""
    if setting := access.missing_setting(model):
        raise failures.NotSet(setting, model)
    if model.on_vertex:
        _look_up_on_vertex(model, access)
        return
    guard = RequestGuard(model)
    try:
        is_served = asyncio.run(_is_served(model, access, guard))
    except Exception as error:  # noqa: BLE001 (the guard classifies each)
        log.warning("model probe failed", model=str(model), error=str(error)[:1_000])
        is_answered = guard.status in (200, 404) and not isinstance(error, TimeoutError)
        if model.provider is Provider.OPENAI and is_answered:
            raise failures.Misconfigured(
                f"The server of {code(str(model))} gave no list of models. Whoever runs"
                " pullwarden should check `OPENAI_BASE_URL`, which usually ends in `/v1`."
            ) from None
        raise guard.failure(error) from None
    if not is_served:
        raise failures.NoSuchModel(
            f"The provider lists no such model as {code(str(model))}. Check its name."
        )


async def _is_served(model: ModelName, access: ModelAccess, guard: RequestGuard) -> bool:
    async with guard.client(_SECONDS) as http:
        if model.provider is Provider.OPENAI:
            return await _is_listed(model, access, http)
        if model.provider is Provider.ANTHROPIC:
            claude = providers.anthropic_client(model, access, http)
            count: Awaitable[object] = claude.messages.count_tokens(
                model=model.name, messages=[{"role": "user", "content": "Hello"}]
            )
        else:
            gemini = providers.gemini_client(model, access, http)
            count = gemini.aio.models.count_tokens(
                model=model.name,
                contents="Hello",
                config={"http_options": {"timeout": _SECONDS * 1_000}},
            )
        await asyncio.wait_for(count, _SECONDS)
        return True


async def _is_listed(model: ModelName, access: ModelAccess, http: httpx2.AsyncClient) -> bool:
    """Compatible servers all have the list, but few can look up a single model."""
    listing = providers.openai_client(model, access, http).models.list()
    listed = await asyncio.wait_for(listing, _SECONDS)
    # Ollama lists a bare name with its default tag, and llama.cpp answers to any name.
    names = (model.name, f"{model.name}:latest")
    return any(it.id in names or it.owned_by == "llamacpp" for it in listed.data)


def _look_up_on_vertex(model: ModelName, access: ModelAccess) -> None:
    """Raise a ModelFailure unless Vertex AI's Model Garden lists the model."""
    # These take seconds to import.
    from google.api_core.exceptions import GoogleAPICallError
    from google.cloud.aiplatform_v1 import ModelGardenServiceClient
    from google.oauth2.credentials import Credentials as UserCredentials

    publisher = "google" if model.provider is Provider.VERTEX_GEMINI else "anthropic"
    try:
        providers.renew_login(model, access)
        credentials = providers.vertex_credentials(access)
        # The address names no project, and unlike a service account, a person belongs to none.
        # The client's own option for this is ignored when it is given credentials.
        if isinstance(credentials, UserCredentials) and not credentials.quota_project_id:
            credentials = credentials.with_quota_project(access.project)
        client = ModelGardenServiceClient(
            transport="rest",
            credentials=credentials,
            client_options={"api_endpoint": access.vertex_url},
        )
        name = f"publishers/{publisher}/models/{model.name}"
        bound_session(client.transport._session)  # type: ignore[attr-defined]
        with Deadline(_SECONDS):
            client.get_publisher_model(name=name, retry=None, timeout=_SECONDS)
    except GoogleAPICallError as error:
        raise failures.for_status(model, error.code or 500, None, str(error)) from None
    except (RequestException, TransportError):
        raise failures.Unreachable(model) from None
    except GoogleAuthError:
        raise failures.NoGoogleCredentials(model) from None
