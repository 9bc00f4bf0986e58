"""Picks a request's dialect, holds the request to its rules, and plays the script's reply."""

import json
import math
import re
from dataclasses import replace
from types import ModuleType
from typing import NamedTuple

from ..loopback import LoopbackServer, Response
from . import claude, gemini, openai, responses
from .caching import Lookup, PromptCache
from .conversation import (
    CHARACTERS_PER_TOKEN,
    Call,
    Drop,
    Garbage,
    Hang,
    Refuse,
    Say,
    Slow,
    Usage,
    Violation,
    demand,
)
from .interactions import Interactions

VERTEX = r"/v1(?:beta1)?/projects/(?P<project>[^/]+)/locations/[^/]+/publishers"
MODEL = r"models/(?P<model>[^/:]+)"
INTERACTIONS = re.compile(
    r"/v1beta/interactions|/v1beta1/projects/(?P<project>[^/]+)/locations/[^/]+/interactions"
)
COUNT_GEMINI_TOKENS = re.compile(rf"/v1(?:beta)?/{MODEL}:countTokens")
MODEL_GARDEN = re.compile(rf"/v1/(?P<name>publishers/(?:google|anthropic)/{MODEL})")


class WrongKey(Exception):
    """An operator's mistake, and so no violation by the client."""


class Endpoint(NamedTuple):
    api: str
    dialect: ModuleType | Interactions
    path: str
    key_headers: tuple[str, ...] = ("Authorization",)


ENDPOINTS = [
    Endpoint("vertex-gemini", gemini, f"{VERTEX}/google/{MODEL}:generateContent"),
    Endpoint("vertex-claude", claude, f"{VERTEX}/anthropic/{MODEL}:rawPredict"),
    Endpoint("gemini", gemini, f"/v1(?:beta)?/{MODEL}:generateContent", ("x-goog-api-key",)),
    Endpoint("anthropic", claude, "/v1/messages", ("Authorization", "x-api-key")),
    Endpoint("openai", openai, "/v1/chat/completions"),
    Endpoint("openai-responses", responses, "/v1/responses"),
]


