import shutil

import pytest

from tests.harness.scripts import BASE, FAULT, FAULTY, MENDED, finding, reporting, verifying

from .conftest import CHECK, reviews_run

SHIFTED = "# Prices.\n" * 5 + FAULTY


@pytest.fixture
def reviewed(warden, pr):
    warden.restart("review: {mode: blocking}")
    warden.settle()
    assert pr.check(CHECK).conclusion == "failure"
    return pr


def test_a_follow_up_shows_only_what_is_new(warden, reviewed, models):
    reviewed.push({"other.py": "NEW = 1\n"})
    warden.settle()
    diff = models.requests[-1].prompt.partition("# What has changed since")[2]
    assert ("+NEW = 1" in diff, "+def mean" in diff) == (True, False)
    assert reviewed.check(CHECK).conclusion == "failure"


@pytest.mark.parametrize("forget", ["restart", "lose_database"])
def test_nothing_is_repeated_and_untouched_code_is_left_alone(warden, reviewed, models, forget):
    reviewed.resolve_thread(reviewed.threads[0])
    reworded = finding(line=11, title="Crashes on no items", rationale="Nothing guards it.")
    nit = finding(
        line=10, quote="def mean(prices):", severity="nit", title="Name", rationale="Odd."
    )
    models.script = reporting(reworded, nit)
    getattr(warden, forget)()
    reviewed.push({"cart.py": SHIFTED})
    warden.settle()
    assert len(reviewed.reviews) == 1
    assert "`cart.py:11`: An empty cart" in reviewed.check(CHECK).summary

    models.script = reporting(reworded)
    reviewed.comment("@pullwarden review full")
    warden.assert_at_rest()
    assert len(reviewed.reviews) == 1


@pytest.mark.parametrize("contents", ["read", "write"])
def test_a_fix_is_verified_and_its_thread_resolved_if_we_may(
    warden, github, reviewed, models, contents
):
    github.permissions["contents"] = contents
    models.script = verifying(f"{FAULT} if prices else 0")
    reviewed.push({"cart.py": MENDED})
    warden.assert_at_rest()
    assert (reviewed.check(CHECK).conclusion, len(reviewed.reviews)) == ("success", 1)
    assert "**Fixed.** The empty cart is handled." in reviewed.check(CHECK).summary
    assert reviewed.threads[0].resolved is (contents == "write")


@pytest.mark.parametrize(
    "script", [reporting(), verifying(FAULT), verifying("if not prices:"), verifying("# Prices.")]
)
def test_silence_or_a_bare_claim_is_no_evidence(warden, reviewed, models, script):
    models.script = script
    reviewed.push({"cart.py": SHIFTED})
    warden.settle()
    assert reviewed.check(CHECK).conclusion == "failure"


def test_a_new_fault_on_the_mended_line_is_posted(warden, reviewed, models):
    line = f"{FAULT} if prices else 0"
    fresh = finding(quote=line, title="Zero poses as an average", rationale="Callers bill nothing.")
    models.script = verifying(line, fresh)
    reviewed.push({"cart.py": MENDED})
    warden.settle()
    assert "**1 new finding**" in reviewed.reviews[1].body
    assert reviewed.check(CHECK).title == "1 open finding (1 major)"


def test_withdrawing_the_code_closes_its_finding(warden, reviewed, models):
    reviewed.push({"cart.py": BASE})
    warden.settle()
    assert (reviewed.check(CHECK).conclusion, reviews_run(models)) == ("success", 1)


def test_a_finding_follows_its_file_through_a_rename(warden, reviewed, models):
    models.script = reporting(finding(path="basket.py"))
    reviewed.push({"cart.py": None, "basket.py": FAULTY})
    warden.settle()
    assert "`basket.py:6`" in reviewed.check(CHECK).summary
    assert (len(reviewed.reviews), reviewed.check(CHECK).conclusion) == (1, "failure")


def test_a_pure_rebase_carries_the_verdict_even_past_the_cap(warden, repo, reviewed, models):
    warden.restart("review: {mode: blocking, maxAutomatic: 1}")
    repo.commit({"unrelated.txt": "x\n"})
    reviewed.rebase()
    warden.assert_at_rest()
    assert (reviews_run(models), len(reviewed.reviews)) == (1, 1)
    assert reviewed.check(CHECK).title == "1 open finding (1 major)"


