"""A webhook as it would arrive. Tests choose when, how often and in what order to send it."""

import hashlib
import hmac
import json
from dataclasses import dataclass, field

SECRET = "a-webhook-secret-for-the-stand-in"


@dataclass
class Delivery:
    id: str
    event: str
    payload: dict = field(repr=False)
    secret: str = field(default=SECRET, repr=False)

    @property
    def action(self):
        return self.payload.get("action")

    @property
    def body(self):
        return json.dumps(self.payload, ensure_ascii=False, separators=(",", ":")).encode()

    @property
    def unsigned_headers(self):
        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/0000000",
            "X-GitHub-Delivery": self.id,
            "X-GitHub-Event": self.event,
            "X-GitHub-Hook-ID": "1",
        }

    @property
    def headers(self):
        signature = hmac.new(self.secret.encode(), self.body, hashlib.sha256).hexdigest()
        return self.unsigned_headers | {"X-Hub-Signature-256": f"sha256={signature}"}
