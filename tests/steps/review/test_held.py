import base64
import json
import re
import zlib

import pytest

from controller.domain.errors import InvalidConfiguration
from controller.domain.work import PullKey, Work
from controller.store.audit import story_of
from controller.store.tallies import Tallies
from tests.harness.scripts import (
    FAULT,
    FAULTY,
    INJECTABLE,
    MENDED,
    finding,
    reporting,
    skill_of,
    verifying,
    vulnerability,
)
from tests.standins.loopback import LoopbackServer, Response
from tests.standins.models import Call

from .conftest import CHECK, reviews_run

SAFE = '    return db.execute("SELECT * FROM users WHERE name = ?", [name])'
UNSURE = finding(confidence=0.65)


@pytest.fixture(autouse=True)
def blocking(warden, enabled):
    warden.restart("review: {mode: blocking}")


@pytest.fixture
def held(warden, open_pull, models):
    models.script = reporting(vulnerability(), finding())
    pr = open_pull({"users.py": INJECTABLE, "cart.py": FAULTY})
    warden.settle()
    return pr


def every_byte_sent(github):
    sent = json.dumps(
        [(it.path, it.query, it.body) for it in github.requests if not it.path.startswith("/app")]
    )
    markers = re.findall(r"pullwarden:v1:([\w+/=]+)", sent)
    assert markers
    return sent + "".join(zlib.decompress(base64.b64decode(it)).decode() for it in markers)


def story(warden):
    return story_of(warden.store.audit, "acme/api", 1)


def fates(warden):
    return {it["path"]: it["fate"] for it in story(warden).findings}


def human_actions(warden):
    return [(row.actor, row.text) for row in story(warden).timeline if row.kind == "human"]


def test_nothing_of_a_held_vulnerability_reaches_github(warden, github, held, models):
    run = held.check(CHECK)
    assert (run.conclusion, run.summary, run.annotations) == (
        "action_required",
        "This review awaits a maintainer.",
        [],
    )
    held.rerun(CHECK)
    warden.assert_at_rest()

    blab = "The name is pasted into the SQL of users.py"
    talkative = [
        vulnerability(severity="minor", category="docs"),
        finding(path="b.txt", line=1, quote="b", title=blab),
    ]
    models.script = lambda turn: (
        Call("final_result", complete=False, reason=blab) if turn.results else talkative
    )
    held.push({"b.txt": "b\n"})
    warden.assert_at_rest()
    assert [(it.hold.reason, it.hold.stale) for it in warden.store.held.listed()] == [
        ("security", True),
        ("beside-security", False),
    ]

    models.script = verifying(SAFE)
    held.push({"users.py": f"def find(db, name):\n{SAFE}\n"})
    warden.assert_at_rest()
    assert (warden.store.held.listed(), held.check(CHECK).conclusion) == ([], "success")
    sent = every_byte_sent(github).replace("security-review", "")
    assert [
        it
        for it in ("pasted", "account", "users.py", "critical", "security", "SELECT")
        if it in sent
    ] == []


def test_a_person_publishes_one_finding_and_dismisses_the_other_once(warden, github, held, models):
    [item] = warden.store.held.listed()
    chosen = [it.id for it in item.hold.findings if it.path == "cart.py"]
    warden.store.held.decide(item.hold.id, chosen, "Told the author in private", "maintainer")
    with pytest.raises(InvalidConfiguration, match="maintainer already decided to publish 1"):
        warden.store.held.decide(item.hold.id, [], "Second thoughts", "another")
    github.fail("POST", "/reviews", after_effect=True)
    warden.settle()
    warden.wait(2)
    held.comment("@pullwarden review full")
    warden.assert_at_rest()
    assert ([it.path for it in held.review_comments], warden.store.held.listed()) == (
        ["cart.py"],
        [],
    )
    assert held.check(CHECK).title == "1 open finding (1 major)"
    assert "pasted" not in every_byte_sent(github)


def test_dismissing_needs_a_reason_and_frees_the_check(warden, held):
    [item] = warden.store.held.listed()
    with pytest.raises(InvalidConfiguration, match="reason"):
        warden.store.held.decide(item.hold.id, [], " ", "maintainer")
    warden.store.held.decide(item.hold.id, [], "Test data", "maintainer")
    warden.settle()
    assert (held.reviews, held.check(CHECK).conclusion) == ([], "success")


def test_a_vulnerability_stays_listed_through_a_rebase_and_a_close(warden, repo, held, models):
    repo.commit({"other.txt": "x\n"})
    held.rebase()
    warden.settle()
    assert (held.check(CHECK).title, reviews_run(models)) == ("Awaiting a maintainer", 1)
    held.close()
    warden.settle()
    [item] = warden.store.held.listed()
    warden.store.held.decide(item.hold.id, [], "Never merged", "maintainer")
    warden.settle()
    assert warden.store.held.listed() == []


def test_a_lost_database_does_not_turn_a_held_review_green(warden, held):
    warden.lose_database()
    warden.sweep()
    assert (held.check(CHECK).conclusion, warden.store.held.count()) == ("action_required", 1)


