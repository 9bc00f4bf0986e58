import csv
import io

import pytest

from controller.app.policy_hooks import spend_today
from controller.domain.budget import SECONDS_PER_DAY, Month, in_dollars
from tests.harness.scripts import GOOD_BODY
from tests.store.test_monthly import meter, pay

from .conftest import CHECK, Viewer, chromium

FORMULA = '=cmd|"/c calc"!a1;+1 <b>é'
POLICY = "team: pay, budget: {perDayUsd: 5, perMonthUsd: 20, %s}"


@pytest.fixture
def spent(replica, warden, clock):
    """Of 13 repositories, the two that spend least in 7 days are nearest to their caps."""

    def under(caps="perTeamMonthUsd: 1000"):
        warden.restart(POLICY % caps)

    def charge(days_ago, repository, dollars, team="pay", model="common"):
        clock.now = today - days_ago * SECONDS_PER_DAY
        pay(meter(warden.store, repository, team, installation=7), dollars, model)
        clock.now = today

    today = Month(2026, 12).start + 20.5 * SECONDS_PER_DAY
    under()
    names = {it: f"acme/r{it}" for it in range(1, 15)}
    warden.store.installed.note_listed(7, names)
    warden.store.inventory.cover(7, names, 0)
    for repository in range(3, 14):
        charge(6, repository, 9)
    charge(0, 1, 5)
    for days_ago, dollars in ((21, 1), (8, 8), (7, 8), (0, 1)):
        charge(days_ago, 2, dollars, FORMULA, "rare")
    return under


def test_whoever_is_near_a_cap_comes_first(spent, replica):
    spent("perTeamMonthUsd: 110, perInstallationDayUsd: 7.5")
    client = replica()
    client.sign_in()
    week = client.read("/spend?days=7")
    nearest = (
        "4 caps at 80% or more Who Spent, of the cap"
        " acme/r1 Used up Repository, today $5.00 of $5.00"
        " pay Near Team, this month $104.00 of $110.00"
        " acme/r2 Near Repository, this month $17.00 of $20.00"
        " acme Near Whole installation, today $6.00 of $7.50"
    )
    assert week.index(nearest) < week.index("By day $105.00 in all repositories")
    assert "acme/r1 $5.00 $5.00 of $5.00 acme/r2 $1.00 $1.00 of $5.00 acme/r3 $9.00" in week
    assert "common $104.00 rare $1.00" in week
    one = client.read("/spend?repository=Acme/R2")
    assert ("$18.00 in acme/r2" in one, "Daily cap $5.00" in one) == (True, True)
    assert "$0.00 in acme/r14" in client.read("/spend?repository=acme/r14")


def test_a_reader_sees_nothing_that_other_repositories_add(spent, client_for):
    rita = client_for(Viewer("rita", frozenset([1])))
    page = rita.read("/spend")
    assert "$5.00 in your repositories" in page and "pay 1 $5.00 Total 1 $5.00" in page
    others = ("acme/r2", "rare", "calc", "$104", "$6.00", "Team, this", "Whole installation")
    assert [it for it in others if it in page] == []
    assert rita.get("/spend.csv").text.splitlines()[1:] == ["2026-12,pay,1,5.00,5.000000"]
    assert "$0.00 in your repositories" in client_for(Viewer("nina")).read("/spend")
    for path in ("/spend", "/spend.csv", "/acceptance"):
        answers = set()
        for name in ("acme/r2", "acme/none", "2", "99", "9" * 30):
            answer = rita.get(path, params={"repository": name})
            answers.add((answer.status_code, answer.text.replace(f"“{name}”", "")))
        [(status, text)] = answers
        assert (status, "is unknown" in text, "$" in text) == (404, True, False)


def test_a_browser_downloads_a_months_spend_and_its_cells_stay_text(spent, client):
    for query in ("month=soon", "month=2026-13", "by=day"):
        assert client.get(f"/spend.csv?{query}").status_code == 400
    with chromium() as browser:
        page = browser.new_page(base_url=client.origin, viewport={"width": 360, "height": 740})
        cookies = [{"name": k, "value": v, "url": client.origin} for k, v in client.cookies.items()]
        page.context.add_cookies(cookies)
        page.goto("/spend")
        assert page.get_by_text("Used up").bounding_box()["y"] < 740
        assert f"{FORMULA}\t3\t$17.00" in page.inner_text("#teams")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.get_by_label("Month").select_option("2026-11")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download CSV").click()
        name, content = download.value.suggested_filename, download.value.path().read_bytes()
    assert (name, content[:3]) == ("spend-by-team-2026-11.csv", b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(content[3:].decode()))) == [
        ["month", "team", "requests", "usd", "exact_usd"],
        ["2026-11", "'=cmd|\"/c calc\"!a1;'+1 <b>é", "1", "1.00", "1.000000"],
    ]


def test_a_renamed_repository_has_one_history(client, warden, github, open_reviewed):
    repo = open_reviewed().repo
    before = warden.spent()
    repo.rename("acme/shop")
    repo.open_pull("feat: add b", GOOD_BODY, {"b.txt": "b\n"}, labels=[CHECK])
    warden.sweep()
    warden.settle()
    amount = round(warden.spent() * 1e6)
    total = in_dollars(amount)
    assert warden.spent() > before > 0
    for query in ("", "?repository=acme/api", "?repository=acme/shop"):
        page = client.read(f"/spend{query}")
        assert f"acme/shop {total} {total} of $20.00" in page and "acme/api" not in page
    assert spend_today(warden.clients)["acme/shop"] == amount

    warden.store.installed.note_listed(1, {repo.id: "acme/shop", 5: "acme/api"})
    assert "$0.00 in acme/api" in client.read("/spend?repository=acme/api")
