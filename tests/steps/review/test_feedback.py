"""Reactions and resolved threads decide nothing, and converge all the same."""

import pytest

from tests.harness.scripts import FAULT, MENDED, verifying

from .conftest import CHECK


@pytest.mark.parametrize(("status", "message"), [(502, "Bad Gateway"), (200, "RATE_LIMITED")])
def test_a_thread_is_resolved_after_a_failure(warden, github, pr, models, status, message):
    github.permissions["contents"] = "write"
    warden.settle()
    models.script = verifying(f"{FAULT} if prices else 0")
    outage = github.fail("POST", "/graphql", status, message=message, times=None)
    pr.push({"cart.py": MENDED})
    warden.settle()
    outage.times = 0
    assert (pr.check(CHECK).conclusion, pr.threads[0].resolved) == ("success", False)
    warden.wait(60)
    assert pr.threads[0].resolved
    warden.assert_at_rest()


@pytest.mark.parametrize("after_effect", [False, True])
@pytest.mark.parametrize(("method", "skipped"), [("POST", 0), ("POST", 1), ("DELETE", 0)])
def test_the_reactions_end_right_after_any_one_failure(
    warden, github, pr, method, skipped, after_effect
):
    seen = []

    def fail_in_turn():
        if len(seen) == skipped:
            github.fail(method, "/reactions", after_effect=after_effect)
        seen.append(method)

    github.before(method, "/reactions", fail_in_turn, times=None)
    warden.settle()
    assert pr.check(CHECK).conclusion == "neutral"
    warden.wait(60)
    assert any(it.injected for it in github.requests)
    assert [reaction.content for reaction in pr.reactions] == ["rocket"]
    warden.assert_at_rest()


def test_the_eyes_go_even_if_the_pull_request_closes_first(warden, github, pr):
    github.fail("DELETE", "/reactions", times=2)
    warden.settle()
    pr.close()
    warden.settle()
    warden.wait(60)
    assert "eyes" not in [reaction.content for reaction in pr.reactions]


def test_a_courtesy_that_keeps_failing_backs_off_and_spoils_no_verdict(warden, github, pr):
    fault = github.fail("DELETE", "/reactions", times=None)
    for _ in range(60):
        warden.wait(10)
    assert sum(it.injected for it in github.requests) < 10
    assert pr.check(CHECK).title == "1 open finding (1 major)"
    fault.times = 0
    warden.wait(3_600)
    assert [reaction.content for reaction in pr.reactions] == ["rocket"]
