"""Builds each provider's client, with every retry off. An SDK is imported only when it is used."""

from functools import cache
from typing import TYPE_CHECKING

import httpx2
import requests
from google.auth.credentials import Credentials
from pydantic_ai.models import Model

from controller.domain.model_name import ModelName, Provider
from controller.llm.access import ModelAccess
from controller.llm.request_guard import trusted_certificates
from controller.network.deadline import Deadline
from controller.network.fetch import bound_session

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from google import genai
    from openai import AsyncOpenAI

LOGIN_SECONDS = 15


def build_model(model: ModelName, access: ModelAccess, http: httpx2.AsyncClient) -> Model:
    match model.provider:
        case Provider.VERTEX_GEMINI | Provider.GEMINI:
            return _gemini(model, access, http)
        case Provider.VERTEX_CLAUDE | Provider.ANTHROPIC:
            return _claude(model, access, http)
        case Provider.OPENAI:
            return _openai(model, access, http)


def vertex_credentials(access: ModelAccess) -> Credentials:
    if access.vertex_token is None:
        return _default_credentials()
    from google.oauth2.credentials import Credentials as AccessToken

    return AccessToken(token=access.vertex_token())  # type: ignore[no-untyped-call]


def renew_login(model: ModelName, access: ModelAccess) -> None:
    """The SDKs would renew Google's token themselves, on a thread that no deadline can end."""
    if model.on_vertex and not (credentials := vertex_credentials(access)).valid:
        from google.auth.transport.requests import Request

        with bound_session(requests.Session()) as session, Deadline(LOGIN_SECONDS):
            credentials.refresh(Request(session))  # type: ignore[no-untyped-call]


@cache
def _default_credentials() -> Credentials:
    import google.auth

    credentials, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
    return credentials


def gemini_client(
    model: ModelName, access: ModelAccess, http: httpx2.AsyncClient
) -> "genai.Client":
    from google import genai

    # Otherwise the SDK reads every root certificate again, twice, for clients that it never uses.
    trusted = trusted_certificates()
    options = genai.types.HttpOptions(
        client_args={"verify": trusted},
        async_client_args={"verify": trusted, "ssl": trusted},
        base_url=access.vertex_url if model.on_vertex else access.base_urls.get(model.provider),
        httpx_async_client=http,
        retry_options=genai.types.HttpRetryOptions(attempts=1),
    )
    if not model.on_vertex:
        key = access.api_keys[model.provider]()
        return genai.Client(vertexai=False, api_key=key, http_options=options)
    return genai.Client(
        vertexai=True,
        project=access.project,
        location=access.region,
        credentials=vertex_credentials(access),
        http_options=options,
    )


def anthropic_client(
    model: ModelName, access: ModelAccess, http: httpx2.AsyncClient
) -> "AsyncAnthropic":
    from anthropic import AsyncAnthropic

    return AsyncAnthropic(
        api_key=access.api_keys[model.provider](),
        base_url=access.base_urls.get(model.provider),
        http_client=http,
        max_retries=0,
    )


def openai_client(model: ModelName, access: ModelAccess, http: httpx2.AsyncClient) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    key = access.api_keys.get(model.provider)
    return AsyncOpenAI(
        api_key=key() if key else "unused",  # Local servers want none, but the SDK insists.
        base_url=access.base_urls.get(model.provider),
        http_client=http,
        max_retries=0,
    )


def _gemini(model: ModelName, access: ModelAccess, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    client = gemini_client(model, access, http)
    if not model.on_vertex:
        return GoogleModel(model.name, provider=GoogleProvider(client=client))
    return GoogleModel(model.name, provider=GoogleCloudProvider(client=client))


def _claude(model: ModelName, access: ModelAccess, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropicVertex
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.profiles.anthropic import AnthropicModelProfile
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client: AsyncAnthropic | AsyncAnthropicVertex
    if model.on_vertex:
        client = AsyncAnthropicVertex(
            project_id=access.project,
            region=access.region,
            credentials=vertex_credentials(access),
            base_url=access.vertex_url and f"{access.vertex_url}/v1",
            http_client=http,
            max_retries=0,
        )
    else:
        client = anthropic_client(model, access, http)
    # Claude rejects a thinking budget past `max_tokens`. On Vertex, pydantic-ai would send one.
    profile = AnthropicModelProfile(anthropic_fits_thinking_budget_to_max_tokens=True)
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(model.name, provider=provider, profile=profile)


def _openai(model: ModelName, access: ModelAccess, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.models.openai import OpenAIResponsesModelSettings as ResponsesSettings
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=openai_client(model, access, http))
    if model.api == "chat" or not (model.api or model.needs_responses):
        return OpenAIChatModel(model.name, provider=provider)
    # Nothing is stored, so reasoning has to come back encrypted. pydantic-ai asks for that only
    # under names that it knows, which a gateway's or a new model's is not.
    reasoning = OpenAIModelProfile(
        supports_thinking=True,
        openai_supports_reasoning=True,
        openai_supports_encrypted_reasoning_content=True,
    )
    return OpenAIResponsesModel(
        model.name,
        provider=provider,
        profile=reasoning if model.needs_responses else None,
        settings=ResponsesSettings(openai_store=False),
    )
