"""Builds the parts from the settings."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from controller.app.eviction import Evictor
from controller.app.logs import readable
from controller.app.settings import Settings
from controller.app.steps import steps
from controller.domain.check import REVIEW_CHECK
from controller.domain.errors import InvalidConfiguration, Transient
from controller.domain.model_name import NO_MODEL, ModelName, Provider
from controller.domain.work import NOTIFY, SWEEP
from controller.git.cache import SourceCache
from controller.github.client import GitHub
from controller.github.credentials import AppCredentials, Signer, TokenCredentials
from controller.github.octo_sts import OctoStsCredentials
from controller.github.transport import Transport
from controller.ingress.oidc import IssuerKeys, OidcVerifier
from controller.llm.access import ModelAccess
from controller.llm.agent import Breaker, Models, Run
from controller.llm.failures import NoSuchModel
from controller.reconcile.loop import Reconciler
from controller.reconcile.notify import Notifier
from controller.reconcile.observe import Clients, Deployment
from controller.reconcile.step import Step
from controller.reconcile.sweep import Sweeper
from controller.reconcile.worker import Worker
from controller.reviewer.pipeline import Backends
from controller.reviewer.retrieval.index import IndexCache
from controller.reviewer.retrieval.retriever import Retriever
from controller.reviewer.saved import SavedReviews
from controller.sandbox.run import Sandbox
from controller.store.database import Database
from controller.store.notes import MISSING_MODEL, Notes
from controller.store.store import Store
from controller.telemetry.health import HealthRecorder

Clock = Callable[[], float]


def build_steps(settings: Settings, review_check: str = REVIEW_CHECK) -> list[Step[Any]]:
    return steps(source_cache(settings), _retriever(settings), review_check)


def declared_steps() -> list[Step[Any]]:
    """For their names, checks and commands, which no setting changes."""
    return build_steps(Settings.model_construct())


def chosen_steps(settings: Settings) -> list[str]:
    """The names of those that this process works on."""
    names = [step.name for step in declared_steps()]
    if unknown := [name for name in settings.steps if name not in names]:
        raise InvalidConfiguration(
            f"there is no step {unknown[0]!r}; --steps and STEPS take {', '.join(names)}"
        )
    return [name for name in names if name in settings.steps or not settings.steps]


def build_store(settings: Settings, database: Database, clock: Clock = time.time) -> Store:
    names = [*(step.name for step in declared_steps()), SWEEP, NOTIFY]
    return Store(database, names, settings.lease_seconds, clock, settings.github_secondary_limits)


def open_store(settings: Settings) -> Store:
    database = Database(settings.database())
    database.migrate()
    return build_store(settings, database)


def build_clients(
    settings: Settings,
    database: Database,
    clock: Clock = time.time,
    *,
    only_validates: bool = False,
) -> Clients:
    layers, store = settings.policy_layers(), build_store(settings, database, clock)
    if not settings.uses_agents:
        access = ModelAccess()
    elif only_validates:  # Its check says whether a model will be asked, but it asks none.
        access = ModelAccess(_model_chain(settings))
    else:
        access = model_access(settings)
    models = Models(access, clock, Breaker(clock), partial(_note_missing_model, store.notes, clock))
    health = HealthRecorder(clock)
    github = build_github(settings, clock, health)
    sandbox = None if only_validates else build_sandbox(settings)
    secrets = partial(readable, settings.secrets())
    deployment = Deployment(dashboard_url=settings.dashboard_url or "")
    return Clients(
        github, store, models, lambda: layers, clock, health, deployment, sandbox, secrets
    )


def build_sandbox(settings: Settings) -> Sandbox | None:
    """Each back end is imported only when it is chosen."""
    if settings.sandbox == "off":
        return None
    if settings.sandbox == "kubernetes":
        return _job_sandbox(settings)
    from controller.sandbox.bubblewrap import Bubblewrap
    from controller.sandbox.toolchain import Toolchain

    named = (settings.sandbox_venv, settings.sandbox_node_modules, settings.sandbox_folders)
    return Bubblewrap(Toolchain.find(*named, _private_paths(settings)), settings.sandbox_limits())


def _job_sandbox(settings: Settings) -> Sandbox:
    if not (settings.sandbox_namespace and settings.sandbox_canary_image):
        raise InvalidConfiguration(
            "SANDBOX=kubernetes needs SANDBOX_NAMESPACE and SANDBOX_CANARY_IMAGE;"
            " the chart's sandbox.enabled sets them"
        )
    from controller.kube.login import log_in
    from controller.sandbox.kubernetes.api import Api
    from controller.sandbox.kubernetes.manifest import JobOptions
    from controller.sandbox.kubernetes.sandbox import KubernetesSandbox

    options = JobOptions(
        canary_image=settings.sandbox_canary_image,
        runtime_class=settings.sandbox_runtime_class,
        pull_secrets=settings.sandbox_pull_secrets,
        cpus=settings.sandbox_cpus,
        start_seconds=settings.sandbox_start_seconds,
        limits=settings.sandbox_limits(),
    )
    api = Api(partial(log_in, "SANDBOX=kubernetes"), settings.sandbox_namespace)
    return KubernetesSandbox(api, options)


def _private_paths(settings: Settings) -> dict[Path, str]:
    """The controller's own data and secrets, each with what to call it."""
    caches = (source_cache(settings), _index_cache(settings), saved_reviews(settings))
    paths = settings.secret_files() | {it.directory: "the cache" for it in caches}
    scheme, _, file = settings.database().partition(":///")
    if scheme.startswith("sqlite") and file:
        paths[Path(file).expanduser()] = "the database"
    for variable in ("GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG"):
        files = filter(None, os.environ.get(variable, "").split(os.pathsep))
        paths |= {Path(it): variable for it in files}
    return paths