def test_an_amend_is_reviewed(warden, reviewed, models):
    reviewed.push({"cart.py": FAULTY + "LIMIT = 3\n"}, amend=True)
    warden.settle()
    assert "+LIMIT = 3" in models.requests[-1].prompt


def test_when_the_old_commit_is_gone_the_review_is_full(warden, repo, pr, models, tmp_path):
    models.script = reporting()
    warden.settle()
    old = pr.head_sha
    pr.push({"other.py": "NEW = 1\n"}, amend=True)
    repo.git.drop(old)
    shutil.rmtree(tmp_path / "cache")
    warden.settle()
    assert (reviews_run(models), "+def mean" in models.requests[-1].prompt) == (2, True)


def test_only_a_writer_can_dismiss_and_resolving_is_not_dismissing(warden, github, reviewed):
    def reply(by):
        reviewed.post_review(
            "", by, comments=[{"path": "cart.py", "line": 6, "body": "@pullwarden dismiss"}]
        )
        deliveries = github.take_deliveries()
        deliveries[-1].payload["comment"]["in_reply_to_id"] = reviewed.review_comments[0].id
        warden.deliver(deliveries)
        warden.settle()

    reviewed.resolve_thread(reviewed.threads[0])
    reply("stranger")
    assert reviewed.check(CHECK).conclusion == "failure"
    reply("alice")
    assert reviewed.check(CHECK).conclusion == "success"
    assert "**Dismissed.** By `alice`." in reviewed.check(CHECK).summary


def test_a_finding_dismissed_by_id_is_not_raised_again(warden, reviewed):
    finding_id = reviewed.review_comments[0].body.split(":")[-1][:6]
    reviewed.comment(f"@pullwarden dismiss {finding_id}")
    reviewed.comment("@pullwarden review full")
    warden.assert_at_rest()
    assert (reviewed.check(CHECK).conclusion, len(reviewed.reviews)) == ("success", 1)


def test_code_that_a_new_base_branch_brings_in_is_reviewed(warden, repo, open_pull, models):
    models.script = reporting()
    repo.commit({"cart.py": "unread()\n" + "\n" * 9 + BASE}, branch="parent")
    pr = open_pull({"cart.py": "unread()\n" + "\n" * 9 + FAULTY}, base="parent")
    warden.settle()
    pr.retarget("main")
    warden.settle()
    assert "+unread()" in models.requests[-1].prompt


def test_taking_back_one_file_is_reviewed(warden, open_pull, models):
    models.script = reporting()
    pr = open_pull({"cart.py": FAULTY, "use.txt": "mean\n"})
    warden.settle()
    pr.push({"cart.py": BASE})
    warden.settle()
    assert "-def mean" in models.requests[-1].prompt


def test_a_secret_stays_masked_in_the_follow_up_that_removes_it(warden, open_pull, models):
    models.script, secret = reporting(), "x9Fq2LmZ" + "7vTb4Kw8Rj"
    pr = open_pull({"db.py": f'password = "{secret}"\n'})
    warden.settle()
    pr.push({"db.py": "password = ask()\n"})
    warden.settle()
    assert "-password" in models.requests[-1].prompt
    assert not any(secret in turn.text for turn in models.requests)


def test_another_fault_on_an_edited_line_is_no_repeat(warden, reviewed, models):
    graver = {"severity": "critical", "title": "Always nought", "rationale": "Multiplied away."}
    models.script = reporting(finding(quote=f"{FAULT} * 0", **graver))
    reviewed.push({"cart.py": FAULTY.replace(FAULT, f"{FAULT} * 0")})
    warden.settle()
    assert reviewed.check(CHECK).title == "2 open findings (1 critical, 1 major)"


def test_a_carried_verdict_lists_what_the_push_left_out(warden, reviewed):
    reviewed.push({"uv.lock": "x\n"})
    warden.settle()
    assert "`uv.lock`: lock file" in reviewed.check(CHECK).summary
    reviewed.push({"run.js": b"//\0\nhidden()\n"})
    warden.settle()
    assert "**Not covered**" in reviewed.check(CHECK).summary
