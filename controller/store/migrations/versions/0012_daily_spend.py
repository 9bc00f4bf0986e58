"""Adds up the charges by day and by repository id, in place of the tallies that went by name."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

revision = "0012"
down_revision = "0011"

_KEY = "day, repository_id, installation, team, step, model"
_INSERT = f"INSERT INTO daily_spend ({_KEY}, requests, amount)"


def upgrade() -> None:
    op.create_table(
        "daily_spend",
        Column("day", Integer, primary_key=True),
        Column("repository_id", BigInteger, primary_key=True),
        Column("installation", BigInteger, primary_key=True),
        Column("team", Text, primary_key=True),
        Column("step", Text, primary_key=True),
        Column("model", Text, primary_key=True),
        Column("requests", BigInteger, nullable=False),
        Column("amount", BigInteger, nullable=False),
    )
    # A trigger also sees what replicas of the last release charge during a rolling upgrade.
    _trigger("charges_reserved", "INSERT", _add("1, NEW.amount"))
    _trigger("charges_settled", "UPDATE OF amount", _add("0, NEW.amount - OLD.amount"))
    # The triggers have locked the charges until the commit, so none is missed or counted twice.
    op.execute(
        f"{_INSERT} SELECT {_key_of('charges')}, count(*), sum(amount) FROM charges"
        " GROUP BY 1, 2, 3, 4, 5, 6"
    )


def _key_of(row: str) -> str:
    team, step = (f"coalesce({row}.{it}, '(not recorded)')" for it in ("team", "step"))
    return f"{row}.day, {row}.repository_id, {row}.installation, {team}, {step}, {row}.model"


def _add(requests_and_amount: str) -> str:
    return (
        f"{_INSERT} VALUES ({_key_of('NEW')}, {requests_and_amount})"
        f" ON CONFLICT ({_KEY}) DO UPDATE SET"
        " requests = daily_spend.requests + excluded.requests,"
        " amount = daily_spend.amount + excluded.amount"
    )


def _trigger(name: str, event: str, statement: str) -> None:
    trigger = f"CREATE TRIGGER {name} AFTER {event} ON charges FOR EACH ROW"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} BEGIN {statement}; END")
        return
    op.execute(
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN {statement}; RETURN NULL; END $$"
    )
    op.execute(f"{trigger} EXECUTE FUNCTION {name}()")
