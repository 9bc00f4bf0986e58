"""Each provider's real SDK, over HTTP, driven by the autofix step."""

import json

import pytest

from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing
from tests.standins.loopback import DRIPPING_BODY
from tests.standins.models import Call, Drop, Garbage, Hang, Refuse, Say, Slow

GEMINI, CLAUDE = "gemini-3.8-flash", "claude-sonnet-5-5"
APIS = {
    GEMINI: "vertex-gemini",
    CLAUDE: "vertex-claude",
    f"gemini:{GEMINI}": "gemini",
    f"anthropic:{CLAUDE}": "anthropic",
    "openai:gpt-4.1": "openai",
    "openai:gpt-5.5": "openai-responses",
}
every_model = pytest.mark.parametrize("model", APIS)


@pytest.fixture
def pr(warden, repo):
    warden.restart(ENABLE_AUTOFIX=True, MAX_FIX_ATTEMPTS=1)
    return repo.open_pull("update stuff", None, labels=["pullwarden/autofix"])


def asked(models):
    return [turn.model for turn in models.requests if turn.number == 1]


@every_model
def test_autofix_passes_end_to_end(warden, models, pr, model):
    warden.restart(AGENT_MODEL=model)
    models.script = proposing()
    warden.assert_at_rest()
    assert (pr.title, GOOD_BODY in pr.body, pr.check().conclusion) == (GOOD_TITLE, True, "success")
    assert [turn.api for turn in models.requests] == [APIS[model]] * 2
    assert f"The model `{model}` changed the title" in pr.check().summary


@every_model
@pytest.mark.parametrize("status", [404, 429, 503])
def test_a_refusal_is_one_request_costs_nothing_and_resumes(warden, models, pr, model, status):
    warden.restart(AGENT_MODEL=model)
    models.script = lambda turn: Refuse(status)
    warden.assert_at_rest()
    assert (len(models.requests), warden.spent()) == (1, 0)
    assert f"answered {status}" in pr.check().summary
    assert "Attempts left: 1" in pr.check().summary
    models.script = proposing()
    warden.wait(2)
    assert pr.check().conclusion == "success"


@every_model
@pytest.mark.parametrize(
    "reply",
    [
        Drop(),
        Garbage(),
        Say(""),
        Say("Half", "length"),
        Say("", "safety"),
        Say("Half", "continuation"),
        Say("Half a character: \ud83d"),
    ],
    ids=ascii,
)
def test_a_useless_reply_is_one_paid_request_and_no_edit(warden, models, pr, model, reply):
    warden.restart(AGENT_MODEL=model)
    models.script = lambda turn: reply
    warden.assert_at_rest()
    assert (len(models.requests), pr.edits) == (1, [])
    assert warden.spent() > 0
    assert "fell short" in pr.check().summary


@pytest.mark.parametrize(
    ("model", "api"),
    [
        ("openai:gpt-5.4-mini", "openai-responses"),
        ("openai:openai/gpt-6-sol", "openai-responses"),
        ("openai-responses:homemade", "openai-responses"),
        ("openai:gpt-5.2", "openai"),
        ("openai:gpt-35-turbo", "openai"),
        ("openai-chat:gpt-5.4", "openai"),
    ],
)
def test_openais_api_is_chosen_by_the_name_or_the_prefix(warden, models, pr, model, api):
    price = {f"openai:{model.partition(':')[2]}": {"input": 0, "output": 10}}
    warden.restart(AGENT_MODEL=model, MODEL_PRICES=json.dumps(price))
    models.script, models.usage = proposing(), (2_000, 100)
    warden.settle()
    assert ([turn.api for turn in models.requests], warden.spent()) == ([api] * 2, 0.002)
    assert f"The model `{model}` changed the title" in pr.check().summary


def test_a_malformed_call_is_asked_for_again_with_the_same_request(warden, models, pr):
    slips = iter([Say("", "malformed")] * 2)
    models.script = lambda turn: next(slips, None) or proposing()(turn)
    warden.settle()
    assert (pr.title, models.requests[2].body) == (GOOD_TITLE, models.requests[0].body)


