"""`pullwarden doctor`: tries each part, at no cost, and names the remedy for each fault."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Literal

from controller.app import logs, sign_in, wiring
from controller.app.policy_hooks import engine_problem
from controller.app.settings import Settings
from controller.domain.budget import Usage, in_dollars
from controller.domain.errors import Permanent, RateLimited, Transient, Unauthorized
from controller.domain.model_name import ModelName, Provider
from controller.domain.policy import Policy
from controller.domain.policy_layers import PolicyLayers, open_review_warning
from controller.domain.text import counted
from controller.git.command import supported_version
from controller.github import app
from controller.github.credentials import AppCredentials
from controller.github.octo_sts import OctoStsCredentials
from controller.kube.revisions import decide, layers_of
from controller.llm.access import ModelAccess
from controller.llm.agent import Breaker, Models
from controller.llm.failures import ModelFailure, NoSuchModel
from controller.sandbox.run import Ending, Run, Sandbox, empty_tree

Level = Literal["ok", "warning", "error"]
Note = tuple[Level, str]
_SHORTEST_TOKEN = 16
_MODEL_TO_TRY_A_KEY = {
    Provider.GEMINI: "gemini-3.8-flash",
    Provider.ANTHROPIC: "claude-sonnet-5-5",
    Provider.OPENAI: "gpt-5.4",
}


@dataclass(frozen=True)
class Diagnosis:
    part: str
    level: Level
    message: str


def diagnose(settings: Settings, only: str | None = None) -> list[Diagnosis]:
    logs.configure("error", settings.secrets())
    parts: dict[str, Callable[[Settings], Iterator[Note]]] = {
        "policy": _policy,
        "store": _store,
        "events": _events,
        "github": _github,
        "dashboard": _dashboard,
        "source": _source,
        "sandbox": _sandbox,
        "models": _models,
    }
    if settings.only_validates:
        parts |= dict.fromkeys(("source", "sandbox", "models"), _left_to_others)
    found = []
    for part in [only] if only else parts:
        try:
            for level, message in parts[part](settings):
                found.append(Diagnosis(part, level, message))
        except (Permanent, Transient, RateLimited) as error:
            found.append(Diagnosis(part, "error", str(error)))
    return found


def _policy(settings: Settings) -> Iterator[Note]:
    layers = settings.policy_layers()
    try:
        layers = _with_cluster_policies(layers, settings.policy_namespace)
    except (Permanent, Transient) as error:
        yield "warning", f"the cluster's policies were not examined: {error}"
    names = [policy.metadata.name for policy in layers.policies]
    if names:
        yield "ok", f"loaded {', '.join(names)}"
    for policy in layers.policies:
        if warning := open_review_warning(layers, policy):
            yield "warning", f"in {policy.metadata.name}, {warning}"
    if namespace := settings.policy_namespace:
        yield "ok", f"`serve` watches the cluster's; see `kubectl -n {namespace} get prp`"
    elif not names:
        yield "ok", "the defaults apply"


def _with_cluster_policies(base: PolicyLayers, namespace: str | None) -> PolicyLayers:
    if not namespace:
        return base
    from controller.kube.api import PolicyApi

    with closing(PolicyApi(namespace)) as api:
        # No policy is held back for its models, so that those are examined too.
        decisions = decide(api.policies(), {}, base, model_problem=lambda _: None)
    return layers_of(base, (it.in_force for it in decisions))


def _readable_policies(settings: Settings) -> PolicyLayers:
    """As many layers as can be read. The policy's own line reports the others."""
    layers = settings.model_copy(update={"policy_file": None}).policy_layers()
    with suppress(Permanent, Transient):
        layers = settings.policy_layers()
        layers = _with_cluster_policies(layers, settings.policy_namespace)
    return layers


def _store(settings: Settings) -> Iterator[Note]:
    try:
        with closing(wiring.open_store(settings)) as store:
            kind = "SQLite" if store.database.is_sqlite else "PostgreSQL"
            store.disk.check_writable()
            yield "ok", f"{kind} is writable and current"
            if (disk := store.disk.usage()).warning:
                yield "warning", disk.warning
            if allowed := " and ".join(store.audit.tampering_allowed()):
                yield "error", f"the audit trail allows {allowed}; restore its triggers"
            else:
                yield "ok", "the audit trail refuses UPDATE and DELETE"
    except Transient as error:
        yield "error", f"{error}; check DATABASE_URL, and the room on its disk"


def _events(settings: Settings) -> Iterator[Note]:
    sources = {
        "/webhooks/github": settings.secret("github_webhook_secret"),
        "/cloudevents": wiring.oidc_check(settings) or settings.secret("cloudevents_token"),
        "JetStream": settings.secret("nats_url"),
    }
    if open_sources := [source for source, is_set in sources.items() if is_set]:
        yield "ok", f"taken from {' and '.join(open_sources)}"
        return
    swept = f"only the sweep finds work, every {settings.resync_seconds:.0f} s"
    unheard = "Merge queues, commands, buttons and labels on forks need GITHUB_WEBHOOK_SECRET"
    yield "warning", f"none can arrive, so {swept}. {unheard}"


