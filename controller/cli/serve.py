"""`pullwarden serve`."""

import asyncio
import signal
from contextlib import AsyncExitStack, closing

import structlog
from aiohttp import web

from controller.cli import logs, wiring
from controller.cli.settings import Settings
from controller.domain.errors import InvalidConfiguration
from controller.domain.work import Step
from controller.github.credentials import TokenCredentials
from controller.ingress.intake import Intake
from controller.ingress.routing import Router
from controller.ingress.server import Ingress
from controller.reconcile.world import World
from controller.runtime.pool import Pool
from controller.store.database import Database

log = structlog.get_logger()


def run() -> None:
    settings = Settings.load()
    logs.configure(settings.log_level, settings.secrets())
    with closing(Database(settings.database())) as database:
        world = wiring.build_world(settings, database)
        if isinstance(world.github.credentials, TokenCredentials):
            raise InvalidConfiguration("serve needs GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY")
        database.migrate()
        world.queue.forget_old_intents()
        asyncio.run(_serve(settings, world, database))


async def _serve(settings: Settings, world: World, database: Database) -> None:
    stopping = asyncio.Event()
    for name in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(name, stopping.set)
    ingress = Ingress(
        intake=Intake(world.queue, Router(settings.github_app_id)),
        check_ready=database.ping,
        webhook_secret=settings.secret("github_webhook_secret"),
        relay_token=settings.secret("cloudevents_token"),
    )
    # Closed in reverse: the workers drain while events are still taken in and stored.
    async with AsyncExitStack() as stack:
        port = await _listen(stack, ingress.application(), settings.host, settings.port)
        pool = Pool(world, dict.fromkeys(Step, settings.workers))
        stack.push_async_callback(asyncio.to_thread, pool.drain, settings.shutdown_seconds)
        log.info("serving", host=settings.host, port=port)
        await stopping.wait()
        log.info("draining")


async def _listen(stack: AsyncExitStack, app: web.Application, host: str, port: int) -> int:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise InvalidConfiguration(f"cannot listen on {host}:{port}: {error.strerror}") from None
    return int(runner.addresses[0][1])
