from tests.harness.scripts import GOOD_BODY
from tests.standins.github import failed

DASHBOARD = "https://warden.example.com"
CHECKS = ("pullwarden/validate", "pullwarden/review", "pullwarden/ci")


def test_every_check_gains_its_link_once_and_loses_nothing(warden, github):
    github.grant_ci()
    warden.restart("ci: {enabled: true}", ENABLE_REVIEW=True, AGENT_MODEL="none")
    repo = github.repo("acme/api")
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    repo.workflow_run(pr, {"test": failed("error: it broke")})
    warden.settle()
    before = [(pr.check(it).summary, pr.check(it).text, pr.check(it).details_url) for it in CHECKS]

    warden.restart(DASHBOARD_URL=f"{DASHBOARD}/")
    repo.workflow_run(pr, {"lint": failed("error: it broke")})
    pr.rerun(CHECKS[0])
    warden.assert_at_rest()
    link = f"{DASHBOARD}/pulls/acme/api/1"
    for name, (summary, text, unset) in zip(CHECKS, before, strict=True):
        run = pr.check(name)
        assert (unset, run.details_url, f"[#1](<{link}>)" in run.text) == (None, link, True)
        assert text.partition("<!--")[0] in run.text
        assert name == CHECKS[2] or run.summary == summary


def test_links_follow_the_setting_a_shared_commit_a_merge_queue_and_a_rename(warden, github):
    repo = github.repo("acme/api")
    good = repo.open_pull("fix: ok", GOOD_BODY)
    repo.open_pull("bad", GOOD_BODY, head_sha=good.head_sha)
    warden.settle()
    warden.restart(DASHBOARD_URL=DASHBOARD)
    good.edit(body=GOOD_BODY + " More.")
    queued = repo.merge_group(good)
    warden.assert_at_rest()
    assert good.check().details_url == f"{DASHBOARD}/pulls/acme/api/2"  # The one that fails.
    assert f"[#1](<{DASHBOARD}/pulls/acme/api/1>)" in good.check().text
    assert {it.details_url for it in repo.check_runs(queued)} == {f"{DASHBOARD}/pulls/acme/api/1"}

    repo.rename("acme/core")
    warden.sweep()
    assert good.check().details_url == f"{DASHBOARD}/pulls/acme/core/2"
