"""The storage behind a log's redirect: another origin, whose signed links last a minute."""

import secrets

from ..loopback import LoopbackServer, Response

LINK_SECONDS = 60


class LogStorage:
    """It starts with its first link, since few tests read a log."""

    def __init__(self, clock):
        self.requests = []
        self.links = {}  # By signature: when each expires, and the log.
        self.answer = self._serve  # A test may put a failing or a slow one in its place.
        self._clock = clock
        self._server = None

    def link(self, job):
        if self._server is None:
            self._server = LoopbackServer(self._respond)
            self._server.start()
        signature = secrets.token_hex(16)
        self.links[signature] = (self._clock() + LINK_SECONDS, job.log)
        return f"{self._server.origin}/actions-results/{job.id}/job-logs.txt?sig={signature}"

    def stop(self):
        if self._server:
            self._server.stop()

    def _respond(self, request):
        self.requests.append(request)
        return self.answer(request)

    def _serve(self, request):
        if "Authorization" in request.headers:
            return _error(401, "InvalidAuthenticationInfo")
        expires_at, log = self.links.get(request.query.get("sig"), (0, None))
        if expires_at <= self._clock():
            return _error(403, "AuthenticationFailed")
        content = log if isinstance(log, bytes) else log.encode("utf-8-sig")
        return Response(200, content, {"Content-Type": "text/plain"})  # It names no charset.


def _error(status, code):
    body = f"<Error><Code>{code}</Code></Error>".encode()
    return Response(status, body, {"Content-Type": "application/xml"})
