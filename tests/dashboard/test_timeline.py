import re

import pytest

from controller.dashboard.trail import for_readers
from controller.domain.audit import Entry, Kind
from controller.store.audit import Origin, Row
from tests.harness.scripts import GOOD_BODY, INJECTABLE, finding, vulnerability
from tests.standins.github import failed
from tests.steps.ci import mending

from .conftest import CHECK, Viewer, reader, writer

PATH = "/pulls/acme/api/1"
SECRET = "SECRET"


def row(kind, text=SECRET, **details):
    return Row(1, 0, kind, text, details, SECRET, "", "")


def finding_row(fate, **fields):
    about = {"id": "a", "path": "a.py", "line": 1, "title": "Title", "fate": fate}
    return row(Kind.FINDING, **about | fields)


@pytest.mark.parametrize("kind", [it for it in Kind if it not in (Kind.DELIVERY, Kind.FINDING)])
def test_an_entry_gives_a_reader_nothing_that_was_not_marked_for_them(kind):
    known = {"model": "m", "agent": SECRET, "cost_usd": 0.01, "transcript": SECRET, "new": SECRET}
    held = {"hold": SECRET, "reason": "security", "resolution": "fixed"}
    check = row(Kind.WRITE, "Set pullwarden/review to x: Awaiting a maintainer", confirmed=True)
    shown = str(list(for_readers([row(kind, **known), row(kind, **known, **held), check])))
    assert [it for it in (SECRET, "security", "fixed") if it in shown] == []


def test_a_reader_sees_a_finding_only_once_it_is_posted_and_a_test_only_if_it_holds():
    unposted = (
        "held",
        "dismissed",
        "fixed",
        "superseded",
        "withheld",
        "refuted",
        "observed",
        "new",
    )
    assert list(for_readers(map(finding_row, unposted))) == []
    proof = {"status": "inconclusive", "test_path": "t", "test": SECRET, "problem": SECRET}
    rows = [
        finding_row("held", rationale=SECRET),
        finding_row("posted", proof=proof),
        finding_row("fixed", proof=proof | {"status": "reproduced", "test": "Shown"}),
        finding_row("held", rationale=SECRET),
        finding_row("dismissed", rationale=SECRET),
    ]
    posted, fixed = for_readers(rows)
    assert (fixed.details["proof"]["test"], SECRET in f"{posted} {fixed}") == ("Shown", False)


def test_an_author_learns_why_and_at_what_cost_but_nothing_that_is_held(
    client_for, warden, open_reviewed
):
    pr = open_reviewed(vulnerability(), finding(), title="Find users")
    rita, walt = client_for(reader(pr.repo)), client_for(writer(pr.repo))
    page = rita.read(PATH)
    cost = re.search(r"Cost (\$[\d.]+) of its \$[\d.]+ cap", page)[1]
    assert float(cost[1:]) == pytest.approx(warden.spent(), abs=0.005)
    said = ("the title needs a change", "awaits a maintainer", "Reviews gemini", "opened by alice")
    said += ("pullwarden/review Last set to action_required: Awaiting a maintainer",)
    assert [it for it in said if it not in page] == []
    assert [it for it in ("users.py", "cart.py", "report_finding", "critical") if it in page] == []

    [item] = warden.store.held.listed()
    published = next(it.id for it in item.hold.findings if it.path == "cart.py")
    warden.store.held.decide(item.hold.id, [published], "Told in private", "maintainer")
    warden.settle()
    kept = ("pasted into the SQL", "users.py", "Told in private", "/transcripts/")
    for visitor, sees in ((rita, False), (walt, True)):
        html = visitor.get(PATH).text
        assert "divides by zero" in html
        assert [it in html for it in kept] == [sees] * len(kept)


def test_a_reader_sees_why_ci_failed(client_for, warden, github, models):
    github.grant_ci()
    mending.configure(warden)
    repo = github.repo("acme/api", {"shapes.py": "x = 1\n"})
    models.script = mending.scripted(cause="The <b>area</b> is added.")
    pr = repo.open_pull("fix: x", GOOD_BODY, {"shapes.py": mending.WRONG}, labels=[mending.LABEL])
    warden.settle()
    repo.workflow_run(pr, {"test": failed(mending.TEST_LOG)})
    warden.assert_at_rest()
    section = client_for(reader(repo)).read(PATH).partition("Why CI failed")[2].partition("Show")[0]
    assert section.count("can be wrong: The &lt;b&gt;area&lt;/b&gt; is added.") == 1
    assert ("test failed" in section, mending.ERROR in section) == (True, True)


def test_no_stored_entry_breaks_the_page(client_for, warden, open_reviewed):
    repo = open_reviewed(finding()).repo
    sound = {it.kind: it.details for it in warden.store.audit.story(repo.id, 1)}
    names = ("cause", "head", "quotes", "check", "policy_sources", "hold", "proof", "delivery")
    entries = [Entry("of-a-later-release", "Odd"), Entry(Kind.DECISION, "Odd", {"cause": "x"})]
    for kind, details in sound.items():
        for name in dict.fromkeys((*details, *names)):
            entries.append(Entry(kind, "Odd", {k: v for k, v in details.items() if k != name}))
            for odd in (None, 7, "0.5", [{}], {"a": 1}):
                own = {"id": str(len(entries)), "check": str(len(entries)), "fault": "x"}
                entries.append(Entry(kind, "Odd", details | own | {name: odd}, public=True))
    warden.store.audit.append(Origin(repo.id, "acme/api", 1, "", ""), entries)
    rita, walt = client_for(reader(repo)), client_for(writer(repo))
    assert "divides by zero" in rita.read(PATH)
    assert "Of a later release Odd" in walt.read(PATH)


def test_a_reader_learns_nothing_of_a_review_that_is_only_observed(
    client_for, warden, open_reviewed
):
    warden.restart("review: {mode: observe}")
    pr = open_reviewed(vulnerability())
    for visitor, sees in ((reader(pr.repo), False), (writer(pr.repo), True)):
        client = client_for(visitor)
        timeline, page = client.read(PATH), client.read("/repositories/acme/api")
        told = "maintainer" in timeline, "would fail" in timeline, "would fail" in page
        assert (told, "needs write permission" in page) == ((sees,) * 3, not sees)


def test_an_outside_contributor_sees_their_own_timeline_while_the_repository_is_public(
    client_for, warden, github, open_reviewed
):
    repo = open_reviewed().repo
    repo.open_pull("feat: b", GOOD_BODY, {"users.py": INJECTABLE}, author="Nina", labels=[CHECK])
    warden.settle()
    nina, own = client_for(Viewer("Nina")), "/pulls/acme/api/2"
    page = nina.get(own).text
    assert "of its $10.00 cap" in page and "/repositories/acme" not in page and "SQL" not in page
    held = [f"/held/{it.hold.id}" for it in warden.store.held.listed()]
    others = (PATH, "/repositories/acme/api", "/spend?repository=acme/api", *held)
    assert {nina.get(it).status_code for it in others} == {404}
    repo.rename("acme/core")
    assert nina.get(own).status_code == 200
    repo.private = True
    unknown = nina.get("/pulls/acme/xyz/2").text
    assert nina.get(own).text == unknown.replace("xyz", "api")
    github.repo("acme/api")  # Public, and another repository.
    assert nina.get(own).status_code == 404
