import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from html import unescape

import pytest

from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.pause import Pause
from controller.store.audit import story_of
from controller.store.held import ENDED_KEPT_DAYS
from tests.harness.scripts import GOOD_BODY, finding
from tests.harness.warden import Warden

from .conftest import CHECK, TOKEN, Client, chromium, reader, serving, writer


def only_item(warden):
    """Its path, and each finding's field, the gravest first."""
    [item] = warden.store.held.listed()
    return f"/held/{item.hold.id}", *(f"finding-{it.id}" for it in item.hold.open_findings)


def typed(response):
    """The reason and the marks that a page's form holds."""
    marks = re.findall(r'name="(finding-\w+)" value="(\w+)" required checked', response.text)
    return {"reason": unescape(re.search(r">([^<]*)</textarea>", response.text)[1]), **dict(marks)}


def trail(warden, kind):
    return [it for it in story_of(warden.store.audit, "acme/api", 1).timeline if it.kind == kind]


def test_a_decision_is_pending_until_github_has_it_and_a_refusal_gives_it_back(
    client_for, warden, github, open_reviewed, clock
):
    pr = open_reviewed()
    client, (path, secret, other) = client_for(writer(pr.repo)), only_item(warden)
    form = {secret: "dismiss", other: "publish", "reason": "Told <her> in private"}
    for bad, problem in (
        ({other: "publish", "reason": "Half done"}, "choose Publish or Dismiss for each"),
        (form | {"reason": " "}, "give a reason for dismissing a critical finding"),
        (form | {"reason": "x" * 1_001}, "at most 1,000 characters"),
    ):
        refused = client.submit(path, **bad)
        assert (refused.status_code, problem in refused.text, typed(refused)) == (400, True, bad)

    warden.store.pauses.pause(Pause(pattern="*", by="dana", reason="", at=clock()))
    first, second = (client.submit(path, **form).headers["Location"] for _ in range(2))
    warden.settle()
    assert (first, len(trail(warden, "human"))) == (second, 1)
    assert "is pending until GitHub has the review. dana has paused" in client.read(first)

    github.fail("POST", "/reviews", 502, message="Bad Gateway")
    warden.store.pauses.resume("*", "dana")
    warden.settle()
    assert re.search("is pending .* Bad Gateway.* will be tried again", client.read(path))

    github.fail("POST", "/reviews", 403, message="Not accessible")
    warden.wait(2)
    assert re.search("GitHub refused the review .*403: Not accessible", client.read("/held"))
    assert (typed(client.get(path)), warden.store.dead_letters.count()) == (form, 0)
    writes = (it.text for it in trail(warden, "write") if "a review" in it.text)
    answers = [text.partition(" a request to post")[0] for text in writes]
    assert answers == ["GitHub did not confirm", "GitHub refused"]
    assert {it.details["fate"] for it in trail(warden, "finding")} == {"held"}
    assert (pr.reviews, pr.check(CHECK).conclusion) == ([], "action_required")

    client.submit(path, **form)
    warden.settle()
    told = "walt decided to publish 1 finding and dismiss 1 finding. GitHub has the review."
    assert (told in client.read(first), told in client.read("/held")) == (True, True)
    assert (client.submit(path, **form).status_code, len(pr.reviews)) == (303, 1)

    rita, otto = map(client_for, (reader(pr.repo), writer(github.repo("acme/web"), name="otto")))
    assert ["acme/api" in it.read(first) for it in (rita, otto)] == [False, False]
    assert ["in private" in it.read("/pulls/acme/api/1") for it in (client, rita)] == [True, False]
    clock.advance(ENDED_KEPT_DAYS * SECONDS_PER_DAY + 1)
    warden.sweep()
    assert warden.store.held.lately_decided(1) == []


def test_a_page_that_a_push_has_outdated_is_refused_with_the_reason(client, warden, open_reviewed):
    pr = open_reviewed()
    path, secret, other = only_item(warden)
    pr.push({"b.txt": "b\n"})
    warden.settle()
    late = client.submit(path, reason="Known", **{secret: "dismiss", other: "publish"})
    assert (late.status_code, typed(late)) == (409, {"reason": "Known", secret: "dismiss"})
    assert "a push changed the code, and this item no longer has finding" in late.text
    assert [it.decision for it in warden.store.held.listed()] == [None, None]


def test_a_form_for_a_superseded_item_comes_back_for_its_successor(client, warden, open_reviewed):
    pr = open_reviewed(finding(confidence=0.65))
    old, field = only_item(warden)
    pr.push({"b.txt": "b\n"})
    warden.settle()
    new, form = only_item(warden)[0], {field: "publish", "reason": "Real"}
    assert f'href="{new}"' in client.get(old).text
    late = client.submit(f"{old}?page=2", **form)
    assert (late.status_code, typed(late)) == (409, form)
    assert ("a push changed" in late.text, f'action="{new}?page=2"' in late.text) == (True, True)

    pr.close()
    warden.settle()
    late = client.submit(new, **form)
    assert ("the pull request closed" in late.text, typed(late)["reason"]) == (True, "Real")
    assert ("You marked it Publish" in late.text, pr.reviews) == (True, [])


