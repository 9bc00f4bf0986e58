"""Turns texts into vectors, on Vertex AI or on this machine. Libraries load only when used."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Protocol

import structlog

from controller.domain.budget import Meter, Usage
from controller.domain.model_name import ModelName, Provider
from controller.llm import failures
from controller.llm.access import ModelAccess

log = structlog.get_logger()

BATCH = 16
_VERTEX_MODEL = ModelName(Provider.VERTEX_GEMINI, "gemini-embedding-001")
_VERTEX_DIMENSIONS = 768
_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_LOCAL_FILES = ("tokenizer.json", "onnx/model.onnx")
_LOCAL_LIBRARIES = ("huggingface_hub", "tokenizers", "onnxruntime")
_LOADING = threading.Lock()
_LOCAL_TOKENS = 256  # The longest text that the model is meant for.

Vectors = list[list[float]]


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str], seconds: float) -> Vectors:
        """A vector for each of at most BATCH texts. Raises ModelFailure or OverBudget."""


def choose_embedder(kind: str, access: ModelAccess, meter: Meter) -> Embedder | None:
    return {"off": None, "local": LocalEmbedder(), "vertex": VertexEmbedder(access, meter)}[kind]


@dataclass(frozen=True)
class VertexEmbedder:
    access: ModelAccess
    meter: Meter
    name: str = _VERTEX_MODEL.name

    def embed(self, texts: Sequence[str], seconds: float) -> Vectors:
        from controller.llm.prices import Tariff

        if setting := self.access.missing_setting(_VERTEX_MODEL):
            raise failures.Misconfigured(f"They need `{setting}`.")
        tariff = Tariff(_VERTEX_MODEL, self.access, time.time())
        # No tokeniser makes more than a token of a byte, and a few mark each text's ends.
        bound = Usage(input_tokens=sum(len(text.encode()) + 8 for text in texts))
        charge = self.meter.reserve(self.name, tariff.cost(bound))
        try:
            vectors, tokens = self._request(texts, seconds)
        # The SDK raises whatever its parser meets, and the ledger needs a verdict on each.
        except Exception as error:  # noqa: BLE001
            log.warning("embedding request failed", error=str(error)[:1_000])
            failure = _sorted(error)
            if not isinstance(failure, failures.ReplyLost):
                self.meter.settle(charge, 0, Usage())
            raise failure from None
        usage = Usage(input_tokens=tokens) if tokens else bound
        self.meter.settle(charge, tariff.cost(usage), usage)
        return vectors

    def _request(self, texts: Sequence[str], seconds: float) -> tuple[Vectors, int]:
        from google import genai

        from controller.llm.providers import vertex_credentials

        options = genai.types.HttpOptions(
            base_url=self.access.vertex_url,
            timeout=max(1, int(min(seconds, self.access.timeout) * 1_000)),
            retry_options=genai.types.HttpRetryOptions(attempts=1),
        )
        with genai.Client(
            vertexai=True,
            project=self.access.project,
            location=self.access.region,
            credentials=vertex_credentials(self.access),
            http_options=options,
        ) as client:
            config = genai.types.EmbedContentConfig(
                task_type="SEMANTIC_SIMILARITY", output_dimensionality=_VERTEX_DIMENSIONS
            )
            contents: list[Any] = list(texts)
            reply = client.models.embed_content(model=self.name, contents=contents, config=config)
        found = reply.embeddings or []
        vectors = [it.values for it in found if it.values]
        if len(vectors) != len(texts):
            raise ValueError(f"{len(vectors)} vectors came back for {len(texts)} texts")
        return vectors, int(sum(it.statistics.token_count or 0 for it in found if it.statistics))


def _sorted(error: Exception) -> failures.ModelFailure:
    from google.auth.exceptions import GoogleAuthError
    from google.genai.errors import APIError

    if isinstance(error, APIError):
        return failures.for_status(_VERTEX_MODEL, error.code, None)
    if isinstance(error, GoogleAuthError):
        return failures.NoGoogleCredentials(_VERTEX_MODEL)
    # By name, because the SDK uses either of two HTTP libraries that share their errors' names.
    if type(error).__name__ in ("ConnectError", "ConnectTimeout"):
        return failures.Unreachable(_VERTEX_MODEL)
    return failures.ReplyLost("The request timed out, or its reply was broken.")


class LocalEmbedder:
    name = _LOCAL_MODEL

    def embed(self, texts: Sequence[str], seconds: float) -> Vectors:
        try:
            tokenizer, session = _local_model(seconds)
            return [_pooled(session, list(tokenizer.encode(text).ids)) for text in texts]
        except ImportError:
            raise failures.Misconfigured("They need `pullwarden[embeddings]`.") from None
        # The hub, the tokeniser and the runtime share no class of error.
        except Exception as error:  # noqa: BLE001
            log.warning("local embedding failed", error=str(error)[:1_000])
            raise failures.Misconfigured("The local model failed; the log says why.") from None


def _pooled(session: Any, ids: list[int]) -> list[float]:
    inputs = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": [0] * len(ids)}
    states = session.run(None, {name: [row] for name, row in inputs.items()})[0]
    return list(states[0].mean(axis=0).tolist())


def _local_model(seconds: float) -> tuple[Any, Any]:
    """A slow download goes on in the background, for a later review to use."""
    with _LOADING:
        loading = _start_loading()
    try:
        return loading.result(seconds)
    finally:
        if loading.done() and loading.exception():
            _start_loading.cache_clear()


@cache
def _start_loading() -> Future[tuple[Any, Any]]:
    loading: Future[tuple[Any, Any]] = Future()

    def load() -> None:
        try:
            hub, tokenizers, runtime = map(import_module, _LOCAL_LIBRARIES)
            words, weights = (hub.hf_hub_download(_LOCAL_MODEL, it) for it in _LOCAL_FILES)
            options = runtime.SessionOptions()
            options.intra_op_num_threads = 1  # Reviews already run side by side.
            session = runtime.InferenceSession(weights, options)
            tokenizer = tokenizers.Tokenizer.from_file(words)
            tokenizer.truncation = tokenizers.Truncation(max_length=_LOCAL_TOKENS)
            tokenizer.padding = None
            loading.set_result((tokenizer.compile(), session))
        except Exception as error:  # noqa: BLE001 (raised again in whoever waits)
            loading.set_exception(error)

    threading.Thread(target=load, daemon=True).start()
    return loading