def test_malformed_calls_are_paid_for_and_not_asked_for_without_end(warden, models, pr):
    warden.restart(MODEL_PRICES=json.dumps({GEMINI: {"input": 1, "output": 0}}))
    models.script, models.usage = lambda turn: Say("", "malformed"), (1_000, 0)
    warden.assert_at_rest()
    assert (len(models.requests), warden.spent()) == (3, 0.003)
    assert "malformed tool calls" in pr.check().summary


def test_a_model_that_hangs_is_timed_out(warden, models, pr):
    warden.restart(MODEL_TIMEOUT_SECONDS=1)
    models.script = lambda turn: Hang(60)
    warden.settle()
    assert (len(models.requests), pr.edits) == (1, [])
    assert "timed out" in pr.check().summary


@pytest.mark.parametrize("model", [GEMINI, CLAUDE, "openai:gpt-4.1"])
def test_a_reply_that_drips_is_timed_out_and_stays_charged(warden, models, pr, model):
    warden.restart(AGENT_MODEL=model, MODEL_TIMEOUT_SECONDS=1)
    models.script = lambda turn: Slow(proposing()(turn), DRIPPING_BODY)
    warden.settle()
    assert (len(models.requests), pr.edits) == (1, [])
    assert "timed out" in pr.check().summary and warden.spent() > 0


def test_so_does_one_that_is_too_large(warden, models, pr, monkeypatch):
    monkeypatch.setattr("controller.llm.request_guard.MAX_REPLY_BYTES", 100)
    models.script = proposing()
    warden.settle()
    assert (len(models.requests), pr.edits) == (1, [])
    assert "reply was broken" in pr.check().summary and warden.spent() > 0


def test_fallbacks_are_tried_in_order_within_one_attempt(warden, models, pr):
    warden.restart(FALLBACK_MODELS=f"gemini-unpriced, openai:gpt-4.1, {CLAUDE}")
    models.unknown = {GEMINI}
    models.script = lambda turn: proposing()(turn) if turn.model == CLAUDE else Refuse(500)
    warden.settle()
    assert (asked(models), pr.title) == ([GEMINI, "gpt-4.1", CLAUDE], GOOD_TITLE)
    assert f"The model `{CLAUDE}` changed the title" in pr.check().summary


def test_after_nothing_usable_the_next_attempt_goes_to_the_next_model(warden, models, pr):
    warden.restart(FALLBACK_MODELS=CLAUDE, MAX_FIX_ATTEMPTS=2)
    models.script = lambda turn: proposing()(turn) if turn.model == CLAUDE else Say("No idea.")
    warden.settle()
    assert (asked(models), pr.title) == ([GEMINI, CLAUDE], GOOD_TITLE)


@pytest.mark.parametrize("status", [400, 401, 403])
def test_a_rejected_request_stops_at_once_with_the_remedy(warden, models, pr, status):
    warden.restart(FALLBACK_MODELS=CLAUDE)
    models.script = lambda turn: Refuse(status, message=f"Bad key {models.token}")
    warden.assert_at_rest()
    warden.wait(86_400)
    assert (asked(models), warden.spent()) == ([GEMINI], 0)
    assert "Whoever runs pullwarden should" in pr.check().summary
    assert models.token not in pr.check().summary
    models.script = proposing()
    pr.rerun()
    warden.settle()
    assert pr.title == GOOD_TITLE


@pytest.mark.parametrize(
    ("model", "status", "message"),
    [
        (GEMINI, 400, "The input token count (9) exceeds the maximum"),
        (CLAUDE, 400, "prompt is too long: 9 tokens > 8 maximum"),
        ("openai:gpt-4.1", 400, "This model's maximum context length is 8"),
        (f"anthropic:{CLAUDE}", 400, "Your credit balance is too low"),
        (f"anthropic:{CLAUDE}", 402, "Payment is required"),
    ],
)
def test_what_only_one_model_cannot_take_goes_to_the_next(
    warden, models, pr, model, status, message
):
    warden.restart(AGENT_MODEL=model, FALLBACK_MODELS="openai:gpt-4o")
    models.script = lambda turn: Refuse(401 if turn.model == "gpt-4o" else status, message=message)
    warden.settle()
    assert (asked(models)[1:], warden.spent()) == (["gpt-4o"], 0)


