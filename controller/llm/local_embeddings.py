"""Turns a text into a vector on this machine. Its libraries are an optional extra."""

import threading
from concurrent.futures import Future
from functools import cache
from importlib import import_module
from typing import Any

import structlog

from controller.llm.failures import Misconfigured

log = structlog.get_logger()

_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_LIBRARIES = ("huggingface_hub", "tokenizers", "onnxruntime")
_TOKENS = 256  # The longest text that the model is meant for.
_LOADING = threading.Lock()


class LocalEmbedder:
    name = _MODEL

    def embed(self, text: str, seconds: float) -> list[float]:
        try:
            tokenizer, session = _local_model(seconds)
            return _pooled(session, list(tokenizer.encode(text).ids))
        except ImportError:
            raise Misconfigured("They need `pullwarden[embeddings]`.") from None
        # The hub, the tokeniser and the runtime share no class of error.
        except Exception as error:  # noqa: BLE001
            log.warning("local embedding failed", error=str(error)[:1_000])
            raise Misconfigured("The local model failed; the log says why.") from None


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
            hub, tokenizers, runtime = map(import_module, _LIBRARIES)
            words, weights = (hub.hf_hub_download(_MODEL, it) for it in _FILES)
            options = runtime.SessionOptions()
            options.intra_op_num_threads = 1  # Reviews already run side by side.
            session = runtime.InferenceSession(weights, options)
            tokenizer = tokenizers.Tokenizer.from_file(words)
            tokenizer.truncation = tokenizers.Truncation(max_length=_TOKENS)
            tokenizer.padding = None
            loading.set_result((tokenizer.compile(), session))
        except Exception as error:  # noqa: BLE001 (raised again in whoever waits)
            loading.set_exception(error)

    threading.Thread(target=load, daemon=True).start()
    return loading
