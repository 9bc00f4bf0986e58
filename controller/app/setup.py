"""`pullwarden setup`: creates the App, keeps its key, waits for its installation, runs doctor."""

import json
import os
import secrets
import shlex
import tempfile
import threading
import time
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from pydantic import SecretStr

from controller.app import doctor
from controller.app.settings import Settings, env_file
from controller.app.setup_callback import CallbackServer
from controller.app.sign_in import require_tls
from controller.domain.errors import InvalidConfiguration, Permanent, RateLimited, Transient
from controller.github.app import CreatedApp, Manifest, is_installed, redeem

_POLL_SECONDS = 2
_CLOUD_API: str = Settings.model_fields["github_api_url"].default
_SECRET_NAME = "github"


class Progress(Protocol):
    def __call__(self, text: str, level: doctor.Level | None = None) -> None: ...


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    file: "KeyFile"
    kubernetes: bool
    tell: Progress
    operators: str = ""  # As they were typed.


def run(
    plan: Plan, port: int, open_browser: bool, install_wait: int
) -> tuple[CreatedApp, Path, list[doctor.Diagnosis]]:
    """Returns the App, the file that holds its key, and what doctor makes of them."""
    plan.file.check()
    settings = Settings.load(dashboard_operators=plan.operators)
    api_url = settings.github_api_url
    plan = replace(plan, operators=",".join(settings.dashboard_operators))
    if plan.manifest.dashboard_url:
        require_tls(api_url)
    elif plan.operators:
        raise InvalidConfiguration("--operators needs --dashboard-url")
    app, path = _create(plan, api_url, port, open_browser)
    plan.tell(f"\nInstall it on your repositories: {app.install_url}")
    _await_installation(plan, api_url, app, install_wait)
    plan.tell(f"\n{_next_steps(plan, api_url, app, path)}\n\npullwarden doctor:")
    # This machine's store and models say nothing of a cluster's.
    only = "github" if plan.kubernetes else None
    return app, path, doctor.diagnose(_settings(plan, api_url, app), only)


def _create(plan: Plan, api_url: str, port: int, open_browser: bool) -> tuple[CreatedApp, Path]:
    manifest, path = plan.manifest, plan.file.path

    def keep(code: str) -> CreatedApp:
        nonlocal path
        try:
            app = redeem(api_url, code)
            dotenv = _as_dotenv(_variables(plan, api_url, app))
            path = plan.file.save(_as_secret(manifest, app) if plan.kubernetes else dotenv)
        except Transient as error:
            plan.tell(f"Cannot fetch the key: {error}. Reload the page to try again.", "warning")
            raise
        except Permanent as error:
            raise Permanent(
                f"the App's key was not saved: {error}. If GitHub lists the App under Developer"
                " settings, generate a key there, or delete it and run setup again"
            ) from None
        plan.tell(f"Created {app.slug} (id {app.id}). Its key is in {path}.", "ok")
        if path != plan.file.path:
            plan.tell(f"{plan.file.path} was taken or unwritable; move that file.", "warning")
        return app

    with CallbackServer(port, manifest, api_url, keep) as server:
        plan.tell(f"The App will ask for: {manifest.rights}.")
        if not manifest.webhook_url and (manifest.review or manifest.merge_queue):
            unheard = "commands, buttons or merge groups"
            plan.tell(f"With no --webhook-url, `serve` hears no {unheard}.", "warning")
        plan.tell(f"To create it, open {server.start_url}")
        if open_browser:  # A terminal's browser would block, with no one to serve its page.
            opening = (server.start_url,)
            threading.Thread(target=webbrowser.open, args=opening, daemon=True).start()
        app = server.wait()
    return app, path


def _variables(plan: Plan, api_url: str, app: CreatedApp) -> dict[str, str]:
    manifest = plan.manifest
    variables = {
        "GITHUB_API_URL": None if api_url == _CLOUD_API else api_url,
        "GITHUB_APP_ID": str(app.id),
        "GITHUB_APP_PRIVATE_KEY": app.private_key,
        "GITHUB_WEBHOOK_SECRET": manifest.webhook_url and app.webhook_secret,
        "GITHUB_CLIENT_ID": manifest.dashboard_url and app.client_id,
        "GITHUB_CLIENT_SECRET": manifest.dashboard_url and app.client_secret,
        "DASHBOARD_URL": manifest.dashboard_url,
        "DASHBOARD_OPERATORS": plan.operators,
        "ENABLE_AUTOFIX": "true" if manifest.autofix else None,
        "ENABLE_REVIEW": "true" if manifest.review else None,
    }
    return {name: value for name, value in variables.items() if value}


def _await_installation(plan: Plan, api_url: str, app: CreatedApp, seconds: int) -> None:
    if not seconds:
        return
    deadline = time.monotonic() + seconds
    with suppress(KeyboardInterrupt):
        plan.tell("Waiting for that. Ctrl-C skips the wait.")
        while time.monotonic() < deadline:
            # A new App may not be known everywhere yet. Doctor names whatever lasts.
            with suppress(Transient, Permanent, RateLimited):
                if is_installed(api_url, app):
                    return
            time.sleep(_POLL_SECONDS)