@pytest.mark.parametrize("model", [GEMINI, CLAUDE])
def test_the_providers_own_delay_is_honoured(warden, models, pr, model):
    warden.restart(AGENT_MODEL=model)
    models.script = lambda turn: Refuse(429, retry_after=90)
    warden.settle()
    pr.push({"a": "b"})
    warden.wait(89)
    assert len(models.requests) == 1
    warden.wait(1)
    assert len(models.requests) == 2


def test_a_refusal_after_a_paid_turn_spends_the_attempt(warden, models, pr):
    models.script = lambda turn: Refuse(429) if turn.results else Call("update_pr_title", title="x")
    warden.settle()
    warden.wait(86_400)
    assert len(models.requests) == 2
    assert "Attempts left: 0" in pr.check().summary


@pytest.mark.parametrize("model", [model for model in APIS if ":" in model])
def test_a_wrong_key_is_named(warden, pr, model):
    key = f"{model.partition(':')[0].upper()}_API_KEY"
    warden.restart(AGENT_MODEL=model, **{key: "a-wrong-key"})
    warden.settle()
    assert (f"check `{key}`" in pr.check().summary, warden.spent()) == (True, 0)


def test_a_country_that_gemini_does_not_serve_is_named(warden, models, pr):
    warden.restart(AGENT_MODEL=f"gemini:{GEMINI}")
    models.script = lambda turn: Refuse(400, message="User location is not supported for the API")
    warden.settle()
    assert "does not serve this machine's location" in pr.check().summary


def test_missing_google_credentials_are_named(warden, models, pr):
    warden.restart(VERTEX_ACCESS_TOKEN=None)  # The tests' credentials file does not exist.
    warden.settle()
    assert "needs Google credentials" in pr.check().summary
    assert (models.requests, warden.spent()) == ([], 0)


def test_an_unpriced_model_is_refused_until_it_has_a_price(warden, models, pr):
    warden.restart(AGENT_MODEL="openai:homemade")
    models.script, models.usage = proposing(), (1_000, 100)
    warden.settle()
    assert ("MODEL_PRICES" in pr.check().summary, models.requests) == (True, [])
    warden.restart(MODEL_PRICES='{"openai:homemade": {"input": 1, "output": 10}}')
    pr.rerun()
    warden.settle()
    assert (pr.title, warden.spent()) == (GOOD_TITLE, 2 * 0.002)


def test_cost_is_settled_on_reported_usage_at_the_list_price(warden, models, pr):
    warden.restart(AGENT_MODEL=CLAUDE)
    models.script, models.usage = proposing(), (2_000, 100, 1_000)
    warden.settle()
    assert warden.spent() == pytest.approx(2 * (1_000 * 2 + 1_000 * 0.1 + 100 * 10) / 1e6)


@pytest.mark.filterwarnings("ignore:Failed to extract usage")
@pytest.mark.parametrize("usage", [(10, 5, 1_000), (10, -5)])
def test_usage_that_cannot_be_true_keeps_the_reservation(warden, models, pr, usage):
    warden.restart(AGENT_MODEL="openai:gpt-4.1")
    models.script, models.usage = proposing(), usage
    warden.settle()
    assert (pr.title, len(models.requests)) == (GOOD_TITLE, 2)
    assert warden.spent() > 2 * 4_000 * 8 / 1e6


@every_model
def test_half_a_character_in_an_argument_is_never_used(warden, models, pr, model):
    warden.restart(AGENT_MODEL=model)
    models.script = proposing(title="fix: half \ud83d", description="Half a character: \ud83d.")
    warden.assert_at_rest()
    assert (pr.edits, "fell short" in pr.check().summary) == ([], True)


def test_no_request_is_sent_that_the_budget_cannot_cover(warden, models, pr):
    warden.restart("budget: {perPullRequestUsd: 0.001}")
    warden.settle()
    assert models.requests == []
    assert "The budget for this pull request" in pr.check().summary
