"""The stand-in's rate limits, held to the figures and examples in GitHub's documentation."""

import pytest

from controller.domain.errors import RateLimited
from tests.standins.github.graph_points import points

THREADS = """query($n: Int) { repository(owner: "a", name: "b") { pullRequest(number: 1) {
  closingIssuesReferences(first: $n) { nodes { repository { ...threads } } } } } }
fragment threads on Repository { pullRequest(number: 1) {
  reviewThreads(first: 50) { nodes { comments(first: 60) { totalCount } } } } }"""


@pytest.mark.parametrize(("first", "cost"), [(100, 51), (1, 1)])
def test_a_query_costs_its_connections_as_if_every_page_were_full(first, cost):
    assert points({"query": THREADS, "variables": {"n": first}}) == cost


def test_rest_and_graphql_run_out_apart(warden, github, repo, clock):
    github.limits.enforce(core=2, graphql=1)
    session = warden.clients.github.session("acme/api", 1)
    session.graphql("{ viewer { login } }")
    clock.advance(600)
    with pytest.raises(RateLimited, match="3000 s"):
        session.graphql("{ viewer { login } }")
    etag = session.send("GET", "").headers["etag"]
    assert [session.send("GET", "", etag=it).status for it in (etag, "")] == [304, 200]
    with pytest.raises(RateLimited, match="3600 s"):
        session.get("")


@pytest.mark.parametrize(
    ("limit", "counts", "allowed"),
    [
        ("creations a minute", False, 5),
        ("creations an hour", True, 5),
        ("creations an hour", False, 6),
        ("core points", False, 1),
    ],
)
def test_a_secondary_limit_refuses_until_its_window_has_moved(
    warden, github, repo, clock, limit, counts, allowed
):
    github.limits.enforce(checks_count_hourly=counts)
    github.limits.secondary[limit] = 5
    session = warden.clients.github.session("acme/api", 1)
    run = {"name": "a", "head_sha": repo.branches["main"]}
    waits = []
    for _ in range(6):
        try:
            session.send("POST", "/check-runs", body=run)
        except RateLimited as refusal:
            waits.append(refusal.seconds)
    assert len(repo.runs) == allowed
    clock.advance(max(waits, default=0))
    assert session.send("POST", "/check-runs", body=run).status == 201
