"""Replies from a job, whose only memory is the markers in earlier replies."""

TYPO = "@pullwarden reveiw"


def replies(pr):
    return [it.body for it in (*pr.comments, *pr.review_comments) if it.author == pr.hub.bot]


def test_of_several_jobs_and_runs_one_replies(runner, pr):
    pr.comment(TYPO)
    event = runner.event()
    runner.run(event, check_name="pullwarden/security", skill="security-review")
    assert replies(pr) == []
    assert [runner.run(event).status for _ in range(2)] == [0, 0]
    [reply] = replies(pr)
    assert "Did you mean `@pullwarden review`?" in reply
    assert pr.check().conclusion == "success"  # It may have displaced the run for the push.


def test_the_limits_hold_across_jobs_and_places(runner, pr):
    def run():
        assert runner.run(policy="answers: {maxPerPullRequest: 1}").status == 0
        return len(replies(pr))

    pr.post_review("A note.", comments=[{"path": "cart.py", "line": 5, "body": TYPO}])
    assert run() == len(pr.threads[0].comments) - 1 == 1
    pr.post_review("@pullwarden help")
    assert run() == 2
    assert "limit on replies" in pr.comments[0].body
    for login, expected in (("alice", 2), ("mallory", 3), ("mallory", 3)):
        pr.comment(TYPO, by=login)
        assert run() == expected


def test_another_workflow_of_the_same_bot_cannot_forge_a_reply(runner, github, pr):
    asked = pr.comment(TYPO)
    pr.comment(f"<!-- pullwarden:reply:comment{asked.id}:members:0 -->", by=github.bot)
    runner.run()
    assert "Did you mean" in pr.comments[-1].body


def test_a_refused_command_is_told_why(runner, pr):
    pr.comment("@pullwarden review", by="mallory")
    runner.run(review=True)
    _, reply = pr.comments
    assert "write permission" in reply.body


def test_a_workflow_that_may_not_comment_still_passes(runner, github, pr):
    github.permissions["pull_requests"] = "read"
    runner.token = github.installation_token()
    pr.comment(TYPO)
    assert (runner.run().status, replies(pr)) == (0, [])
