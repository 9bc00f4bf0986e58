"""Monthly caps as authors and operators meet them, and `pullwarden spend`."""

import csv
import json
import random
from decimal import Decimal

import pytest
from prometheus_client import CollectorRegistry
from sqlalchemy import insert
from typer.testing import CliRunner

from controller.app.serve import Monitor
from controller.cli.app import app
from controller.domain.budget import Month, day_of
from controller.store.schema import charges
from tests.harness.scripts import GOOD_TITLE, proposing, reporting
from tests.standins.loopback import LoopbackServer, Response

from .conftest import AUTOFIX, REVIEW

ONE_SKILL = "review: {skills: [correctness]}, team: ' Payments'"


@pytest.fixture
def capped(warden, under, models):
    """Each request reserves $0.40 at most, and costs that."""
    warden.restart(
        AGENT_MODEL="anthropic:flat",
        MODEL_PRICES='{"anthropic:flat": {"input": 0, "output": 12.5}}',
    )
    models.script, models.usage = reporting(), (5_000, 32_000)
    return lambda budget: under(f"{ONE_SKILL}, budget: {{{budget}}}")


@pytest.fixture
def stopped(capped, warden, open_pull):
    """A pull request whose review finds the team's money spent."""
    capped("perTeamMonthUsd: 0.4")
    open_pull()
    warden.settle()
    later = open_pull()
    warden.settle()
    return later


def test_a_stopped_review_says_when_it_resumes_and_then_does(stopped, warden, models, clock):
    summary = stopped.check(REVIEW).summary
    assert "The budget for this team this month" in summary
    assert "by itself at 00:00 UTC on 2027-01-01" in summary
    warden.assert_at_rest()
    writes = len(warden.github.writes)
    warden.wait(Month(2026, 12).end - clock() - 1)
    assert (len(models.requests), len(warden.github.writes)) == (1, writes)
    warden.wait(1)
    assert (len(models.requests), stopped.check(REVIEW).conclusion) == (2, "success")


def test_raising_the_cap_resumes_reviews_and_autofix(stopped, capped, warden, models, open_pull):
    untitled = open_pull("stuff", labels=[AUTOFIX])
    warden.settle()
    assert "by itself at 00:00 UTC on 2027-01-01" in untitled.check().summary
    review, fix = models.script, proposing()
    models.script = lambda turn: (review if turn.max_tokens == 32_000 else fix)(turn)
    capped("perTeamMonthUsd: 5")
    warden.sweep()
    assert (stopped.check(REVIEW).conclusion, untitled.title) == ("success", GOOD_TITLE)


def test_money_that_another_request_gives_back_is_used_this_month(
    capped, warden, models, open_pull
):
    def while_reserved(turn):
        models.script = review
        later.append(open_pull())
        warden.settle()
        return review(turn)

    later, review = [], models.script
    capped("perMonthUsd: 0.4")
    models.script, models.usage = while_reserved, (5_000, 100)
    open_pull()
    warden.settle()
    assert "this repository this month" in later[0].check(REVIEW).summary
    warden.wait(600)
    assert later[0].check(REVIEW).conclusion == "success"


def test_a_warning_reaches_the_receiver_the_metric_and_the_status(
    capped, warden, open_pull, operator, clock
):
    def gauge(scope):
        registry = CollectorRegistry()
        registry.register(Monitor(warden.clients))
        return registry.get_sample_value("pullwarden_budget_warnings", {"scope": scope})

    received, statuses = [], iter([503, 202])
    receiver = LoopbackServer(lambda request: received.append(request) or Response(next(statuses)))
    receiver.start()
    warden.restart(NOTIFY_URL=receiver.origin)
    capped("perMonthUsd: 5, perTeamMonthUsd: 0.5")
    for _ in range(2):
        open_pull()
        warden.settle()
        warden.restart()
    warden.wait(2)
    warden.assert_at_rest()
    receiver.stop()

    [shown] = operator("status", "--format", "json")["budget_warnings"]
    assert shown["text"] == "The team payments reached 80% of the cap for 2026-12: $0.40 of $0.50."
    assert operator("spend").splitlines()[0] == shown["text"]
    assert shown["text"] in operator("status")
    sent = [(it.headers["ce-type"], it.headers["ce-id"], json.loads(it.content)) for it in received]
    assert sent == [("dev.pullwarden.budget.warning", shown["id"], shown)] * 2
    assert (gauge("team"), gauge("repository")) == (1, 0)
    clock.advance(86_400)
    assert gauge("team") == 0