def _github(settings: Settings) -> Iterator[Note]:
    credentials = wiring.build_github(settings).credentials
    if isinstance(credentials, OctoStsCredentials):
        yield from _octo_sts(credentials, settings)
        return
    if not isinstance(credentials, AppCredentials):
        yield "warning", "GITHUB_TOKEN serves one-shot commands only; `serve` needs a GitHub App"
        return
    try:
        slug, rights = app.describe_app(credentials)
    except (Unauthorized, Permanent) as error:
        yield "error", f"{error}; check GITHUB_APP_ID, its private key and this machine's clock"
        return
    yield "ok", f"signed in as the App {slug}"
    needed = app.needed_rights(autofix=settings.enable_autofix, review=settings.enable_review)
    if any(it.spec.review.allow_apply for it in _readable_policies(settings).policies):
        needed = needed.plus(app.APPLY_RIGHTS)
    if not rights.events:  # An App with no webhook cannot subscribe to any.
        needed = needed.without_events()
        yield "warning", "the App subscribes to no events, so GitHub sends it no webhooks"
    if missing := str(rights.lacking(needed)):
        yield "error", f"in the App's settings, add: {missing}"
    installations = app.installations(credentials)
    for purpose, wanted in _optional_rights(settings, has_webhook=bool(rights.events)):
        if lacking := str(rights.plus(needed).lacking(wanted)):
            yield "warning", f"{purpose}, add: {lacking}"
        elif not missing:
            for it in installations:
                if late := str(it.rights.plus(needed).lacking(wanted)):
                    yield "warning", f"{purpose}, an owner of {it.account} has to approve: {late}"
    # An owner cannot approve what the App does not yet ask for.
    yield from _installed(installations, None if missing else needed)


def _optional_rights(settings: Settings, *, has_webhook: bool) -> Iterator[tuple[str, app.Rights]]:
    yield "if you use a merge queue", app.MERGE_QUEUE_RIGHTS
    layers = _readable_policies(settings)
    policies = [layers.under(it).policy for it in layers.policies] or [layers.environment]
    if any(it.ci.enabled for it in policies):
        for what, rights in (("logs", app.CI_RIGHTS), ("commit statuses", app.CI_STATUS_RIGHTS)):
            wanted = rights if has_webhook else rights.without_events()
            yield f"for `ci.enabled` to read {what}", wanted
    if not has_webhook:  # Then no comment is heard.
        return
    if settings.enable_autofix:
        yield "for `@pullwarden undo` to be heard", app.UNDO_RIGHTS
    if any(it.answers.enabled for it in policies):
        yield "for replies to mentions", app.REPLY_RIGHTS
    if any(it.review.enabled and it.lessons.propose == "pull-request" for it in policies):
        yield "for a pull request of lessons", app.LESSONS_RIGHTS


def _installed(installations: list[app.Installation], needed: app.Rights | None) -> Iterator[Note]:
    if not installations:
        yield "error", "the App is installed nowhere; install it from its settings page"
        return
    yield "ok", f"installed on {counted(len(installations), 'account')}"
    for installation in installations:
        if installation.suspended:
            yield "warning", f"{installation.account} has suspended the App"
        elif needed and (unapproved := str(installation.rights.lacking(needed))):
            yield "error", f"an owner of {installation.account} has to approve: {unapproved}"


def _octo_sts(credentials: OctoStsCredentials, settings: Settings) -> Iterator[Note]:
    yield "warning", "Octo STS's App is shared, so re-runs and buttons do not reach pullwarden"
    patterns = _readable_policies(settings).patterns
    scopes = {name.partition("/")[0] if "*" in name else name for name in patterns}
    for scope in sorted(scope for scope in scopes if "*" not in scope):
        credentials.token(scope, 0)
        yield "ok", f"Octo STS grants a token for {scope}"


def _dashboard(settings: Settings) -> Iterator[Note]:
    token, oauth = sign_in.ways_in(settings)
    if oauth:
        oauth.check_credentials()
        yield "ok", "GitHub takes the client's id and secret"
        # No API tells an App's callback URLs.
        yield (
            "ok",
            f"signing in needs this callback URL in the App's settings: {oauth.callback_url}",
        )
        if sign_in.is_in_the_clear(oauth.callback_url):
            yield "warning", "DASHBOARD_URL is not https://, so sessions can be stolen on the way"
        if settings.dashboard_operators:
            yield "ok", f"the operators are {', '.join(settings.dashboard_operators)}"
        elif token is None:
            yield "warning", "no one can see the fleet's pages; set DASHBOARD_OPERATORS"
    elif settings.dashboard_operators:
        yield "warning", "DASHBOARD_OPERATORS has no effect without GITHUB_CLIENT_ID"
    elif settings.dashboard_url:
        yield "warning", "checks link to it, but authors cannot sign in; set GITHUB_CLIENT_ID"
    if token and len(token()) < _SHORTEST_TOKEN:
        yield "warning", f"DASHBOARD_TOKEN could be guessed; give it {_SHORTEST_TOKEN} characters"
    elif token:
        yield "ok", "operators can sign in with DASHBOARD_TOKEN"


