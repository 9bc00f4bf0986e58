"""Monthly caps, their warnings, and the statement of a month."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import text

from controller.domain.budget import Cap, Month, OverBudget, Usage, day_of
from controller.domain.policy import BudgetPolicy
from controller.domain.work import NOTIFY, PullKey, Work
from controller.store.database import Database
from controller.store.spend import Spend
from controller.store.store import Store

DOLLAR = 1_000_000
DECEMBER, JANUARY = Month(2026, 12), Month(2027, 1)
numbers = itertools.count(1)


@pytest.fixture
def store(database, clock):
    return Store(database, [NOTIFY], 10**8, clock)


def meter(store, repository=1, team="pay", *, name="", installation=1, step="review", **caps):
    """Each has a lease of its own, so only the ledger's locks keep two apart."""
    name, number = name or f"acme/r{repository}", next(numbers)
    key = PullKey(name, number, step)
    store.queue.enqueue([Work(key)])
    pull = SimpleNamespace(repository=name, repository_id=repository, number=number)
    budget = BudgetPolicy(per_attempt_usd=10, **caps)
    return store.ledger.open_attempt(store.queue.claim_key(key), installation, pull, budget, team)


def pay(meter, dollars, model="m"):
    amount = round(dollars * DOLLAR)
    meter.settle(meter.reserve(model, amount), amount, Usage())


def refusal(meter):
    with pytest.raises(OverBudget) as over:
        meter.reserve("m", 1)
    return over.value.balance.cap


def warned(store):
    return [(it.name, it.cap / DOLLAR, it.spent / DOLLAR) for it in store.monthly.warnings_since(0)]


def lines(database, by, month=DECEMBER):
    return [(it.name, it.amount / DOLLAR) for it in Spend(database).statement(by, month).lines]


def test_monthly_caps_hold_until_the_first_of_the_month(store, clock):
    pay(meter(store), 2)
    clock.now = DECEMBER.end - 1
    assert refusal(meter(store, name="acme/renamed", per_month_usd=2)) is Cap.REPOSITORY_MONTH
    assert refusal(meter(store, 2, installation=2, per_team_month_usd=2)) is Cap.TEAM_MONTH
    pay(meter(store, 2, "search", per_month_usd=2, per_team_month_usd=2), 2)
    clock.advance(1)
    pay(meter(store, per_month_usd=2, per_team_month_usd=2), 2)


def test_each_repository_holds_its_whole_team_to_the_cap_in_its_own_policy(store):
    pay(meter(store, 1), 3)
    assert refusal(meter(store, 2, per_team_month_usd=3)) is Cap.TEAM_MONTH
    pay(meter(store, 3, per_team_month_usd=4), 1)
    assert refusal(meter(store, 3, per_team_month_usd=4)) is Cap.TEAM_MONTH


def test_repositories_with_no_team_share_one_cap(store):
    pay(meter(store, 1, ""), 1)
    assert refusal(meter(store, 2, "", per_team_month_usd=1)) is Cap.NO_TEAM_MONTH


def test_replicas_racing_across_installations_fill_each_cap_exactly_and_warn_once(
    store, database_url, clock
):
    def spend_all(meter):
        with suppress(OverBudget):
            while True:
                pay(meter, 0.25)

    with closing(Database(database_url, clock)) as other:
        replicas = store, Store(other, [NOTIFY], 10**8, clock)
        # Teams, repositories and installations cross, as they do after a transfer or a new policy.
        meters = [
            meter(replicas[it % 2], it % 5, "abc"[it % 3], installation=it, per_team_month_usd=2.5)
            for it in range(12)
        ]
        with ThreadPoolExecutor(12) as threads:
            list(threads.map(spend_all, meters))
    assert lines(store.database, "team") == [("a", 2.5), ("b", 2.5), ("c", 2.5)]
    assert sorted(warned(store)) == [("a", 2.5, 2), ("b", 2.5, 2), ("c", 2.5, 2)]
    assert store.overview.backlogs()[NOTIFY].waiting == 3


