import threading

import pytest
from markdown_it import MarkdownIt

from controller.domain.check import Annotation, Check
from controller.github.reviews import Reviews
from controller.reconcile.status import StatusManager
from controller.steps.review.report import ReviewMarker
from tests.harness.scripts import FAULT, FAULTY, finding, reporting
from tests.harness.warden import Crash
from tests.standins.models import Call

from .conftest import CHECK, last_results, reviews_run

NUMBERED = "".join(f"v{number} = {number}\n" for number in range(1, 61))


def on_line(line, start_line=None, path="v.txt", **fields):
    quote = "\n".join(f"v{n} = {n}" for n in range(start_line or line, line + 1))
    words = {"title": f"{line}fault", "rationale": f"{line}reason"}
    return finding(path=path, line=line, start_line=start_line, quote=quote, **words | fields)


@pytest.mark.parametrize("model", ["gemini-3.8-flash", "claude-sonnet-5-5"])
def test_a_review_end_to_end(warden, pr, models, model):
    warden.restart(AGENT_MODEL=model)
    models.script = reporting(finding(suggestion=f"{FAULT} if prices else 0"))
    warden.assert_at_rest(times=5)
    [review], [comment] = pr.reviews, pr.review_comments
    assert (review.state, review.commit_id) == ("COMMENTED", pr.head_sha)
    assert (comment.path, comment.line, comment.side) == ("cart.py", 6, "RIGHT")
    shown = ("**Major:**", "<sub>correctness · 90%", "ZeroDivisionError")
    assert [
        part for part in (*shown, f"```suggestion\n{FAULT} if") if part not in comment.body
    ] == []
    assert [
        it for it in ("Copy all", "Read 1 file", model, "tokens") if it not in review.body
    ] == []
    assert (pr.check(CHECK).conclusion, pr.check(CHECK).title) == (
        "neutral",
        "1 open finding (1 major)",
    )
    assert [reaction.content for reaction in pr.reactions] == ["rocket"]


def test_while_it_works_the_check_runs_and_the_eyes_show(warden, pr, models):
    seen = []

    def script(turn):
        seen.append((pr.check(CHECK).status, [it.content for it in pr.reactions]))
        return Call("final_result")

    models.script = script
    warden.settle()
    assert seen == [("in_progress", ["eyes"])] * 2
    assert (pr.reviews, pr.comments, pr.check(CHECK).conclusion) == ([], [], "success")


def test_two_files_cost_twelve_requests_even_with_cold_caches(warden, github, open_pull):
    pr = open_pull({"cart.py": FAULTY, "b.py": "x = 1\n"})
    warden.settle()
    assert (len(pr.reviews), len(github.requests)) == (1, 12)


@pytest.mark.parametrize(
    ("severity", "conclusion"),
    [("critical", "failure"), ("major", "failure"), ("minor", "success")],
)
def test_blocking_mode_fails_on_what_is_grave(warden, pr, models, severity, conclusion):
    warden.restart("review: {mode: blocking}")
    models.script = reporting(finding(severity=severity))
    warden.settle()
    assert pr.check(CHECK).conclusion == conclusion


def test_lines_far_from_a_hunk_go_to_the_check_and_false_quotes_nowhere(
    warden, repo, open_pull, models
):
    repo.commit({"v.txt": NUMBERED.replace("v13 = 13", "old").replace("v43 = 43", "old")})
    false = finding(path="v.txt", line=31, quote="v50 = 50", title="Invented")
    models.script = reporting(on_line(12), on_line(28), on_line(42, 15), on_line(44, 44), false)
    pr = open_pull({"v.txt": NUMBERED})
    warden.assert_at_rest()
    assert [(it.start_line, it.line) for it in pr.review_comments] == [
        (None, n) for n in (12, 43, 44)
    ]
    assert [it["end_line"] for it in pr.check(CHECK).annotations] == [28]
    assert "Invented" not in pr.check(CHECK).summary + pr.reviews[0].body
    assert "It is on lines 50 to 50" in last_results(models)[4][1]


def test_a_422_falls_back_to_a_review_with_no_inline_comments(warden, github, pr):
    github.fail("POST", "/reviews", 422, message="Line could not be resolved")
    warden.assert_at_rest()
    assert (len(pr.reviews), pr.review_comments) == (1, [])
    assert "`cart.py:6`: An empty cart" in pr.reviews[0].body


def test_five_go_inline_the_gravest_first_and_the_cap_is_24(warden, open_pull, models):
    calls = [on_line(line, severity="minor") for line in range(1, 30)]
    models.script = reporting(*calls, on_line(50, severity="major"))
    pr = open_pull({"v.txt": NUMBERED})
    warden.settle()
    assert [comment.line for comment in pr.review_comments] == [50, 1, 2, 3, 4]
    assert pr.reviews[0].body.count("- **Minor**") == 19
    assert "more than its limit of 24" in pr.check(CHECK).summary
    pr.press(CHECK, "review")
    warden.settle()
    assert (pr.check(CHECK).title[:16], len(pr.review_comments)) == ("30 open findings", 5)


def test_two_skills_that_find_one_fault_post_it_once(warden, pr, models):
    models.script = lambda turn: Call("final_result") if turn.results else finding()
    warden.settle()
    [comment] = pr.review_comments
    assert "found by correctness, security-review" in comment.body


