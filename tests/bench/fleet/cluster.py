"""Replicas on one PostgreSQL, which a simulated clock moves in step."""

import multiprocessing
import random
import tempfile
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from sqlalchemy import func, select

from controller.domain.work import SWEEP, SweepKey, Work
from controller.store import schema
from tests.harness.clock import Clock
from tests.harness.environment import policy_file
from tests.harness.servers import Postgres
from tests.harness.warden import Warden
from tests.standins.github import GitHub
from tests.standins.models import Models

from . import replica

REPLICAS = 4
# Loaded before the replicas fork, or each that replaces a killed one would take seconds.
MODEL_LIBRARIES = (
    "controller.llm.conversation",
    "controller.llm.providers",
    "openai.resources.chat",
    "openai.resources.responses",
    "pydantic_ai.models.openai",
)


@contextmanager
def running(seed, policy="", **variables):
    random.seed(seed)  # For the deliveries' ids.
    replica.quieten()
    context = multiprocessing.get_context("forkserver")  # This process has threads.
    context.set_forkserver_preload([replica.__name__, *MODEL_LIBRARIES])
    clock = replica.SharedClock(context, Clock().now)
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Models() as models,
        GitHub(folder, clock=clock) as github,
    ):
        variables |= {
            "DATABASE_URL": postgres.new_database(),
            "GITHUB_SECONDARY_LIMITS": None,  # The default.
            "POLICY_FILE": policy_file(Path(folder), policy),
        }
        with (
            closing(Warden(github, models, clock, Path(folder), **variables)) as intake,
            closing(Cluster(context, intake)) as cluster,
        ):
            yield cluster
    assert models.violations == []


class Cluster:
    def __init__(self, context, intake):
        self.intake = intake  # It routes events and stores them, and works on none.
        self.github, self.models, self.clock = intake.github, intake.models, intake.clock
        self.counts = Counter()
        self._context = context
        self._doom = context.RawArray("c", 40)
        self._replicas = [self._start(index) for index in range(REPLICAS)]

    def sweep(self):
        self.intake.store.queue.enqueue([Work(SweepKey())])

    def kill_at(self, path):
        """The next replica to write there gets SIGKILL. Another then starts, with empty caches."""
        self._doom.value = path.encode()

    def tick(self, seconds, deliveries):
        """Time passes, and then all replicas work at once until nothing is due."""
        self.clock.now.value += seconds
        self.intake.deliver(deliveries)
        self.intake.delivered.clear()
        while steps := self._due_steps():
            for _, pipe in self._replicas:
                pipe.send(steps)
            for index in range(REPLICAS):
                self._await(index)
        with self.github.lock:
            self.counts["dripped replies"] += sum(it.injected for it in self.github.requests)
            self.counts["writes"] += len(self.github.writes)
            self.github.requests.clear()

    def unfinished(self):
        """How many keys are in the queue, dead letters included, other than the sweep's own."""
        row = schema.queue.c
        is_unfinished = (row.step != SWEEP) | (row.key != str(SweepKey()))
        return self.intake.database.scalar(select(func.count()).where(is_unfinished))

    def close(self):
        for process, pipe in self._replicas:
            with suppress(OSError):
                pipe.send(None)
            process.join(30)
            process.kill()

    def _due_steps(self):
        queue = self.intake.store.queue
        with self.intake.database.read() as connection:
            queued = set(connection.scalars(select(schema.queue.c.step).distinct()))
            steps = (it for it in self.intake.steps if it in queued)
            return [it for it in steps if queue._due_subqueues(connection, it)]

    def _await(self, index):
        process, pipe = self._replicas[index]
        try:
            self.counts.update(pipe.recv())
        except EOFError:
            process.join()
            assert process.exitcode == -9, f"a replica failed by itself, with {process.exitcode}"
            self.counts["replicas killed"] += 1
            self._replicas[index] = self._start(index)

    def _start(self, index):
        names = ("url", "app_id", "private_key", "webhook_secret")
        github = SimpleNamespace(**{it: getattr(self.github, it) for it in names})
        models = SimpleNamespace(
            **{it: getattr(self.models, it) for it in ("url", "project", "token")}
        )
        folder = Path(tempfile.mkdtemp(prefix=f"replica{index}-", dir=self.intake.directory))
        ours, theirs = self._context.Pipe()
        arguments = theirs, self._doom, (github, models, self.clock, folder), self.intake.variables
        process = self._context.Process(target=replica.run, args=arguments, daemon=True)
        process.start()
        theirs.close()
        return process, ours
