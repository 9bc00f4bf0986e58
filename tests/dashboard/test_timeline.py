import re

import pytest

from controller.dashboard.trail import for_readers
from controller.domain.audit import Kind
from controller.store.audit import Row
from tests.harness.scripts import GOOD_BODY, finding, vulnerability
from tests.standins.github import failed
from tests.steps.ci import mending

from .conftest import reader, writer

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
    shown = str(list(for_readers([row(kind, **known), row(kind, **known, **held)])))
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
