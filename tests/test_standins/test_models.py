import anthropic
import openai
import pytest
import requests
from google import genai
from google.api_core.exceptions import NotFound
from google.oauth2.credentials import Credentials
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.google_cloud import GoogleCloudProvider
from pydantic_ai.providers.openai import OpenAIProvider

from tests.standins.models import Call, Drop, Garbage, Hang, Models, Refuse, Say

APIS = ["vertex-gemini", "vertex-claude", "gemini", "anthropic", "openai"]
SETTINGS = {"max_tokens": 500}


@pytest.fixture
def models():
    with Models() as standin:
        yield standin


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
async def model(models, api):
    """A real client. Every credential is explicit, so that none is ever looked for."""
    key, options = {"api_key": models.token}, {"base_url": f"{models.url}/v1", "max_retries": 0}
    if api == "openai":
        async with openai.AsyncOpenAI(**key, **options) as client:
            yield OpenAIChatModel("a-model", provider=OpenAIProvider(openai_client=client))
    elif api in ("anthropic", "vertex-claude"):
        if api == "anthropic":
            client = anthropic.AsyncAnthropic(**key, base_url=models.url, max_retries=0)
        else:
            vertex = {"project_id": models.project, "region": "global"}
            client = anthropic.AsyncAnthropicVertex(access_token=models.token, **vertex, **options)
        async with client:
            provider = AnthropicProvider(anthropic_client=client)
            yield AnthropicModel("claude-sonnet-5-5", provider=provider)
    else:
        http = {"base_url": models.url, "retry_options": {"attempts": 1}}
        if api == "gemini":
            provider = GoogleProvider(client=genai.Client(vertexai=False, http_options=http, **key))
        else:
            vertex = {"vertexai": True, "project": models.project, "location": "global"}
            client = genai.Client(
                credentials=Credentials(models.token), http_options=http, **vertex
            )
            provider = GoogleCloudProvider(client=client)
        async with provider.client.aio:
            yield GoogleModel("gemini-3.8-flash", provider=provider)


def read_file(path: str) -> str:
    if path == "missing":
        raise ModelRetry("no such file")
    return f'the "{path}" file'


async def ask(model):
    return await model_request(
        model, [ModelRequest.user_text_prompt("Hello")], model_settings=SETTINGS
    )


async def run_tool_loop(models, model):
    calls = [Call("read_file", path="a"), Call("read_file", path="missing")]
    models.script = lambda turn: Say("All read.") if turn.results else calls
    agent = Agent(model, instructions="Be brief.", tools=[read_file], model_settings=SETTINGS)
    return await agent.run("Read the files.")


def resend(models, turn, body, headers=None):
    vertex = f"/v1/projects/{models.project}/locations/global/publishers"
    path = {
        "vertex-gemini": f"{vertex}/google/models/{turn.model}:generateContent",
        "vertex-claude": f"{vertex}/anthropic/models/{turn.model}:rawPredict",
        "gemini": f"/v1beta/models/{turn.model}:generateContent",
        "anthropic": "/v1/messages",
        "openai": "/v1/chat/completions",
    }[turn.api]
    headers = turn.headers if headers is None else headers
    return requests.post(models.url + path, json=body, headers=headers, timeout=30)


async def test_a_real_client_completes_a_tool_loop(models, model, api):
    models.usage = (1000, 50, 400, 30)
    result = await run_tool_loop(models, model)

    assert (result.output, models.violations) == ("All read.", [])
    usage = result.usage
    assert (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens) == (2000, 100, 800)
    first, second = models.requests
    assert (first.api, first.system, first.prompt) == (api, "Be brief.", "Read the files.")
    assert (first.tools, first.max_tokens, first.number) == (["read_file"], 500, 1)
    assert (second.number, second.results[0]) == (2, ("read_file", 'the "a" file'))
    assert "no such file" in second.results[1][1]
    assert 'the "a" file' in second.text


async def test_broken_requests_are_violations(models, model, api):
    await run_tool_loop(models, model)
    turn = models.requests[-1]
    history = "contents" if "gemini" in api else "messages"
    unlimited = {name: it for name, it in turn.body.items() if "500" not in str(it)}

    assert resend(models, turn, turn.body).status_code == 200
    resend(models, turn, turn.body, headers={})
    resend(models, turn, unlimited | {history: turn.body[history]})
    resend(models, turn, turn.body | {history: turn.body[history][:-1]})
    expected = ["header is missing", "must be set", "got no res"]
    if api != "openai":  # One model's reasoning is worthless to another.
        turn.model = "another-model"
        resend(models, turn, turn.body | ({"model": turn.model} if api == "anthropic" else {}))
        expected.append("thought signature" if "gemini" in api else "thinking block")
    for fragment, violation in zip(expected, models.violations, strict=True):
        assert fragment in violation


async def test_endings_and_refusals_reach_the_client(models, model):
    for finish, reason in {"length": "length", "safety": "content_filter"}.items():
        models.script = lambda turn, finish=finish: Say("Part of", finish)
        assert (await ask(model)).finish_reason == reason

    models.script = lambda turn: Refuse(429, retry_after=7)
    with pytest.raises(ModelHTTPError, match="429") as refusal:
        await ask(model)
    assert refusal.value.retry_after == 7
    models.unknown.add(model.model_name)
    with pytest.raises(ModelHTTPError, match="404"):
        await ask(model)
    assert len(models.requests) == 4


@pytest.mark.parametrize("api", ["vertex-gemini"])
async def test_a_continuation_makes_the_client_ask_again(models, model):
    models.script = lambda turn: (
        Say("two") if "continuationToken" in turn.body else Say("one ", "continuation")
    )
    await ask(model)
    assert (len(models.requests), models.violations) == (2, [])


@pytest.mark.parametrize("reply", [Drop(), Hang(0.01), Garbage()])
def test_broken_replies(models, reply):
    models.script = lambda turn: reply
    body = {"model": "a-model", "max_tokens": 5, "messages": [{"role": "user", "content": "Hello"}]}
    headers = {"Authorization": f"Bearer {models.token}"}

    with pytest.raises((requests.ConnectionError, requests.JSONDecodeError)):
        requests.post(f"{models.url}/v1/chat/completions", json=body, headers=headers).json()


def test_model_garden_finds_all_but_the_unknown_models(models):
    from google.cloud.aiplatform_v1 import ModelGardenServiceClient  # Slow to import.

    garden = ModelGardenServiceClient(
        credentials=Credentials(models.token),
        transport="rest",
        client_options={"api_endpoint": models.url},
    )
    models.unknown.add("claude-gone")

    assert garden.get_publisher_model(name="publishers/google/models/gemini-3.8-flash").name
    with pytest.raises(NotFound):
        garden.get_publisher_model(name="publishers/anthropic/models/claude-gone")