def test_no_slip_dismisses_a_finding_and_deciding_leads_back_to_the_same_page(
    client, warden, open_reviewed, monkeypatch
):
    monkeypatch.setattr("controller.dashboard.pages.held._PER_PAGE", 1)
    open_reviewed(title="feat: the first")
    warden.clock.advance(1)
    pr = open_reviewed(title="feat: the second")
    with chromium() as browser:
        page, posts = browser.new_page(base_url=client.origin), []
        cookies = client.cookies.get_dict().items()
        page.context.add_cookies(
            [{"name": k, "value": v, "url": client.origin} for k, v in cookies]
        )
        page.on("request", lambda it: posts.extend([it.url] * (it.method == "POST")))
        page.goto("/held?repository=api&reason=security")
        page.get_by_role("link", name="Next").click()
        page.get_by_role("link", name=pr.title).click()

        secret = page.get_by_role("radiogroup", name="pasted into the SQL")
        other = page.get_by_role("radiogroup", name="divides by zero")
        secret.get_by_label("Dismiss").check()
        other.get_by_label("Publish").check()
        other.get_by_label("Publish").press("Enter")
        page.get_by_label("Reason").press("Enter")
        page.get_by_role("button", name="Apply decision").press("Enter")
        assert "reason for dismissing a critical" in page.get_by_role("alert").inner_text()
        assert len(posts) == 1

        page.get_by_label("Reason").fill("Told the author")
        page.get_by_role("button", name="Dismiss all").click()
        page.get_by_text("you marked a finding Publish").wait_for()
        assert [it.decision for it in warden.store.held.listed()] == [None, None]

        page.get_by_role("button", name="Apply decision").click()
        page.wait_for_url("/held?repository=api&reason=security&page=2&done=*")
        assert "publish 1 finding and dismiss 1 finding" in page.get_by_role("status").inner_text()
        assert "Page 2 of 2" in page.inner_text("main")
    assert warden.store.held.listed()[1].decision.note == "Told the author"


class TestOnPostgresql:
    @pytest.fixture
    def first_settings(self, postgres):
        return {"DATABASE_URL": postgres.new_database(migrated=True)}

    def test_of_two_deciders_on_two_replicas_one_wins_and_the_other_is_told(
        self, warden, open_reviewed
    ):
        pr = open_reviewed()
        path, secret, other = only_item(warden)
        forms = {
            "ann": {secret: "publish", other: "publish", "reason": "Real"},
            "bob": {"dismiss_all": "yes", "reason": "Test data"},
        }
        both_have_read = threading.Barrier(2, timeout=10)

        def decide(name, replica):
            queue = replica.store.queue

            def in_step(*arguments, enqueue=queue.enqueue_within):
                """Each has seen the item undecided, in its transaction, before either writes."""
                del queue.enqueue_within
                both_have_read.wait()
                enqueue(*arguments)

            queue.enqueue_within = in_step
            with serving(replica, lambda: TOKEN) as origin, Client(origin) as client:
                client.sign_in(name=name)
                return client.submit(path, **forms[name])

        parts = warden.github, warden.models, warden.clock, warden.directory
        with closing(Warden(*parts, **warden.variables)) as second, ThreadPoolExecutor() as pool:
            answers = dict(zip(forms, pool.map(decide, forms, (warden, second)), strict=True))
            second.settle()
        winner, loser = sorted(answers, key=lambda it: answers[it].status_code)
        assert (answers[winner].status_code, answers[loser].status_code) == (303, 409)
        verb = "publish" if winner == "ann" else "dismiss"
        assert f"{winner} (unverified) already decided to {verb} 2 findings" in answers[loser].text
        assert typed(answers[loser])["reason"] == forms[loser]["reason"]
        assert [it.actor for it in trail(warden, "human")] == [f"{winner} (unverified)"] * 2
        assert (len(pr.reviews), warden.store.held.count()) == (int(winner == "ann"), 0)


def test_an_item_opened_from_the_overview_leads_back_to_it(client, warden, open_reviewed):
    open_reviewed()
    path = re.search(r'href="(/held/[^"]+)', client.get("/").text)[1]
    page = client.get(path).text
    assert '<a href="/">Back to the overview' in page and f'action="{path}"' in page
    back = client.submit(path, dismiss_all="yes", reason="Known").headers["Location"]
    notice = re.search(r'role="status">(.*)', client.get(back).text)[1]
    assert back.startswith("/?done=") and "decided to dismiss 2 findings. It is pending" in notice


@pytest.mark.parametrize("is_rename_known", [True, False])
def test_a_decision_never_goes_to_a_repository_that_took_the_old_name(
    client, warden, github, open_reviewed, clock, is_rename_known
):
    pr = open_reviewed()
    path, secret, other = only_item(warden)
    form = {secret: "dismiss", other: "publish", "reason": "Told in private"}
    clock.advance(5)
    pr.repo.rename("acme/core")
    if not is_rename_known:
        github.take_deliveries()
    newcomer = github.repo("acme/api")
    newcomer.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    client.submit(path, **form)
    warden.settle()
    assert "in private" not in str(warden.store.audit.story(newcomer.id, 1))
    if not is_rename_known:
        assert "Nothing was published or dismissed" in client.read(path)
        warden.sweep()
        assert "acme/core#1" in client.read("/held?repository=core")
        client.submit(path, **form)
        warden.settle()
    assert ("GitHub has the review." in client.read(path), len(pr.reviews)) == (True, 1)