def test_a_reservation_warns_only_once_it_can_no_longer_be_settled_lower(store, clock):
    slow, other = meter(store, per_month_usd=10), meter(store, per_month_usd=10)
    charge = slow.reserve("m", 9 * DOLLAR)
    pay(other, 0.5)
    slow.settle(charge, DOLLAR, Usage())
    slow.reserve("m", 7 * DOLLAR)  # Its worker dies.
    pay(other, 0.5)
    assert warned(store) == []
    clock.advance(4 * 3_600)
    pay(other, 0.5)
    assert warned(store) == [("acme/r1", 10, 9)]


def test_a_warning_comes_once_for_each_month_and_cap(store, clock):
    pay(meter(store, per_month_usd=5), 3.999999)
    assert warned(store) == []
    for dollars, cap in [(0.000001, 5), (0.5, 5), (3.5, 10)]:
        pay(meter(store, per_month_usd=cap), dollars)
        clock.advance(1)
    refusal(meter(store, per_month_usd=1))
    clock.now = JANUARY.start
    pay(meter(store, per_month_usd=5), 4)
    assert [it[1:] for it in warned(store)] == [(5, 4), (10, 8), (1, 8), (5, 4)]
    store.installed.note_listed(1, {1: "acme/renamed"})
    assert {name for name, *_ in warned(store)} == {"acme/renamed"}


def test_a_charge_stays_with_the_month_and_the_team_that_reserved_it(store, database, clock):
    clock.now = DECEMBER.end - 1
    late = meter(store)
    charge = late.reserve("m", 5 * DOLLAR)
    clock.advance(2)
    late.settle(charge, DOLLAR, Usage())
    pay(meter(store), 0.5)
    pay(meter(store, team="search", step="autofix"), 2)
    store.ledger.carry_over(late.lease, late.pull, 7 * DOLLAR)

    assert lines(database, "team") == [("pay", 1)]
    assert lines(database, "team", JANUARY) == [("search", 2), ("pay", 0.5)]
    assert lines(database, "step", JANUARY) == [("autofix", 2), ("review", 0.5)]
    assert meter(store, per_month_usd=3).left() == DOLLAR // 2


def test_repositories_are_told_apart_by_id_and_shown_by_their_latest_name(store, database):
    pay(meter(store, 1, name="acme/api"), 1)
    pay(meter(store, 1, name="acme/old-api"), 2)
    pay(meter(store, 2, name="acme/api"), 0.5)
    assert lines(database, "repository") == [("acme/old-api", 3), ("acme/api", 0.5)]
    store.installed.note_listed(1, {1: "acme/api"})
    assert lines(database, "repository") == [("acme/api", 3), ("acme/api", 0.5)]


def test_charges_from_before_the_upgrade_count_against_a_repository(database_url, clock):
    old = text(
        "INSERT INTO charges (day, installation, repository_id, repository, number, attempt,"
        " model, amount) VALUES (:day, 1, 1, 'acme/r1', 0, '', 'm', 1000000)"
    )
    first = day_of(DECEMBER.start)
    with closing(Database(database_url, clock)) as database:
        with database.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "controller.store:migrations")
            command.upgrade(config, "0004")
            connection.execute(old, [{"day": it} for it in (0, first - 1, first, first + 30)])
        database.migrate()
        assert meter(Store(database, [], 60, clock), per_month_usd=5).left() == 3 * DOLLAR
        assert lines(database, "team") == lines(database, "step") == [("(not recorded)", 2)]
        with database.write() as connection:  # A replica of that release is still running.
            connection.execute(old, {"day": first})
            connection.execute(text("UPDATE charges SET amount = 500000 WHERE id IN (3, 5)"))
        [line] = Spend(database).statement("repository", DECEMBER).lines
        assert (line.name, line.requests, line.amount) == ("acme/r1", 3, 2 * DOLLAR)