def build_worker(settings: Settings, clients: Clients) -> Worker:
    built = build_steps(settings)
    sweeper = Sweeper(
        clients,
        built,
        settings.resync_seconds,
        settings.transcript_days,
        settings.forget_after_days,
        settings.retention_days,
    )
    tasks = {
        SWEEP: sweeper.run,
        NOTIFY: Notifier(clients.store, settings.secret("notify_url")).run,
    }
    return Worker(Reconciler(clients, built), tasks)


def _note_missing_model(notes: Notes, clock: Clock, run: Run) -> None:
    """So that a wrong name shows in the operator's status, and not only on authors' checks."""
    with suppress(Transient):  # The note is not worth an answer that has been paid for.
        if isinstance(run.failure, NoSuchModel):
            notes.put(f"{MISSING_MODEL}{run.model}", clock())
        elif run.paid:
            notes.drop(f"{MISSING_MODEL}{run.model}")


def oidc_check(settings: Settings) -> Callable[[str], bool] | None:
    if settings.oidc_issuer is None:
        return None
    if not (settings.oidc_audience and settings.oidc_subjects):
        raise InvalidConfiguration("OIDC_ISSUER needs OIDC_AUDIENCE and OIDC_SUBJECTS")
    keys = IssuerKeys(settings.oidc_issuer, settings.oidc_jwks_url, settings.oidc_jwks_file)
    return OidcVerifier(
        settings.oidc_issuer, settings.oidc_audience, settings.oidc_subjects, keys
    ).accepts


def source_cache(settings: Settings) -> SourceCache:
    directory, max_bytes = _cache(settings) / "repositories", settings.cache_megabytes * 1_000_000
    return SourceCache(directory, max_bytes, neighbours=(_index_cache(settings),))


def build_evictor(settings: Settings, store: Store) -> Evictor:
    return Evictor(store, source_cache(settings), _index_cache(settings))


def _index_cache(settings: Settings) -> IndexCache:
    return IndexCache(_cache(settings) / "index", settings.cache_megabytes * 200_000)


def _retriever(settings: Settings) -> Retriever:
    cache = _index_cache(settings)
    return Retriever(cache.directory, cache.max_bytes)


def saved_reviews(settings: Settings) -> SavedReviews:
    return SavedReviews(_cache(settings) / "reviews", settings.cache_megabytes * 10_000)


def _cache(settings: Settings) -> Path:
    return (settings.cache_dir or user_cache_path("pullwarden")).expanduser().absolute()


def build_github(
    settings: Settings, clock: Clock = time.time, health: HealthRecorder | None = None
) -> GitHub:
    transport = Transport(settings.github_api_url, clock, health)
    key, token = settings.secret("github_app_private_key"), settings.secret("github_token")
    signer = Signer(settings.secret("marker_secret"))
    lent = settings.secret("sandbox_github_token")
    github = partial(GitHub, transport, clock=clock, read_only_token=lent)
    if settings.octo_sts_identity:
        oidc_token = settings.secret("octo_sts_token")
        if oidc_token is None or signer.secret is None:
            raise InvalidConfiguration(
                "OCTO_STS_IDENTITY needs OCTO_STS_TOKEN_FILE and MARKER_SECRET"
            )
        url, identity = settings.octo_sts_url, settings.octo_sts_identity
        credentials = OctoStsCredentials(
            url, identity, oidc_token, clock, settings.github_api_url, health
        )
        return github(credentials, signer)
    if key and settings.github_app_id:
        return github(AppCredentials(transport, settings.github_app_id, key, clock), Signer())
    if token and not key:
        return github(TokenCredentials(transport, token, settings.github_app_id), signer)
    raise InvalidConfiguration(
        "run `pullwarden setup`, or set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY"
        " (or, for one-shot commands, GITHUB_TOKEN)"
    )


def local_backends(settings: Settings) -> Backends:
    """A local command with no model set up runs without one."""
    if "agent_model" not in settings.model_fields_set and not settings.gcp_project_id:
        settings = settings.model_copy(update={"agent_model": NO_MODEL})
    access = model_access(settings)
    models = Models(access, time.time, Breaker(time.time))
    return Backends(models, _retriever(settings), sandbox=build_sandbox(settings))


def _model_chain(settings: Settings) -> tuple[ModelName, ...]:
    chosen = (settings.agent_model, *settings.fallback_models)
    names = () if settings.agent_model == NO_MODEL else dict.fromkeys(chosen)
    return tuple(map(ModelName.parse, names))


def model_access(settings: Settings) -> ModelAccess:
    direct = (Provider.GEMINI, Provider.ANTHROPIC, Provider.OPENAI)
    # The default would cut off a reasoning model, or the flex tier, within a review's own limit.
    is_timeout_set = "model_timeout_seconds" in settings.model_fields_set
    access = ModelAccess(
        chain=_model_chain(settings),
        project=settings.gcp_project_id,
        region=settings.gcp_region,
        vertex_url=settings.vertex_base_url,
        vertex_token=settings.secret("vertex_access_token"),
        api_keys={it: key for it in direct if (key := settings.secret(f"{it}_api_key"))},
        base_urls={it: url for it in direct if (url := getattr(settings, f"{it}_base_url"))},
        prices={ModelName.parse(name): price for name, price in settings.model_prices.items()},
        timeout=settings.model_timeout_seconds,
        timeout_under_deadline=settings.model_timeout_seconds if is_timeout_set else math.inf,
    )
    for model in access.chain:
        if missing := access.missing_setting(model):
            raise InvalidConfiguration(f"set {missing} to use {model}, or set AGENT_MODEL=none")
    return access
