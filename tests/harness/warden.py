"""The real controller in this process, with the test in place of its worker threads."""

import os
from collections import Counter
from contextlib import closing
from dataclasses import replace

from sqlalchemy import func, select

from controller.app import wiring
from controller.app.settings import Settings
from controller.domain.work import SweepKey, Work
from controller.ingress import envelopes
from controller.ingress.routing import Router
from controller.store import schema
from controller.store.database import Database

from .environment import environment, policy_file
from .reuse import migrated_sqlite

STEPS = wiring.declared_steps()
COMMANDS = [command for step in STEPS for command in step.commands]


class Crash(BaseException):
    """Stops a worker where it stands, as SIGKILL would: no handler catches it."""


class _Settings(Settings):
    @classmethod
    def settings_customise_sources(cls, _class, init_settings, env_settings, **_):
        """Asking each source for each setting was two fifths of a restart."""
        is_any_set = any(name.lower() in cls.model_fields for name in os.environ)
        return (init_settings, env_settings) if is_any_set else (init_settings,)


class Warden:
    def __init__(self, github, models, clock, directory, policy=None, **variables):
        self.github, self.models, self.clock, self.directory = github, models, clock, directory
        self.variables = variables
        self.delivered = []
        self.endings = Counter()
        self.database = None
        self.restart(policy)

    def restart(self, policy=None, **variables):
        """Forget everything but the database."""
        self.close()
        if policy is not None:
            variables["POLICY_FILE"] = policy_file(self.directory, policy)
        self.variables |= variables
        given = environment(self.github, self.models, self.directory, **self.variables)
        lowered = {name.lower(): it for name, it in given.items()}
        self.settings = _Settings(_env_file=None, **lowered)
        file = self.directory / "pullwarden.db"
        if self.settings.database() == f"sqlite:///{file}" and not file.exists():
            file.touch(0o600)
            file.write_bytes(migrated_sqlite())
        self.database = Database(self.settings.database(), self.clock)
        # A flush guards against a power cut, which no test can stage, and took a tenth of the time.
        self.database._synchronous = dict.fromkeys((True, False), "OFF")
        self.database.migrate()
        clients = wiring.build_clients(self.settings, self.database, self.clock)
        sleep = getattr(self.clock, "advance", clients.models.sleep)
        self.clients = replace(clients, models=replace(clients.models, sleep=sleep))
        self.store, self.steps = clients.store, list(clients.store.overview.steps)
        self.worker = wiring.build_worker(self.settings, self.clients)
        self.router = Router(self.github.app_id, self.worker.reconciler.steps)

    def lose_database(self):
        self.close()
        for file in self.directory.glob("pullwarden.db*"):
            file.unlink()
        self.clock.advance(1)
        self.restart()

    def close(self):
        if self.database:
            self.database.close()

    def deliver(self, deliveries=None):
        """In one commit, as the intake stores events that arrive together."""
        deliveries = self.github.take_deliveries() if deliveries is None else list(deliveries)
        self.delivered += deliveries
        events = (envelopes.from_webhook(it.unsigned_headers, it.body) for it in deliveries)
        work = [work for event in events for work in self.router.route(event)]
        self.store.inventory.enqueue_events(work)

    def work(self, *steps):
        """Run one due key, and return how it ended."""
        for step in steps or self.steps:
            if lease := self.store.queue.claim(step):
                outcome = self.worker.process(lease)
                self.endings[outcome.ending] += 1
                assert not outcome.error.startswith("unexpected"), outcome.error
                return outcome
        return None

    def settle(self, *steps):
        """Deliver and work, our own echoes included, until nothing is due."""
        outcomes = []
        for _ in range(2_000):
            self.deliver()
            if (outcome := self.work(*steps)) is None:
                return outcomes
            outcomes.append(outcome)
        raise AssertionError("the controller never came to rest")

    def validate_elsewhere(self):
        """In a replica that shares only the database, as while a model is thinking here."""
        parts = self.github, self.models, self.clock, self.directory
        with closing(Warden(*parts, **self.variables)) as other:
            other.settle("validate")
            self.delivered += other.delivered

    def sweep(self):
        self.store.queue.enqueue([Work(SweepKey())])
        return self.settle()

    def wait(self, seconds):
        self.clock.advance(seconds)
        return self.settle()

    def assert_at_rest(self, times=1):
        """Everything is delivered again, and nothing is written or bought."""
        self.settle()
        before = len(self.github.writes), len(self.models.requests)
        everything = self.delivered.copy()
        for _ in range(times):
            self.deliver(everything)
            assert self.settle(), "nothing was reconciled, so this shows nothing"
        assert (len(self.github.writes), len(self.models.requests)) == before

    def spent(self):
        with self.database.read() as connection:
            return int(connection.scalar(select(func.sum(schema.charges.c.amount))) or 0) / 1e6
