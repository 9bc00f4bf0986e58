"""The manifest flow: the form that a browser posts, and the code that buys the App's key once."""

import json
import re
import secrets
from urllib.parse import parse_qsl, urlencode

from ..loopback import Response
from . import shapes
from .gateway import Exchange
from .refusals import Refusal, not_found

FORM = re.compile(r"(?:/organizations/([^/]+))?/settings/apps/new")
EVENT_PERMISSIONS = {
    "status": "statuses",
    "workflow_run": "actions",
    "issue_comment": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "pull_request_review": "pull_requests",
    "pull_request_review_comment": "pull_requests",
}


class ManifestFlow:
    """Stands before the hub's gateway, since neither request carries a token.

    The hub's App takes on the manifest's permissions and events.
    """

    def __init__(self, hub):
        self.manifest = self.organisation = None
        self.codes = set()
        self.outages = 0
        self._hub = hub
        self._conversion = re.compile(rf"{hub.api_prefix}(/app-manifests/([^/]+)/conversions)")
        self._others, hub.server.respond = hub.server.respond, self._respond

    def _respond(self, request):
        if request.method == "POST" and (form := FORM.fullmatch(request.path)):
            return self._register(request, form[1])
        if request.method == "POST" and (found := self._conversion.fullmatch(request.path)):
            response = self._convert(request, found[2])
            sent = ("POST", found[1], request.query, request.headers, None)
            self._hub.requests.append(Exchange(*sent, response.status, response.body))
            return response
        return self._others(request)

    def _register(self, request, organisation):
        manifest = json.loads(dict(parse_qsl(request.content.decode()))["manifest"])
        if problem := _problem(manifest):
            return Refusal(422, f"Invalid GitHub App configuration: {problem}").response
        self.manifest, self.organisation = manifest, organisation
        self._hub.permissions = manifest["default_permissions"]
        self._hub.events = manifest.get("default_events", [])
        self._hub.oauth.callback_urls = manifest.get("callback_urls", [])
        self.codes.add(code := secrets.token_hex(20))
        query = urlencode({"code": code, "state": request.query["state"]})
        return Response(302, None, {"location": f"{manifest['redirect_url']}?{query}"})

    def _convert(self, request, code):
        hub = self._hub
        if self.outages:
            self.outages -= 1
            return Refusal(502, "Server Error").response
        if "Authorization" in request.headers:
            return Refusal(401, "Bad credentials").response
        if code not in self.codes:
            return not_found().response
        self.codes.remove(code)
        keys = {
            "client_id": hub.oauth.client_id,
            "client_secret": hub.oauth.client_secret,
            "webhook_secret": hub.webhook_secret if "hook_attributes" in self.manifest else None,
            "pem": hub.private_key,
        }
        return Response(201, shapes.app(hub, hub.app_id) | keys)


def _problem(manifest):
    hook = manifest.get("hook_attributes")
    if not manifest.get("url") or (hook is not None and not hook.get("url")):
        return '"url" wasn\'t supplied'
    if manifest.get("default_events") and hook is None:
        return "Hook url cannot be blank"
    for event in manifest.get("default_events", []):
        if EVENT_PERMISSIONS[event] not in manifest["default_permissions"]:
            return f"Default events are not supported by permissions: {event}"
    return None