class Models:
    """Serves inside a `with` block. `script(turn)` decides each reply, and may block."""

    token = "a-model-token-for-the-stand-in"
    project = "acme-project"

    def __init__(self):
        self.script = _finish
        self.usage = None  # The fields of a `Usage`, to report in place of an estimate.
        self.context_length = math.inf  # A longer prompt is cut, and only its usage shows that.
        self.unknown = set()
        self.listed = {"gpt-4.1": "openai", "gpt-5.4": "openai"}  # By name, each model's owner.
        self.needs_quota_project = False  # As it does when the token is a person's.
        self.cache = PromptCache()
        self.requests = []
        self.interactions = Interactions()
        self.lookups = []
        self.violations = []

    def __enter__(self):
        self._server = LoopbackServer(self._respond)
        self.url = self._server.origin
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _respond(self, request):
        dialect = gemini
        try:
            if request.method == "GET" and (address := MODEL_GARDEN.fullmatch(request.path)):
                return self._look_up(request, address)
            if request.method == "POST" and (address := INTERACTIONS.fullmatch(request.path)):
                return self._interact(request, address["project"])
            if request.method == "POST" and (it := COUNT_GEMINI_TOKENS.fullmatch(request.path)):
                self._authenticate(request, ["x-goog-api-key"])
                return self._describe(gemini, it["model"], {"totalTokens": 2})
            if (request.method, request.path) == ("POST", "/v1/messages/count_tokens"):
                dialect = claude
                self._authenticate(request, ["Authorization", "x-api-key"])
                model = json.loads(request.content)["model"]
                return self._describe(claude, model, {"input_tokens": 8})
            if request.method == "GET" and request.path.endswith("/models"):
                dialect = openai
                return self._list(request)
            endpoint, address = _endpoint(request)
            dialect = endpoint.dialect
            turn = self._read(request, endpoint, address)
            cached = self.cache.look_up(turn)
        except WrongKey:
            if "x-goog-api-key" in request.headers:
                return Response(400, gemini.WRONG_KEY)
            return _refusal(dialect, Refuse(401, message="The credentials are not valid."))
        except Violation as violation:
            self.violations.append(f"{request.method} {request.path}: {violation}")
            return _refusal(dialect, Refuse(400, message=str(violation)))
        self.requests.append(turn)
        if turn.model in self.unknown:
            return _refusal(dialect, _no_such_model(turn.model))
        return self._play(dialect, turn, self.script(turn), cached)

    def _interact(self, request, project):
        dialect = self.interactions
        api, key = ("vertex", "Authorization") if project else ("gemini", "x-goog-api-key")
        endpoint = Endpoint(f"{api}-interactions", dialect, request.path, (key,))
        turn = self._read(request, endpoint, {"project": project, "model": "an agent"})
        self.requests.append(turn)
        return self._play(dialect, turn, dialect.not_found(turn) or self.script(turn), Lookup())

    def _look_up(self, request, address):
        self._authenticate(request, ["Authorization"])
        if self.needs_quota_project and request.headers.get("x-goog-user-project") != self.project:
            return _refusal(gemini, Refuse(403, message="The API requires a quota project."))
        found = {"name": address["name"], "versionId": "001", "launchStage": "GA"}
        return self._describe(gemini, address["model"], found)

    def _describe(self, dialect, model, description):
        self.lookups.append(model)
        if model in self.unknown:
            return _refusal(dialect, _no_such_model(model))
        return Response(200, description)

    def _list(self, request):
        if request.path != "/v1/models":
            return _refusal(openai, Refuse(404, message="Invalid URL."))
        self._authenticate(request, ["Authorization"])
        self.lookups.append("the list")
        known = {name: owner for name, owner in self.listed.items() if name not in self.unknown}
        return Response(200, openai.listing(known))

    def _authenticate(self, request, key_headers):
        for name in key_headers:
            expected = f"Bearer {self.token}" if name == "Authorization" else self.token
            if request.headers.get(name) == expected:
                return
        is_sent = any(name in request.headers for name in key_headers)
        demand(is_sent, f"the {' or '.join(key_headers)} header is missing")
        raise WrongKey

    def _read(self, request, endpoint, address):
        self._authenticate(request, endpoint.key_headers)
        demand(address.get("project") in (None, self.project), "the project is not ours")
        try:
            body = json.loads(request.content)
            demand(not body.get("stream"), "the stand-in does not stream")
            model = address.get("model") or body["model"]
            return endpoint.dialect.read(endpoint.api, model, body, request.headers)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Violation(f"the body is malformed: {error!r}") from error

    def _play(self, dialect, turn, reply, cached):
        match reply:
            case Say():
                return self._answer(dialect, turn, reply, [], cached)
            case Call():
                return self._answer(dialect, turn, Say(""), [reply], cached)
            case [*calls]:
                return self._answer(dialect, turn, Say(""), calls, cached)
            case Refuse():
                return _refusal(dialect, reply)
            case Garbage():
                answer = self._answer(dialect, turn, Say("Done."), [], cached)
                whole = json.dumps(answer.body).encode()
                return Response(200, whole[: len(whole) // 2])
            case Slow():
                return replace(self._play(dialect, turn, reply.reply, cached), pace=reply.pace)
            case Hang(seconds):
                self._server.stopping.wait(seconds)
                return None
            case Drop():
                return None
        raise TypeError(f"the script answered {turn} with {reply!r}, which is not a reply")

    def _answer(self, dialect, turn, say, calls, cached):
        output = say.text + "".join(call.tool + json.dumps(call.arguments) for call in calls)
        read = min(_tokens(turn.text), self.context_length)
        estimate = Usage(read, min(_tokens(output), turn.max_tokens))
        if read < self.context_length:
            self.cache.keep(cached)
            estimate = estimate._replace(
                cached_tokens=cached.read, cache_write_tokens=cached.written
            )
        turn.usage = Usage(*(self.usage or estimate))
        return Response(200, dialect.write(turn, say, calls, turn.usage))


def _finish(turn):
    return Call("final_result") if "report_finding" in turn.tools else Say("Done.")


def _endpoint(request):
    for endpoint in ENDPOINTS:
        if request.method == "POST" and (address := re.fullmatch(endpoint.path, request.path)):
            return endpoint, address.groupdict()
    raise Violation("no provider has this route")


def _refusal(dialect, refuse):
    body, headers = dialect.error(refuse.status, refuse.message), {}
    if refuse.retry_after is not None and dialect is gemini:
        body["error"]["details"] = [gemini.retry_info(refuse.retry_after)]
    elif refuse.retry_after is not None:
        headers["retry-after"] = f"{refuse.retry_after:g}"
    return Response(refuse.status, body, headers)


def _no_such_model(model):
    return Refuse(404, message=f"The model {model} was not found.")


def _tokens(text):
    return len(text) // CHARACTERS_PER_TOKEN + 1
