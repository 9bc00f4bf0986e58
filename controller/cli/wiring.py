"""Builds the parts from the settings."""

import time
from collections.abc import Callable

from platformdirs import user_cache_path

from controller.cli.settings import Settings
from controller.domain.errors import InvalidConfiguration
from controller.domain.model_name import NO_MODEL, ModelName, Provider
from controller.git.cache import SourceCache
from controller.github.base_branch import BaseBranches
from controller.github.credentials import AppCredentials, Credentials, TokenCredentials
from controller.github.session import GitHub
from controller.github.transport import Transport
from controller.llm.access import ModelAccess
from controller.llm.agent import Models
from controller.reconcile.world import World
from controller.store.database import Database
from controller.store.ledger import Ledger
from controller.store.locks import Locks
from controller.store.queue import Queue
from controller.store.records import Records

Clock = Callable[[], float]


def open_database(settings: Settings, clock: Clock | None = None) -> Database:
    database = Database(settings.database(), clock)
    database.migrate()
    return database


def build_world(settings: Settings, database: Database, clock: Clock = time.time) -> World:
    layers = settings.policy_layers()
    queue = Queue(database, settings.lease_seconds)
    return World(
        github=build_github(settings, clock),
        base_branches=BaseBranches(clock),
        sources=source_cache(settings),
        policies=lambda: layers,
        models=Models(model_access(settings) if settings.uses_agents else ModelAccess(), clock),
        queue=queue,
        records=Records(database, queue),
        locks=Locks(database),
        ledger=Ledger(database, clock),
        clock=clock,
    )


def source_cache(settings: Settings) -> SourceCache:
    folder = settings.cache_dir or user_cache_path("pullwarden")
    return SourceCache(
        folder.expanduser().absolute() / "repositories", settings.cache_megabytes * 1_000_000
    )


def build_github(settings: Settings, clock: Clock = time.time) -> GitHub:
    transport = Transport(settings.github_api_url, clock)
    key, token = settings.secret("github_app_private_key"), settings.secret("github_token")
    credentials: Credentials
    if key and settings.github_app_id:
        credentials = AppCredentials(transport, settings.github_app_id, key, clock)
    elif token and not key:
        credentials = TokenCredentials(transport, token, settings.github_app_id)
    else:
        raise InvalidConfiguration(
            "set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY (or, for one-shot commands, GITHUB_TOKEN)"
        )
    return GitHub(transport, credentials)


def local_model_access(settings: Settings) -> ModelAccess:
    """A local command with no model set up runs without one."""
    is_set_up = "agent_model" in settings.model_fields_set or settings.gcp_project_id
    return model_access(settings) if is_set_up else ModelAccess()


def model_access(settings: Settings) -> ModelAccess:
    if settings.agent_model == NO_MODEL:
        return ModelAccess()
    names = dict.fromkeys((settings.agent_model, *settings.fallback_models))
    direct = (Provider.GEMINI, Provider.ANTHROPIC, Provider.OPENAI)
    access = ModelAccess(
        chain=tuple(map(ModelName.parse, names)),
        project=settings.gcp_project_id,
        region=settings.gcp_region,
        vertex_url=settings.vertex_base_url,
        vertex_token=settings.secret("vertex_access_token"),
        api_keys={it: key for it in direct if (key := settings.secret(f"{it}_api_key"))},
        base_urls={it: url for it in direct if (url := getattr(settings, f"{it}_base_url"))},
        prices={ModelName.parse(name): price for name, price in settings.model_prices.items()},
        timeout=settings.model_timeout_seconds,
    )
    for model in access.chain:
        if missing := access.missing_setting(model):
            raise InvalidConfiguration(f"set {missing} to use {model}, or set AGENT_MODEL=none")
    return access
