from controller.domain.audit import Entry, Kind
from controller.store.audit import AuditTrail, Origin
from controller.store.overview import Figures
from controller.store.tallies import Tallies
from tests.store.conftest import database, database_url  # noqa: F401


def test_both_databases_give_the_same_figures(database):  # noqa: F811
    with database.write() as connection:
        Tallies(database).add(connection, 1, {("n", "a"): 2, ("n", "b"): 3, ("other", "a"): 9})
        Tallies(database).add(connection, 5, {("n", "a"): -2})
    for number, text in ((1, "first"), (2, "second"), (1, "third")):
        AuditTrail(database).append(
            Origin(4, "acme/api", number, "", ""), [Entry(Kind.WRITE, text)]
        )

    figures, tallies = Figures(database), Tallies(database)
    assert tallies.by_key("n") == {"b": 3}
    assert [(it.number, it.text) for it in figures.recent_activity(9)] == [
        (1, "third"),
        (2, "second"),
    ]