def _left_to_others(_settings: Settings) -> Iterator[Note]:
    yield "ok", "not needed with STEPS=validate; run doctor where the other steps run too"


def _source(settings: Settings) -> Iterator[Note]:
    if settings.enable_review:
        folder = wiring.source_cache(settings).directory
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.TemporaryFile(dir=folder):
                yield "ok", f"{supported_version(folder)}; cached in {folder}"
        except OSError as error:
            yield "error", f"cannot write to {folder} ({error.strerror}); set CACHE_DIR"


def _sandbox(settings: Settings) -> Iterator[Note]:
    layers = _readable_policies(settings)
    policies = {it.metadata.name: layers.under(it).policy for it in layers.policies}
    sandbox = wiring.build_sandbox(settings)
    if sandbox is None:
        yield "ok", "off, so no finding's test is run"
        for name, policy in policies.items():
            if policy.review.proofs == "require":
                yield "error", f"policy {name} requires proofs; set SANDBOX"
        return
    if not any(it.sandbox.test for it in policies.values()):
        yield "warning", "no policy of yours sets `sandbox.test`, without which no test is run"
    for image in _images(settings, policies.values()):
        where = f"{settings.sandbox} with {image}" if image else settings.sandbox
        # Starting Python shows that its interpreter and library came into the sandbox too.
        needs_python = settings.sandbox == "bubblewrap" and settings.sandbox_venv
        if problem := _trial(sandbox, image, "python -c pass" if needs_python else "true"):
            yield "error", f"{where}: {problem}"
        else:
            yield "ok", f"in {where}, a sound test passed and a faulty one failed"


def _images(settings: Settings, policies: Iterable[Policy]) -> list[str]:
    named = {it.sandbox.image for it in policies if settings.sandbox == "kubernetes"}
    return sorted(named - {""}) or [""]


def _trial(sandbox: Sandbox, image: str, sound_test: str) -> str | None:
    """Runs a test that must pass, and one that must fail. Returns what went wrong."""
    with empty_tree() as tree:
        for test, status in ((sound_test, 0), ("false", 1)):
            result = sandbox.run(Run(tree, "sh test.sh", 60, {"test.sh": test.encode()}, image))
            if (result.ending, result.status) != (Ending.EXITED, status):
                problem = result.problem or f"It exited with {result.status}, not {status}."
                if result.ending is not Ending.FAULT:
                    problem = f"`{test}` went wrong. {problem}"
                printed = " ".join(result.output.split())[-300:]
                return f"{problem} It printed: {printed}" if printed else problem
    return None


def _models(settings: Settings) -> Iterator[Note]:
    if not settings.uses_agents:
        yield "ok", "none needed: autofix and review are off"
        return
    access = wiring.model_access(settings)
    if not access.chain:
        yield "ok", "none: rules and analysers only"
        return
    models, layers = Models(access, time.time, Breaker(time.time)), _readable_policies(settings)
    for policy in layers.policies:
        if problem := engine_problem(models, layers.under(policy).policy):
            yield "error", f"policy {policy.metadata.name}: {problem.message}"
    used = models.named_by(layers.model_choices())
    for model in used:
        yield _model(model, access)
    for provider in sorted(access.api_keys.keys() - {model.provider for model in used}):
        yield _unused_key(provider, access)


def _model(model: ModelName, access: ModelAccess) -> Note:
    # Imported here so that a plain validator never loads a model SDK.
    from controller.llm.prices import Pricing
    from controller.llm.probe import probe

    try:
        probe(model, access)
        price = Pricing(model, access, time.time()).cost(Usage(output_tokens=1_000_000))
    except ModelFailure as failure:
        return "error", str(failure)
    state = "is in Model Garden" if model.on_vertex else "is known to its provider"
    return "ok", f"{model} {state}; {in_dollars(price)} per million output tokens"


def _unused_key(provider: Provider, access: ModelAccess) -> Note:
    from controller.llm.probe import probe

    key = f"{provider.upper()}_API_KEY"
    try:
        with suppress(NoSuchModel):  # A provider checks the key before the model's name.
            probe(ModelName(provider, _MODEL_TO_TRY_A_KEY[provider]), access)
    except ModelFailure as failure:
        return "warning", f"no model uses {key} yet, and a trial failed: {failure}"
    return "ok", f"{key} was not refused; no model uses it yet"