def _next_steps(plan: Plan, api_url: str, app: CreatedApp, path: Path) -> str:
    advice = _in_a_cluster if plan.kubernetes else _on_this_machine
    steps = [f"Keep {path} out of git.", *advice(plan, api_url, app, path)]
    if plan.manifest.apply:
        steps.append("To turn apply on, set review.allowApply in a policy.")
    if plan.manifest.ci:
        steps.append("To have failed CI explained, set ci.enabled in a policy.")
    return "\n".join(steps)


def _in_a_cluster(plan: Plan, api_url: str, app: CreatedApp, path: Path) -> Iterator[str]:
    manifest = plan.manifest
    values = f"github.appId={app.id},github.existingSecret={_SECRET_NAME}"
    values += f",github.apiUrl={api_url}" * (api_url != _CLOUD_API)
    values += ",autofix.enabled=true" * manifest.autofix
    values += ",review.enabled=true" * manifest.review
    if manifest.dashboard_url:
        values += f",github.clientId={app.client_id},dashboard.url={manifest.dashboard_url}"
        for index, login in enumerate(filter(None, plan.operators.split(","))):
            values += f",dashboard.operators[{index}]={login}"
    needs_model = manifest.autofix or manifest.review
    values += ",model.name=none" * needs_model  # The chart refuses a model that it cannot reach.
    yield f"Next: kubectl create -f {shlex.quote(str(path))}"
    yield f"Then: helm install pw charts/pullwarden --set {shlex.quote(values)}"
    yield "Add image.repository, unless the nodes already hold your build of the image."
    if needs_model:
        yield "For a model on Vertex AI, put vertex.project=PROJECT in place of model.name=none."


def _on_this_machine(plan: Plan, api_url: str, app: CreatedApp, path: Path) -> Iterator[str]:
    is_read = (read := env_file()) is not None and path.absolute() == read.absolute()
    yield "Next: pullwarden serve" if is_read else f"Next: move {shlex.quote(str(path))} to .env"
    if url := plan.manifest.dashboard_url:
        yield f"For the dashboard, set DASHBOARD_PORT, and have {url} lead to that port."
    for name, value in _variables(plan, api_url, app).items():
        if os.environ.get(name, value).rstrip("/") != value or f"{name}_FILE" in os.environ:
            yield f"Unset {name} (or {name}_FILE) in your shell: it overrides the file."


def _settings(plan: Plan, api_url: str, app: CreatedApp) -> Settings:
    """Today's settings, with the new App in place of any other."""
    secret = plan.manifest.webhook_url and app.webhook_secret
    signs_in = bool(plan.manifest.dashboard_url)
    return Settings.load(dashboard_operators=plan.operators).model_copy(
        update={
            "github_api_url": api_url,
            "github_app_id": app.id,
            "github_app_private_key": SecretStr(app.private_key),
            "github_app_private_key_file": None,
            "github_webhook_secret": SecretStr(secret) if secret else None,
            "github_webhook_secret_file": None,
            "github_client_id": app.client_id if signs_in else "",
            "github_client_secret": SecretStr(app.client_secret) if signs_in else None,
            "github_client_secret_file": None,
            "dashboard_url": plan.manifest.dashboard_url,
            "octo_sts_identity": "",
            "enable_autofix": plan.manifest.autofix,
            "enable_review": plan.manifest.review,
        }
    )


def _as_dotenv(variables: Mapping[str, str]) -> str:
    return "".join(f"{name}={json.dumps(value)}\n" for name, value in variables.items())


def _as_secret(manifest: Manifest, app: CreatedApp) -> str:
    keys = {
        "app-id": str(app.id),
        "private-key": app.private_key,
        # A pod does not start without this key, even if no webhook ever comes.
        "webhook-secret": app.webhook_secret or secrets.token_hex(20),
    }
    if manifest.dashboard_url:
        keys["client-secret"] = app.client_secret
    head = f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: {_SECRET_NAME}\nstringData:\n"
    # A JSON string is a YAML string too.
    return head + "".join(f"  {key}: {json.dumps(value)}\n" for key, value in keys.items())


@dataclass(frozen=True)
class KeyFile:
    """Keeps the private key, which GitHub gives only once, where only its owner can read it."""

    path: Path
    replace: bool

    def check(self) -> None:
        """Fail now, while there is no App whose key could be lost."""
        try:
            if self.path.exists() and not self.path.is_file():
                raise InvalidConfiguration(f"{self.path} is not a file; name one with --output")
            if os.path.lexists(self.path) and not self.replace:
                raise InvalidConfiguration(
                    f"{self.path} exists; name another file with --output,"
                    " or replace all of it with --force"
                )
            self._write_new(self.path.parent, "\n").unlink()
        except OSError as error:
            raise InvalidConfiguration(f"cannot write {self.path}: {error.strerror}") from None

    def save(self, text: str) -> Path:
        """Where the text went: elsewhere, if the path was taken or broke since `check`."""
        for folder in (self.path.parent, Path.home(), None):
            try:
                written = self._write_new(folder, text)
            except OSError:
                continue
            with suppress(OSError):
                if not self.replace:
                    self.path.touch(mode=0o600, exist_ok=False)  # Claims the name, or fails.
                return written.replace(self.path)
            return written
        raise Permanent("no folder would take the file")

    def _write_new(self, folder: Path | None, text: str) -> Path:
        descriptor, name = tempfile.mkstemp(prefix=f"{self.path.name}.", dir=folder)  # Mode 0600.
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
        except OSError:
            Path(name).unlink()
            raise
        return Path(name)
