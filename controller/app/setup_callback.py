"""The loopback pages that send a browser to GitHub with a manifest, and take it back."""

import json
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from controller.domain.errors import InvalidConfiguration, Permanent, Transient
from controller.domain.text import same_secret
from controller.github.app import CreatedApp, Manifest

_TIMEOUT_SECONDS = 3600  # GitHub allows the whole flow an hour.
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",
}


class CallbackServer(ThreadingHTTPServer):
    """`keep` trades GitHub's code for the App, and has saved the key when it returns."""

    daemon_threads = False  # So that Ctrl-C cannot fall between getting the key and saving it.

    def __init__(
        self, port: int, manifest: Manifest, api_url: str, keep: Callable[[str], CreatedApp]
    ) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InvalidConfiguration(f"cannot listen on port {port}: {error.strerror}") from None
        origin = f"http://127.0.0.1:{self.server_port}"
        # The first page reveals the state, so other users and sites must not be able to guess it.
        self._start_path, self._state = f"/{secrets.token_urlsafe(12)}", secrets.token_urlsafe(32)
        self.start_url = origin + self._start_path
        self._form_url = manifest.form_url(api_url, self._state)
        self._manifest = manifest.as_json(api_url, f"{origin}/created")
        self._rights = manifest.rights
        self._keep = keep
        self._keeping = threading.Lock()
        self._outcome: Future[CreatedApp] = Future()

    def wait(self) -> CreatedApp:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            return self._outcome.result(_TIMEOUT_SECONDS)
        except TimeoutError:
            raise Permanent("GitHub did not send the browser back within an hour") from None
        finally:
            self.shutdown()

    def page(self, path: str, query: dict[str, str]) -> tuple[int, str]:
        if same_secret(path, self._start_path):
            return 200, (
                f"<p>The App will ask for: {escape(str(self._rights))}.</p>"
                f'<form method="post" action="{escape(self._form_url)}">'
                '<input type="hidden" name="manifest"'
                f' value="{escape(json.dumps(self._manifest))}">'
                "<button autofocus>Continue on GitHub</button></form>"
            )
        if path != "/created":
            return 404, "<p>Open the address that the terminal shows.</p>"
        if not same_secret(query.get("state", ""), self._state) or not query.get("code"):
            return 400, "<p>This does not answer the setup that is running, so it was ignored.</p>"
        with self._keeping:
            return self._finish(query["code"])

    def _finish(self, code: str) -> tuple[int, str]:
        try:
            if not self._outcome.done():
                self._outcome.set_result(self._keep(code))
        except Transient as error:
            return 502, f"<p>Cannot fetch the key: {escape(str(error))}. Reload to try again.</p>"
        except Permanent as error:
            self._outcome.set_exception(error)
        if failure := self._outcome.exception():
            return 502, f"<p>Setup failed: {escape(str(failure))}.</p>"
        app = self._outcome.result()
        return 200, (
            f"<p>{escape(app.slug)} is created, and its key is saved.</p>"
            f'<p><a href="{escape(app.install_url)}">Install it on your repositories</a>,'
            " then go back to the terminal.</p>"
        )


class _Handler(BaseHTTPRequestHandler):
    server: CallbackServer
    timeout = 2  # Browsers open connections that they never use, and closing waits for each.

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        status, body = self.server.page(url.path, dict(parse_qsl(url.query)))
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in _HEADERS.items():
                self.send_header(name, value)
            self.end_headers()
            head = '<!doctype html><html lang="en"><title>pullwarden setup</title>'
            self.wfile.write(f"{head}<h1>pullwarden setup</h1>{body}".encode(errors="replace"))

    def log_message(self, *_: object) -> None:
        """The request line holds the code, which is as good as the key."""
