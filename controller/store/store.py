"""Every part of the store, on one database."""

from collections.abc import Callable, Sequence

from controller.domain.pace import SecondaryLimits
from controller.store.acceptance import Acceptance
from controller.store.audit import AuditTrail
from controller.store.database import Database
from controller.store.dead_letters import DeadLetters
from controller.store.disk import Disk
from controller.store.failures import Failures
from controller.store.forget import Erasures
from controller.store.held import HeldQueue
from controller.store.installed import Installed
from controller.store.inventory import Inventory
from controller.store.ledger import Ledger
from controller.store.lessons import Lessons
from controller.store.locks import Locks
from controller.store.monthly import MonthlyTotals
from controller.store.notes import Notes
from controller.store.overview import Overview
from controller.store.pauses import Pauses
from controller.store.poison import PoisonQueue
from controller.store.previews import Previews
from controller.store.pulls import Pulls
from controller.store.queue import Queue
from controller.store.records import Records
from controller.store.retention import Retention
from controller.store.sessions import StoredSessions
from controller.store.spend import Spend
from controller.store.sweeps import Sweeps
from controller.store.tallies import Tallies


class Store:
    def __init__(
        self,
        database: Database,
        steps: Sequence[str],
        lease_seconds: float,
        clock: Callable[[], float],
        limits: SecondaryLimits = SecondaryLimits.STRICT,
    ) -> None:
        self.database = database
        self.queue = Queue(database, lease_seconds, limits)
        self.dead_letters = DeadLetters(database, self.queue, steps)
        self.records = Records(database, self.queue)
        self.inventory = Inventory(database, self.queue)
        self.sweeps = Sweeps(database)
        self.monthly = MonthlyTotals(database, self.queue, clock)
        self.ledger = Ledger(database, self.monthly, clock)
        self.spend = Spend(database)
        self.lessons = Lessons(database)
        self.locks = Locks(database)
        self.notes = Notes(database)
        self.audit = AuditTrail(database)
        self.pauses = Pauses(database, self.queue, self.audit)
        self.held = HeldQueue(database, self.queue, self.audit, self.pauses)
        self.installed = Installed(database)
        self.erasures = Erasures(database, self.audit)
        self.retention = Retention(database, self.erasures, steps)
        self.sessions = StoredSessions(database)
        self.disk = Disk(database)
        self.failures = Failures(database)
        self.previews = Previews(database)
        self.pulls = Pulls(database)
        self.acceptance = Acceptance(database)
        self.tallies = Tallies(database)
        self.poison = PoisonQueue(database)
        self.overview = Overview(database, steps)

    def close(self) -> None:
        self.database.close()
