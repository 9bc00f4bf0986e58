from dataclasses import replace

import pytest
from google.oauth2.credentials import Credentials

from controller.domain.model_name import ModelName, Provider
from controller.llm import failures
from controller.llm.access import ModelAccess
from controller.llm.probe import probe
from tests.harness.slow import SHORT, serving
from tests.standins.loopback import DRIPPING_BODY, Response

DIRECT = ["gemini:gemini-3.8-flash", "anthropic:claude-sonnet-5-5", "openai:gpt-4.1"]
VERTEX = ["gemini-3.8-flash", "claude-sonnet-5-5"]


@pytest.fixture
def access(models):
    urls = {Provider.GEMINI: "", Provider.ANTHROPIC: "", Provider.OPENAI: "/v1"}
    return ModelAccess(
        project=models.project,
        vertex_url=models.url,
        vertex_token=lambda: models.token,
        api_keys=dict.fromkeys(urls, lambda: models.token),
        base_urls={provider: models.url + path for provider, path in urls.items()},
    )


@pytest.mark.parametrize("model", [*map(ModelName.parse, DIRECT + VERTEX)], ids=str)
def test_a_name_is_proved_without_a_paid_request(models, access, model):
    probe(model, access)
    models.unknown = {model.name}
    with pytest.raises(failures.NoSuchModel, match="no such model"):
        probe(model, access)
    assert models.requests == []


@pytest.mark.parametrize("model", [*map(ModelName.parse, DIRECT)], ids=str)
def test_a_wrong_or_missing_key_is_named(access, model):
    for keys in ({model.provider: lambda: "a-wrong-key"}, {}):
        with pytest.raises(failures.Misconfigured, match=f"`{model.provider.upper()}_API_KEY`"):
            probe(model, replace(access, api_keys=keys))


def test_a_persons_google_token_comes_with_a_quota_project(models, access):
    models.needs_quota_project = True
    probe(ModelName.parse(VERTEX[0]), access)
    assert models.lookups == VERTEX[:1]


@pytest.mark.parametrize("listed", [{"qwen3:latest": "library"}, {"model.gguf": "llamacpp"}])
def test_a_local_server_may_list_its_model_under_another_name(models, access, listed):
    models.listed = listed
    probe(ModelName.parse("openai:qwen3"), access)
    assert models.lookups == ["the list"]


def test_a_base_url_without_its_version_is_named(models, access):
    access = replace(access, base_urls={Provider.OPENAI: models.url})
    with pytest.raises(failures.Misconfigured, match="OPENAI_BASE_URL"):
        probe(ModelName.parse("openai:gpt-4.1"), access)


@pytest.mark.timeout(30)  # The whole reply would take a minute.
@pytest.mark.parametrize("model", [*map(ModelName.parse, [DIRECT[2], VERTEX[0]])], ids=str)
def test_a_probe_of_a_provider_that_drips_ends(access, model, monkeypatch):
    monkeypatch.setattr("controller.llm.probe._SECONDS", SHORT)
    with serving(Response(200, "x" * 3_000, pace=DRIPPING_BODY)) as url:
        slow = replace(access, vertex_url=url, base_urls={Provider.OPENAI: url})
        with pytest.raises(failures.ModelFailure, match=r"timed out|could not be reached"):
            probe(model, slow)


def test_googles_token_is_renewed_under_a_deadline(models, access, monkeypatch):
    def probe_after_login(pace):
        with serving(Response(200, {"access_token": models.token}, pace=pace)) as url:
            login = Credentials(None, "refresh", None, url, "client", "secret")
            monkeypatch.setattr("controller.llm.providers._default_credentials", lambda: login)
            probe(ModelName.parse(VERTEX[0]), replace(access, vertex_token=None))

    probe_after_login(None)
    monkeypatch.setattr("controller.llm.providers.LOGIN_SECONDS", SHORT)
    with pytest.raises(failures.Unreachable):
        probe_after_login(DRIPPING_BODY)
