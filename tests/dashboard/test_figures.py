from controller.store.tallies import Tallies
from tests.store.conftest import database, database_url  # noqa: F401


def test_both_databases_give_the_same_figures(database):  # noqa: F811
    with database.write() as connection:
        Tallies(database).add(connection, 1, {("n", "a"): 2, ("n", "b"): 3, ("other", "a"): 9})
        Tallies(database).add(connection, 5, {("n", "a"): -2})
    assert Tallies(database).by_key("n") == {"b": 3}