def test_on_a_private_repository_it_is_posted(warden, github, models):
    models.script = reporting(vulnerability())
    repo = github.repo("acme/secret", private=True)
    pr = repo.open_pull(
        "feat: x", "A long enough description.", {"users.py": INJECTABLE}, labels=[CHECK]
    )
    warden.settle()
    assert "pasted into the SQL" in pr.review_comments[0].body


def test_an_unsure_review_is_held_and_the_next_one_reads_it_all_again(warden, pr, models):
    models.script = reporting(UNSURE)
    warden.settle()
    [first] = warden.store.held.listed()
    pr.push({"b.txt": "b\n"})
    warden.settle()
    [second] = warden.store.held.listed()
    assert (second.hold.id != first.hold.id, second.hold.reason, pr.reviews) == (
        True,
        "confidence",
        [],
    )


def test_pushing_held_code_away_and_back_does_not_pass_it(warden, pr, models):
    warden.restart("review: {mode: blocking, maxAutomatic: 1}")
    models.script = reporting(UNSURE)
    for text in (MENDED, FAULTY):
        warden.settle()
        pr.push({"cart.py": text})
    warden.settle()
    assert pr.check(CHECK).conclusion == "action_required"


def test_a_withheld_finding_is_not_posted_and_does_not_block(warden, github, pr, models):
    models.script = reporting(finding(confidence=0.5))
    warden.settle()
    assert (pr.check(CHECK).conclusion, "divides" in every_byte_sent(github)) == ("success", False)


def test_a_review_that_the_cost_cap_stops_is_listed_once_and_last(warden, held, open_pull):
    warden.restart("budget: {perPullRequestUsd: 0}")
    pr = open_pull({"a.txt": "a\n"})
    warden.settle()
    pr.push({"a.txt": "b\n"})
    warden.settle()
    assert [item.hold.reason for item in warden.store.held.listed()] == ["security", "cost-cap"]


def test_a_new_item_is_announced_until_the_receiver_takes_it(warden, pr, models):
    received, statuses = [], iter([503, 202])
    receiver = LoopbackServer(lambda request: received.append(request) or Response(next(statuses)))
    receiver.start()
    warden.restart(NOTIFY_URL=receiver.origin)
    models.script = reporting(UNSURE)
    warden.settle()
    warden.wait(2)
    warden.assert_at_rest()
    receiver.stop()
    [item] = warden.store.held.listed()
    assert [(it.headers["ce-type"], it.headers["ce-id"]) for it in received] == [
        ("dev.pullwarden.review.held", item.hold.id)
    ] * 2
    assert (json.loads(received[0].content)["number"], b"cart" in received[0].content) == (1, False)


def counted_as(outcome, band):
    return {f"{it} {outcome}": 1 for it in ("skill correctness", f"band {band}", "proof other")}


def test_feedback_is_read_at_each_follow_up_and_at_the_close(warden, pr, models):
    def acceptance():
        return +Tallies(warden.database).by_key("acceptance")

    warden.settle()
    assert acceptance() == counted_as("open", 0.9)
    pr.review_comments[0].reactions += ["-1"]
    pr.push({"b.txt": "b\n"})
    warden.settle()
    assert acceptance() == counted_as("disliked", 0.9)
    pr.review_comments[0].reactions += ["+1", "+1"]
    pr.close()
    warden.settle()
    assert acceptance() == counted_as("liked", 0.9)
    pr.reopen()
    models.script = verifying(f"{FAULT} if prices else 0")
    pr.push({"cart.py": MENDED})
    warden.settle()
    assert acceptance() == counted_as("fixed", 0.9)


def test_a_review_that_was_never_posted_is_not_recovered_as_clean(warden, github, pr):
    github.fail("POST", "/reviews", 403, message="Not accessible")
    warden.settle()
    warden.lose_database()
    warden.sweep()
    assert (len(pr.reviews), pr.check(CHECK).conclusion) == (1, "failure")


def test_dismissing_a_stale_vulnerability_does_not_pass_what_was_held_beside_it(warden, held):
    warden.restart("review: {mode: blocking, maxAutomatic: 1}")
    held.push({"b.txt": "b\n"})
    warden.settle()
    warden.store.held.decide(warden.store.held.listed()[0].hold.id, [], "Known", "maintainer")
    warden.settle()
    held.comment("@pullwarden review")
    warden.settle()
    assert [comment.path for comment in held.review_comments] == ["cart.py"]


def test_a_decision_is_carried_out_even_if_a_push_overtakes_it(warden, pr, models):
    models.script = reporting(UNSURE)
    warden.settle()
    [item] = warden.store.held.listed()
    warden.store.held.decide(item.hold.id, [item.hold.findings[0].id], "", "maintainer")
    pr.push({"b.txt": "b\n"})
    warden.settle()
    assert (len(pr.reviews), pr.check(CHECK).conclusion) == (1, "failure")
    outcome = warden.store.held.get(item.hold.id).decision.outcome
    assert (outcome, pr.head_sha[:7] in pr.reviews[0].body) == ("published", True)


