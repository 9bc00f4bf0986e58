"""Enterprise Server has its API under /api/v3, and its pages at the host's root."""

import re

import pytest
from sqlalchemy import update

from controller.reconcile.health import share
from controller.store import schema
from tests.harness.scripts import GOOD_BODY
from tests.standins.github import GitHub


@pytest.fixture
def github(tmp_path, clock):
    with GitHub(tmp_path, clock=clock, api_prefix="/api/v3") as hub:
        yield hub


def test_links_lead_to_its_pages_and_health_knows_its_requests(
    client, warden, github, open_reviewed
):
    repo = open_reviewed().repo
    github.fail("POST", "/check-runs", 403, None, message="Resource not accessible")
    repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    share(warden.clients)
    assert "does not let the App write checks" in client.read("/")
    with warden.database.write() as connection:  # As an earlier release leaves it.
        connection.execute(update(schema.pulls).where(schema.pulls.c.number == 2).values(url=""))
    [item] = warden.store.held.listed()
    links = {
        "/pulls": {"/pull/1", "/pull/2"},
        "/pulls/acme/api/2": {"/pull/2"},
        "/repositories/acme/api": {""},
        "/dead-letters": {"/pull/2"},
        f"/held/{item.hold.id}": {"/pull/1"},
    }
    for path, endings in links.items():
        found = set(re.findall(r'href="(http[^"]+)', client.get(path).text))
        assert found == {f"{github.origin}/acme/api{it}" for it in endings}
