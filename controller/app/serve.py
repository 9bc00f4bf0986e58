"""`pullwarden serve`: the public port, the admin port, the workers, and an orderly stop."""

import asyncio
import gc
import multiprocessing
import signal
import socket
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import structlog
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from controller.app import logs, policy_hooks, sign_in, wiring
from controller.app.settings import Settings
from controller.domain.budget import SECONDS_PER_DAY, Scope
from controller.domain.errors import InvalidConfiguration, Transient
from controller.domain.health import Area, State
from controller.domain.work import FIRST_STEP, NOTIFY, SWEEP, SweepKey, Work
from controller.github.credentials import TokenCredentials
from controller.ingress.intake import Intake
from controller.ingress.routing import Router
from controller.ingress.server import IDLE_SECONDS, Ingress
from controller.reconcile.health import keep_sharing
from controller.reconcile.observe import Clients
from controller.reconcile.pool import Pool
from controller.store import notes
from controller.store.database import Database
from controller.store.health import current_health
from controller.store.store import Store
from controller.telemetry import metrics, traces

log = structlog.get_logger()

Service = Callable[[], Coroutine[Any, Any, None]]


def run(steps: str | None = None) -> None:
    """`steps` takes the place of the variable STEPS."""
    settings = Settings.load(steps=steps) if steps else Settings.load()
    workers = _workers(settings)
    logs.configure(settings.log_level, settings.secrets())
    with closing(Database(settings.database())) as database:
        clients = wiring.build_clients(settings, database, only_validates=settings.only_validates)
        if isinstance(clients.github.credentials, TokenCredentials):
            raise InvalidConfiguration("serve needs a GitHub App's id and private key, or Octo STS")
        _migrate(database)
        traces.export_if_asked()
        # A collection stops every worker. Keep the young ones small, and make full ones rare.
        gc.freeze()
        gc.set_threshold(700, 10, 150)
        asyncio.run(_serve(settings, clients, workers))


def _migrate(database: Database) -> None:
    """A child does the work, since Alembic's import would hold 10 MB for as long as we run.

    It is forked, so this must come before the first thread or connection.
    """

    def migrate_quietly() -> None:
        with closing(database), suppress(InvalidConfiguration, Transient):
            database.migrate()

    child = multiprocessing.get_context("fork").Process(target=migrate_quietly)
    child.start()
    child.join()
    database.migrate()  # It finds nothing to do, or raises what stopped the child.


def _workers(settings: Settings) -> dict[str, int]:
    """How many threads each kind of key gets. The work that is no step's goes with validation."""
    workers = dict.fromkeys(wiring.chosen_steps(settings), settings.workers)
    return workers | {SWEEP: 2, NOTIFY: 1} if FIRST_STEP in workers else workers


async def _serve(settings: Settings, clients: Clients, workers: Mapping[str, int]) -> None:
    stopping = asyncio.Event()
    for name in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(name, stopping.set)
    router = Router(settings.github_app_id, wiring.declared_steps())
    intake = Intake(clients.store, router)
    services: list[Service] = [*_consumers(settings, intake, clients.store)]
    if not settings.only_validates:
        services.append(wiring.build_evictor(settings, clients.store).run)
    if settings.policy_namespace:
        clients = _with_cluster_policies(settings, clients, services)

    worker = wiring.build_worker(settings, clients)
    services += [worker.pacer.run, partial(keep_sharing, clients)]
    pool = Pool(worker, workers)
    ingress = replace(_ingress(settings, clients, intake), check_alive=pool.check_alive)

    # Closed in reverse: the workers drain while events are still taken in and stored.
    async with AsyncExitStack() as stack:
        listen = partial(_listen, stack, settings.host)
        port = await listen(settings.port, ingress.application())
        admin, dashboard = _admin_and_dashboard(settings, clients)
        ports = {"port": port, "admin_port": await listen(settings.admin_port, admin)}
        if settings.dashboard_port is not None:
            ports["dashboard_port"] = await listen(settings.dashboard_port, dashboard)
        running = [asyncio.create_task(service()) for service in services]
        stack.push_async_callback(_cancel, running)

        if SWEEP in workers:
            clients.store.queue.enqueue([Work(SweepKey())])
        pool.start()
        stack.push_async_callback(asyncio.to_thread, pool.drain, settings.shutdown_seconds)
        log.info("serving", host=settings.host, **ports, steps=[*workers])
        stopped = asyncio.create_task(stopping.wait())
        ended, _ = await asyncio.wait([stopped, *running], return_when=asyncio.FIRST_COMPLETED)
        log.info("draining")
    for task in ended:
        task.result()  # A service that died takes the process with it, to be restarted.


def _ingress(settings: Settings, clients: Clients, intake: Intake) -> Ingress:
    def check_ready() -> None:
        clients.store.disk.check_writable()
        clients.policies()

    names = ("github_webhook_secret", "github_webhook_secret_previous")
    return Ingress(
        intake=intake,
        check_ready=check_ready,
        webhook_secrets=tuple(filter(None, map(settings.secret, names))),
        relay_token=settings.secret("cloudevents_token"),
        accepts_oidc=wiring.oidc_check(settings),
    )