def test_spend_follows_a_rename(capped, warden, repo, open_pull, operator):
    capped("")
    open_pull()
    warden.settle()
    repo.rename("acme/shop")
    warden.settle()
    assert operator("spend", "--by", "repository", "--format", "csv").splitlines() == [
        "month,repository,repository_id,requests,usd,exact_usd",
        f"2026-12,acme/shop,{repo.id},1,0.40,0.400000",
    ]
    assert "0.40         1  payments" in operator("spend")
    assert "no spend in 2026-11" in operator("spend", "--month", " 2026-11")


@pytest.fixture
def ledger(warden, clock):
    def holding(rows):
        usual = {"installation": 1, "repository_id": 1, "repository": "acme/api", "number": 1}
        usual |= {"day": day_of(clock()), "attempt": "", "model": "m", "amount": 1}
        with warden.database.write() as connection:
            connection.execute(insert(charges), [usual | row for row in rows])

    return holding


def test_the_rows_of_every_grouping_add_up_to_the_ledger(ledger, warden, operator):
    dice = random.Random(0)
    ledger(
        {
            "repository_id": dice.randrange(300),
            "team": dice.choice([None, "", *"abcdefgh"]),
            "step": dice.choice([None, "review", "autofix"]),
            "model": dice.choice("uvwxyz"),
            "amount": dice.randrange(6_000),
        }
        for _ in range(500)
    )
    exact = Decimal(str(warden.spent()))
    for by in ("team", "repository", "model", "step"):
        rows = list(csv.DictReader(operator("spend", "--by", by, "--format", "csv").splitlines()))
        pairs = [(Decimal(row["usd"]), Decimal(row["exact_usd"])) for row in rows]
        assert tuple(map(sum, zip(*pairs, strict=True))) == (round(exact, 2), exact)
        assert all(abs(rounded - true) < Decimal("0.01") for rounded, true in pairs)
        total = operator("spend", "--by", by, "--format", "json")["total"]
        assert total == {"requests": 500, "usd": float(round(exact, 2)), "exact_usd": float(exact)}


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(ledger, operator):
    cells = {
        "=1+1": "'=1+1",
        "+1": "'+1",
        "  -2": "'-2",
        "\t@a": "'@a",
        "\r=b": "'=b",
        "\uff1dc": "'\uff1dc",
        "d;=1": "d;'=1",
        'e,"f"\n=1': 'e,"f" =1',
        "\x1b[2Jg": "\ufffd[2Jg",
        "front-end": "front-end",
    }
    ledger({"team": name} for name in cells)
    rows = csv.DictReader(operator("spend", "--format", "csv").splitlines())
    assert sorted(row["team"] for row in rows) == sorted(cells.values())
    assert all(line.isprintable() for line in operator("spend").split("\n"))
    assert {it["team"] for it in operator("spend", "--format", "json")["rows"]} == cells.keys()


@pytest.mark.parametrize("month", ["2026-13", "2026-00", "12-2026", "2026-12-01", "1970-01", ""])
def test_a_bad_month_is_named(operator, month):
    assert "is not a month; write YYYY-MM" in operator("spend", "--month", month, exit_code=2)


def test_spend_needs_only_the_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = {"DATABASE_URL": f"sqlite:///{tmp_path}/alone.db"}
    result = CliRunner().invoke(app, ["spend", "--format", "CSV"], env=url)
    assert (result.exit_code, result.stdout) == (0, "month,team,requests,usd,exact_usd\n")