def test_a_vulnerability_is_listed_even_if_the_pull_request_closes_mid_review(
    warden, open_pull, models
):
    pr, script = open_pull({"users.py": INJECTABLE}), reporting(vulnerability())
    models.script = lambda turn: (turn.results and pr.close()) or script(turn)
    warden.settle()
    assert [item.hold.reason for item in warden.store.held.listed()] == ["security"]


def test_a_review_that_github_will_not_find_still_ends_its_check(warden, github, pr):
    github.fail("POST", "/reviews", 404, times=3)
    for _ in range(3):
        warden.wait(10)
    assert pr.check(CHECK).conclusion == "action_required"


def test_what_a_push_drops_from_a_held_item_is_no_longer_told_as_held(warden, held, models):
    models.script = reporting()
    held.push({"b.txt": "b\n"})
    warden.settle()
    assert fates(warden) == {"users.py": "held", "cart.py": "superseded"}


def test_a_fault_that_returns_through_the_held_queue_is_counted_once(warden, pr, models):
    warden.settle()
    models.script = verifying(f"{FAULT} if prices else 0")
    pr.push({"cart.py": MENDED})
    warden.settle()
    models.script = reporting(UNSURE)
    pr.push({"cart.py": FAULTY})
    warden.settle()
    assert fates(warden) == {"cart.py": "held"}

    [item] = warden.store.held.listed()
    warden.store.held.decide(item.hold.id, [item.hold.findings[0].id], "", "maintainer")
    warden.settle()
    pr.push({"b.txt": "b\n"})
    warden.settle()
    counted = Tallies(warden.database).by_key("acceptance")
    assert counted == counted_as("open", 0.6)


def test_a_decision_that_a_running_review_overtakes_is_still_in_the_trail(warden, held, models):
    [item] = warden.store.held.listed()

    def decided_meanwhile(turn):
        if skill_of(turn) == "correctness" and not turn.results:
            warden.store.held.decide(item.hold.id, [], "Test data.", "maintainer")
        return verifying(SAFE)(turn)

    models.script = decided_meanwhile
    held.push({"users.py": f"def find(db, name):\n{SAFE}\n"})
    warden.settle()
    assert [text for _, text in human_actions(warden)] == [
        f"Decided on held item {item.hold.id}: dismiss 1 finding. Test data.",
        f"The decision on held item {item.hold.id} was not carried out. Nothing was published or"
        " dismissed, because a later review verified that the vulnerability is fixed.",
    ]
    outcome = warden.store.held.get(item.hold.id).decision.outcome
    assert (outcome, fates(warden)["users.py"]) == ("overtaken", "fixed")


def test_a_decision_made_while_a_push_is_being_fetched_returns_to_the_queue(warden, github, held):
    [item] = warden.store.held.listed()
    secret, other = (it.id for it in item.hold.open_findings)
    held.push({"b.txt": "b\n"})
    warden.settle("validate")
    lease = warden.store.queue.claim("review")
    warden.store.held.decide(item.hold.id, [other], "Known", "maintainer")
    warden.worker.process(lease)
    warden.settle()
    item = warden.store.held.get(item.hold.id)
    assert f"no longer has finding {other}" in item.decision.account
    assert (item.awaits_decision, [it.id for it in item.hold.open_findings]) == (True, [secret])
    assert (held.reviews, held.check(CHECK).conclusion) == ([], "action_required")


def test_what_is_published_while_observing_is_not_said_to_be_posted(warden, held):
    warden.restart("review: {mode: observe}")
    [item] = warden.store.held.listed()
    warden.store.held.decide(item.hold.id, [it.id for it in item.hold.findings], "", "maintainer")
    warden.settle()
    assert (held.reviews, "Nothing was posted" in human_actions(warden)[-1][1]) == ([], True)


def test_a_review_that_resumes_is_not_put_down_to_who_dismissed_its_cap(warden, pr):
    warden.restart("budget: {perPullRequestUsd: 0}")
    warden.settle()
    [item] = warden.store.held.listed()
    warden.store.held.decide(item.hold.id, [], "Seen.", "maintainer")
    warden.settle()
    warden.restart("budget: {perPullRequestUsd: 10}")
    pr.push({"b.txt": "b\n"})
    warden.settle()
    assert len(pr.reviews) == 1
    assert human_actions(warden) == [
        ("maintainer", f"Decided on held item {item.hold.id}: dismiss the item. Seen."),
        ("maintainer", f"Held item {item.hold.id} is dismissed. Nothing was posted."),
    ]


@pytest.mark.parametrize("reviews", [True, False])
def test_a_retried_validation_is_told_once(warden, pr, reviews):
    warden.restart(ENABLE_REVIEW=reviews)
    warden.settle()
    queue = warden.store.queue
    queue.enqueue([Work(PullKey("acme/api", 1))])
    queue.fail(queue.claim("validate"), "refused", retry_in=None)
    warden.store.dead_letters.retry("maintainer")
    warden.settle()
    assert human_actions(warden) == [("maintainer", "Retried a dead letter.")]