def _admin_and_dashboard(
    settings: Settings, clients: Clients
) -> tuple[web.Application, web.Application]:
    """Both have the pages. Only the first has the metrics, which ask for no sign-in."""
    admin = web.Application()
    admin.router.add_get("/metrics", Monitor(clients).serve)
    dashboard = web.Application(
        handler_args={"auto_decompress": False, "keepalive_timeout": IDLE_SECONDS}
    )
    if sessions := sign_in.build_sessions(settings, clients):
        from controller.dashboard.server import mount

        mount(admin, clients, sessions)
        mount(dashboard, clients, sessions)
    return admin, dashboard


def _consumers(settings: Settings, intake: Intake, store: Store) -> list[Service]:
    if (url := settings.secret("nats_url")) is None:
        return []
    from controller.ingress.jetstream import JetStreamConsumer

    stream, name = settings.nats_stream, settings.nats_consumer
    return [JetStreamConsumer(url, stream, name, intake, store.poison).run]


def _with_cluster_policies(
    settings: Settings, clients: Clients, services: list[Service]
) -> Clients:
    from controller.kube.watch import PolicyWatch, WatchHooks

    model_problem = partial(policy_hooks.model_problem, clients)
    hooks = WatchHooks(
        repositories=partial(policy_hooks.spend_today, clients),
        model_problem=None if settings.only_validates else model_problem,
        on_change=partial(policy_hooks.revalidate, clients),
    )
    watch = PolicyWatch(settings.policy_namespace, clients.policies(), hooks)
    services.append(watch.run)
    return replace(clients, policies=watch.layers)


async def _listen(stack: AsyncExitStack, host: str, port: int, app: web.Application) -> int:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        if ":" in host:  # asyncio would make `::` deaf to IPv4, and so to most clusters' probes.
            address = host.strip("[]"), port
            listener = socket.create_server(address, family=socket.AF_INET6, dualstack_ipv6=True)
            await web.SockSite(runner, listener).start()
        else:
            await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise InvalidConfiguration(f"cannot listen on {host}:{port}: {error.strerror}") from None
    return int(runner.addresses[0][1])


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@dataclass(eq=False)
class Monitor(Collector):
    """Serves `/metrics`: this process's counters, and gauges read from the shared store."""

    clients: Clients

    async def serve(self, _request: web.Request) -> web.Response:
        body = await asyncio.to_thread(self._exposition)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._health()
        backlogs = self.clients.store.overview.backlogs()
        depth = GaugeMetricFamily("pullwarden_queue_depth", "Keys that are due", labels=["step"])
        age = GaugeMetricFamily(
            "pullwarden_queue_oldest_seconds", "The longest wait", labels=["step"]
        )
        for step, backlog in backlogs.items():
            depth.add_metric([step], backlog.waiting)
            age.add_metric([step], backlog.oldest_seconds)
        yield from (depth, age)
        dead = sum(backlog.dead for backlog in backlogs.values())
        yield GaugeMetricFamily("pullwarden_dead_letters", "Keys that were given up", dead)
        yield GaugeMetricFamily(
            "pullwarden_held_waiting", "Items that await a person", self.clients.store.held.count()
        )
        yield self._budget_warnings()
        disk = self.clients.store.disk.usage()
        yield GaugeMetricFamily(
            "pullwarden_database_bytes", "Its size on disk", disk.database_bytes
        )
        if disk.free_share is not None:
            yield GaugeMetricFamily(
                "pullwarden_database_disk_free_ratio", "Of SQLite's disk", disk.free_share
            )
        swept = self.clients.store.notes.get(notes.SWEPT) or 0
        yield GaugeMetricFamily("pullwarden_last_sweep_timestamp_seconds", "The last sweep", swept)

    def _health(self) -> Iterator[GaugeMetricFamily]:
        health = current_health(self.clients.store)
        meaning = "0 is healthy, 1 degraded and 2 failing"
        yield GaugeMetricFamily("pullwarden_health", meaning, health.state.level)
        problems = GaugeMetricFamily(
            "pullwarden_health_problems", "Problems that stand", labels=["area", "state"]
        )
        counts = Counter((it.area, it.state) for it in health.problems)
        for labels in product(Area, (State.DEGRADED, State.FAILING)):
            problems.add_metric(labels, counts[labels])
        yield problems

    def _budget_warnings(self) -> GaugeMetricFamily:
        recent = self.clients.store.monthly.warnings_since(self.clients.clock() - SECONDS_PER_DAY)
        gauge = GaugeMetricFamily(
            "pullwarden_budget_warnings", "Monthly caps neared in the last day", labels=["scope"]
        )
        for scope in Scope:
            gauge.add_metric([scope], sum(warning.scope == scope for warning in recent))
        return gauge

    def _exposition(self) -> bytes:
        metrics.GITHUB_QUOTA.set(self.clients.github.quotas.lowest_share())
        from_store = CollectorRegistry()
        from_store.register(self)
        text = generate_latest(REGISTRY)
        with suppress(Transient):  # The counters matter most when the store is down.
            text += generate_latest(from_store)
        return text
