"""axe-core on every page, wide and narrow, light and dark. A new route needs a visit here."""

import re

import pytest

from controller.domain.pause import Pause
from controller.domain.work import PullKey
from tests.harness.red_jobs import CART, CHANGED_CART, lint_error
from tests.harness.requirements import npm_package
from tests.harness.scripts import GOOD_BODY, finding, vulnerability

from .conftest import chromium, operator, reader, routes_missed_by
from .test_dead_letters import bury

NOT_PAGES = ["GET /sign-in/github", "POST /sign-out", "GET /spend.csv"]
POLICY = """validation: {mode: warn}, ci: {enabled: true}, sandbox: {test: 'sh {path}'},
  team: pay, budget: {perTeamMonthUsd: 20}"""
UNBROKEN = "a_word_that_is_wider_than_a_phone_" * 3

# No colour depends on the width, so two views cover both. The second runs what either can change.
VARYING = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
VIEWS = [
    (360, "light", {"rules": {"target-size": {"enabled": True}}}),
    (1280, "dark", {"runOnly": VARYING}),
]
FAULTS = """async ([html, options]) => {
  const page = new DOMParser().parseFromString(html, "text/html");
  [document.title, document.body] = [page.title, page.body];
  for (const it of document.querySelectorAll("details")) it.open = true;
  const quick = {preload: false, selectors: false, resultTypes: ["violations"]};
  const {violations} = await axe.run({...options, ...quick});
  const found = violations.map(it => `${it.id}: ${it.nodes[0].html}`);
  const root = document.documentElement;
  return root.scrollWidth > root.clientWidth ? [...found, "it scrolls sideways"] : found;
}"""


@pytest.fixture
def answers(replica, client_for, warden, github, open_reviewed, sandbox):
    """What a stranger, an operator and a reader are shown, refusals included."""
    warden.restart(POLICY, SANDBOX="bubblewrap")
    github.grant_ci()
    proved = vulnerability(test_path="users_test.sh", test="test ! -e users.py")
    pr = open_reviewed(proved, finding(suggestion=f"    return {UNBROKEN}"), title=UNBROKEN)
    pr.comment("@pullwarden remember: Prices are whole cents.")
    red = github.repo("acme/till", {"shop/cart.py": CART})
    red_pr = red.open_pull("fix: count", GOOD_BODY, {"shop/cart.py": CHANGED_CART})
    red.workflow_run(red_pr, {"lint": lint_error()})
    warden.settle()
    bury(warden, [PullKey("acme/api", 7)], UNBROKEN)
    [item] = warden.store.held.listed()
    held, found = f"/held/{item.hold.id}", []

    def visit(client, path, status=200, **form):
        form = form and form | {
            "form_key": client.form_key("/sign-in" if client is stranger else "/x")
        }
        answer = client.request("POST" if form else "GET", path, data=form)
        assert (path, answer.status_code) == (path, status)
        found.append((f"{answer.request.method} {path}", answer.text))
        return answer.text

    stranger, olga, rita = replica(operators=[]), *map(client_for, (operator(), reader(pr.repo)))
    visit(stranger, "/sign-in")
    visit(stranger, "/sign-in/github/callback", 400)
    visit(stranger, "/sign-in", 403, name="olga", token="wrong")
    found.append((f"POST {held}", stranger.post(held, data={"reason": "Signed out"}).text))

    for path in ("/sign-in/done", "/", "/held", held, "/pulls", "/repositories"):
        visit(olga, path)
    timeline = visit(olga, "/pulls/acme/api/1")
    visit(olga, re.search(r"/transcripts/\w+", timeline)[0])
    assert "Reproduced" in timeline and "Why CI failed" in visit(olga, "/pulls/acme/till/1")
    visit(olga, held, 400, dismiss_all="yes")
    warden.store.held.decide(item.hold.id, [item.hold.findings[0].id], "Test data", "walt")
    warden.settle()
    visit(olga, held, 409, dismiss_all="yes", reason="Too late")
    for path in ("/repositories/acme/api", "/spend", "/acceptance", "/lessons", "/dead-letters"):
        visit(olga, path)
    visit(olga, "/dead-letters", 409, key="acme/api#8")
    warden.store.pauses.pause_unless_paused(Pause.of("acme/*", "olga", UNBROKEN, warden.clock()))
    visit(olga, "/pause", 400, pattern="no such thing")
    visit(olga, "/resume", 400, pattern="")

    visit(rita, "/pulls/acme/api/1?kind=decision")
    visit(rita, "/pulls?pull=nowhere")
    visit(rita, "/nowhere", 404)
    return stranger.origin, found


def test_every_page_passes_axe_and_fits_a_phone(answers):
    origin, pages = answers
    assert routes_missed_by(request for request, _ in pages) == NOT_PAGES
    axe, faults = npm_package("axe-core") / "axe.min.js", []
    with chromium() as browser:
        # The pages differ only in title and body, so one tab loads axe and the styles for all.
        tab = browser.new_page()
        tab.add_init_script(path=axe)
        tab.goto(f"{origin}/sign-in")
        for width, scheme, options in VIEWS:
            tab.set_viewport_size({"width": width, "height": 740})
            tab.emulate_media(color_scheme=scheme)
            for request, html in pages:
                where = f"{request}, {width} px, {scheme}"
                faults += [f"{where}: {it}" for it in tab.evaluate(FAULTS, [html, options])]
    assert not faults, "\n".join(faults)
