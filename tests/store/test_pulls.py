import json
from contextlib import closing

from alembic import command
from alembic.config import Config
from sqlalchemy import insert

from controller.domain.budget import SECONDS_PER_DAY
from controller.store import schema
from controller.store.database import Database
from controller.store.names import Repository, directory
from controller.store.pulls import SEARCHED_DAYS, Filter, Pulls
from controller.store.store import Store

from .test_claims import effort

LATER = 1_000 + 2 * SEARCHED_DAYS * SECONDS_PER_DAY


def test_what_an_earlier_release_saw_is_found_page_by_page_until_it_is_forgotten(
    database_url, clock
):
    config = Config()
    config.set_main_option("script_location", "controller.store:migrations")
    judged = json.dumps({"policy_sources": [], "title": "fix: Café is 100%\0 shut"})
    trail = [
        (1, "acme/old", 1, 1_000, judged),
        (1, "acme/api", 2, LATER, "{}"),
        (1, "acme/api", 3, LATER, "{}"),
        (2, "acme/old", 1, LATER + 1, "{}"),
    ]
    blank = dict.fromkeys(("delivery", "policy", "actor", "text"), "") | {"kind": "decision"}
    names = ("repository_id", "repository", "number", "at", "details")
    with closing(Database(database_url, clock)) as database:
        with database.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "0008")
            rows = [dict(zip(names, it, strict=True)) | blank for it in trail]
            connection.execute(insert(schema.audit), rows)
            connection.execute(
                insert(schema.closed_pulls), {"repository_id": 1, "number": 2, "at": 0}
            )
        database.migrate()
        store = Store(database, [], 60, clock)

        def pages(wanted, before=None):
            found = store.pulls.find(wanted, before, 2)
            page = [(it.repository_id, it.number) for it in found.pulls]
            return [page, *(pages(wanted, found.older) if found.older else ())]

        assert pages(Filter(None)) == [[(2, 1), (1, 3)], [(1, 2), (1, 1)]]
        assert pages(Filter([1], number=1)) == [[(1, 1)]]
        assert pages(Filter([])) == [[]]
        assert pages(Filter(None, state="closed")) == [[(1, 2)], []]
        assert pages(Filter(None, words={"cafe": (), "100%": ()})) == [[], [(1, 1)]]
        assert pages(Filter(None, words={"c_fe": [2]})) == [[(2, 1)], []]
        assert directory(database, None).holder_of("acme/old") == Repository(2, "acme/old")
        assert directory(database, [1]).holder_of("acme/old") == Repository(1, "acme/api")

        store.erasures.forget(store.erasures.scope(1), "olga")
        assert (pages(Filter(None)), directory(database, None).named) == (
            [[(2, 1)]],
            [(2, "acme/old")],
        )


def test_every_report_has_the_last_name_that_the_sweep_saw(database_url, clock):
    with closing(Database(database_url, clock)) as database:
        database.migrate()
        store = Store(database, [], 60, clock)
        for name in ("acme/api", "acme/core", "acme/api", "acme/shop"):
            clock.advance(1)
            store.installed.note_listed(1, {1: name})
            found = directory(database, None).holder_of("acme/api")
            assert (found, store.spend.names([1, 2])) == (Repository(1, name), {1: name})


def test_a_search_of_some_repositories_reads_no_more_of_a_longer_history(tmp_path):
    def effort_with(days):
        row = dict.fromkeys(("repository", "title", "author", "state", "url", "words"), "")
        rows = [
            row | {"repository_id": day % 2, "number": day, "updated_at": day * SECONDS_PER_DAY}
            for day in range(days)
        ]
        with database.write() as connection:
            connection.execute(database.replacing(schema.pulls), rows)
        wanted = Filter([0, 1], words={"nowhere": ()})
        return effort(database, lambda: Pulls(database).find(wanted, None, 25))

    with closing(Database(f"sqlite:///{tmp_path}/pullwarden.db")) as database:
        database.migrate()
        assert 0 < effort_with(2 * SEARCHED_DAYS) == effort_with(10 * SEARCHED_DAYS)