def test_a_post_that_lands_but_answers_502_is_found_past_the_first_page(warden, github, pr, models):
    for number in range(132):
        pr.post_review(f"Note {number}")
    github.fail("POST", "/reviews", after_effect=True)
    warden.deliver(github.take_deliveries() * 5)
    warden.settle("validate")
    workers = [threading.Thread(target=warden.work) for _ in range(2)]
    for action in ("start", "join"):
        for worker in workers:
            getattr(worker, action)()
    warden.wait(2)
    warden.assert_at_rest()
    assert [it.author for it in pr.reviews[132:]] == [github.bot]
    assert (reviews_run(models), pr.check(CHECK).status) == (1, "completed")


def test_a_copy_of_our_marker_does_not_stand_for_our_review(warden, github, pr):
    github.fail("POST", "/reviews")
    warden.settle()
    [refused] = [it for it in github.writes if it.path.endswith("/reviews")]
    pr.post_review(refused.body["body"], by="mallory", comments=refused.body["comments"])
    warden.wait(2)
    assert [review.author for review in pr.reviews] == ["mallory", github.bot]


@pytest.mark.parametrize("forget", ["restart", "lose_database"])
def test_a_crash_just_after_posting_posts_nothing_more(warden, pr, monkeypatch, forget):
    post = Reviews.post

    def post_then_crash(*arguments):
        post(*arguments)
        raise Crash

    with monkeypatch.context() as patched, pytest.raises(Crash):
        patched.setattr(Reviews, "post", post_then_crash)
        warden.settle()
    getattr(warden, forget)()
    warden.deliver(warden.delivered)
    warden.wait(61)
    assert (len(pr.reviews), pr.check(CHECK).title) == (1, "1 open finding (1 major)")
    assert [reaction.content for reaction in pr.reactions] == ["rocket"]


def test_fences_and_markup_in_a_finding_stay_text(warden, pr, models):
    replacement = '    return """\n    ```\n    """'
    hostile = "`|--> ![x](https://example.com/x) <img src=x> @org/team\n```suggestion\nunclosed"
    report = finding(title=hostile, rationale=hostile, suggestion=replacement)
    models.script = reporting(report, Call("approve", pull_request=2))
    warden.assert_at_rest()
    tokens = MarkdownIt().parse(pr.review_comments[0].body)
    assert [it.content for it in tokens if it.info == "suggestion"] == [replacement + "\n"]
    assert tokens[-1].content.startswith("<!-- pullwarden:finding:")
    posted = pr.reviews[0].body + pr.review_comments[0].body + pr.check(CHECK).summary
    assert [it for it in ("example.com", "<img", "@org") if it in posted] == []
    assert [review.state for review in pr.reviews] == ["COMMENTED"]


def test_a_suggestion_needs_the_whole_of_its_lines(warden, pr, models):
    models.script = reporting(finding(quote="len(prices)", suggestion="max(1, len(prices))"))
    warden.settle()
    assert "suggestion" not in pr.review_comments[0].body


def test_annotations_go_in_batches_of_fifty(warden, github, repo, pr):
    notes = tuple(Annotation("cart.py", 1, 1, "notice", "Note", str(n)) for n in range(120))
    check = Check("many", "neutral", "Title", "Summary", annotations=notes)
    client = warden.clients.github.repository("acme/api")
    for _ in range(2):
        StatusManager(client, None, None).write(pr.head_sha, check, ReviewMarker())
    assert [len(it.body["output"]["annotations"]) for it in github.writes] == [50, 50, 20]


def test_a_merge_group_completes_both_checks_with_no_model_call(warden, github, repo, pr, models):
    github.take_deliveries()
    sha = repo.merge_group(pr)
    warden.assert_at_rest()
    assert ([run.conclusion for run in repo.check_runs(sha)], models.requests) == (
        ["success"] * 2,
        [],
    )


def test_on_a_shared_commit_the_worst_review_wins(warden, pr, open_pull, models):
    warden.restart("review: {mode: blocking}")
    models.script = reporting()
    unlabelled = open_pull(labels=(), head_sha=pr.head_sha)
    warden.assert_at_rest()
    assert pr.check(CHECK).conclusion == "action_required"
    unlabelled.close()
    warden.settle()
    assert pr.check(CHECK).conclusion == "success"


def test_code_in_a_finding_can_be_copied_exactly(warden, pr, models):
    block = "@Override\n\tList<T> all() { return a[0](b) &amp; c; } \n</details>\n"
    rationale = f"Use `Map<K, V>`, @alice:\n\n```java\n{block}```"
    models.script = reporting(finding(title="`Set<T>` is raw", rationale=rationale))
    warden.settle()
    tokens = MarkdownIt().parse(pr.review_comments[0].body)
    inline = [child for token in tokens for child in token.children or ()]
    assert [it.content for it in inline if it.type == "code_inline"] == ["Set<T>", "Map<K, V>"]
    assert [(it.info, it.content) for it in tokens if it.type == "fence"] == [("java", block)]
    assert "@alice" not in pr.review_comments[0].body


def test_what_apply_would_refuse_is_not_offered_for_one_click(warden, open_pull, models):
    files = {"a.json": '{"a": 1}\n', "b.txt": "  b\n", "c.txt": "c\n", "action.yml": "name: a\n"}
    fixes = {"a.json": '{"a": }', "b.txt": "B", "c.txt": "`C`", "action.yml": "name: b"}
    reports = (finding(path=it, line=1, quote=files[it], suggestion=fixes[it]) for it in files)
    models.script = reporting(*reports)
    pr = open_pull(files)
    warden.settle()
    offered = {it.path: "```suggestion" in it.body for it in pr.review_comments}
    assert offered == dict.fromkeys(files, False) | {"c.txt": True}
    assert "would no longer parse" in last_results(models)[0][1]
