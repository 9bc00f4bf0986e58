"""Vertex AI's text embeddings. Texts that share words get vectors that point the same way."""

import json
import re
import zlib

from tests.standins.loopback import LoopbackServer, Response

_PREDICT = re.compile(r"/v1beta1/projects/.+/publishers/google/models/gemini-embedding-001:predict")


class Embeddings:
    def __init__(self):
        self.requests = []  # The text of each.
        self.tokens = 0
        self.fault = None  # A status, "drop" or "garbage".

    def __enter__(self):
        self._server = LoopbackServer(self._respond)
        self.url = self._server.origin
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _respond(self, request):
        assert _PREDICT.fullmatch(request.path), request.path
        assert request.headers["Authorization"].startswith("Bearer ")
        instances = json.loads(request.content)["instances"]
        assert len(instances) == 1, "gemini-embedding-001 takes one text a request"
        text = instances[0]["content"]
        self.requests.append(text)
        if self.fault == "drop":
            return None
        if self.fault == "garbage":
            return Response(200, {"predictions": []})
        if self.fault:
            return Response(self.fault, {"error": {"code": self.fault, "message": "No."}})
        return Response(200, {"predictions": [{"embeddings": self._embed(text)}]})

    def _embed(self, text):
        words, values = re.findall(r"\w+", text), [0.0] * 64
        for word in words:
            values[zlib.crc32(word.encode()) % len(values)] += 1
        self.tokens += len(words)
        return {"values": values, "statistics": {"token_count": len(words), "truncated": False}}
