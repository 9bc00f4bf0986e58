"""Everything outside the loop that a reconcile may use."""

from collections.abc import Callable
from dataclasses import dataclass

from controller.domain.policy_layers import PolicyLayers
from controller.git.cache import SourceCache
from controller.github.base_branch import BaseBranches
from controller.github.session import GitHub
from controller.llm.agent import Models
from controller.retrieval.retriever import Retriever
from controller.store.audit import AuditTrail
from controller.store.held import HeldQueue
from controller.store.inventory import Inventory
from controller.store.ledger import Ledger
from controller.store.locks import Locks
from controller.store.notes import Notes
from controller.store.queue import Queue
from controller.store.records import Records
from controller.store.tallies import Tallies


@dataclass(frozen=True)
class World:
    github: GitHub
    base_branches: BaseBranches
    sources: SourceCache
    policies: Callable[[], PolicyLayers]
    models: Models
    retriever: Retriever
    queue: Queue
    records: Records
    inventory: Inventory
    notes: Notes
    locks: Locks
    ledger: Ledger
    audit: AuditTrail
    tallies: Tallies
    held: HeldQueue
    clock: Callable[[], float]
