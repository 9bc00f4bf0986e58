"""Octo STS, whose App others write as too."""

import pytest

from controller.domain.errors import Gone
from controller.github.octo_sts import OctoStsCredentials, installation_of
from controller.reconcile.health import share
from controller.store.health import current_health
from tests.harness.scripts import BASE, FAULTY, GOOD_BODY, finding, reporting
from tests.standins.issuers import OctoSts

CHECK = "pullwarden/validate"


@pytest.fixture(autouse=True)
def sts(warden, github, tmp_path):
    with OctoSts(github) as service:
        (tmp_path / "oidc").write_text(service.oidc_token)
        warden.restart(
            GITHUB_APP_ID=None,
            GITHUB_APP_PRIVATE_KEY=None,
            OCTO_STS_URL=service.url,
            OCTO_STS_IDENTITY=service.identity,
            OCTO_STS_TOKEN_FILE=tmp_path / "oidc",
            MARKER_SECRET="a-secret-for-markers",
        )
        yield service


def test_an_event_ends_in_a_check_and_the_token_is_renewed(warden, repo, sts, tmp_path):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.assert_at_rest()
    assert (pr.check().conclusion, [it.query["scope"] for it in sts.requests]) == (
        "success",
        ["acme/api"],
    )
    sts.oidc_token = "a-rotated-oidc-token"
    (tmp_path / "oidc").write_text(sts.oidc_token)
    pr.edit(title="bad")
    warden.wait(3_000)
    assert (pr.check().conclusion, len(sts.requests)) == ("failure", 2)


@pytest.mark.parametrize("pattern", ["acme/api", "acme/a*"])
def test_the_sweep_covers_what_policies_name(warden, github, repo, pattern):
    github.events = []
    pulls = [it.open_pull("fix: x", GOOD_BODY) for it in (repo, github.repo("acme/web"))]
    warden.restart(f'repositories: ["{pattern}", "absent/repo"]')
    warden.sweep()
    assert [pr.check() is not None for pr in pulls] == [True, False]


def test_a_marker_from_the_same_app_is_believed_only_under_our_seal(warden, github, repo):
    pr = repo.open_pull("bad", GOOD_BODY)
    warden.settle()
    text = pr.check().text
    pr.push({"a": "b"})
    for copied in (text, text.rpartition("\n")[0]):
        repo.foreign_check(
            pr.head_sha, CHECK, app_id=github.app_id, title="t", summary="s", text=copied
        )
    warden.assert_at_rest()
    assert [run.conclusion for run in repo.check_runs(pr.head_sha)] == [
        "success",
        "success",
        "failure",
    ]


def test_a_sealed_review_is_found_after_its_reply_is_lost(warden, github, models):
    warden.restart(ENABLE_REVIEW=True)
    models.script = reporting(finding())
    github.fail("POST", "/reviews", after_effect=True)
    repo = github.repo("acme/api", {"cart.py": BASE})
    pr = repo.open_pull("fix: x", GOOD_BODY, {"cart.py": FAULTY}, labels=["pullwarden/review"])
    warden.settle()
    warden.wait(2)
    assert (len(pr.reviews), pr.check("pullwarden/review").conclusion) == (1, "neutral")


def test_an_owner_is_named_as_github_spells_it(github, repo, sts, clock):
    github.repo("BigCorp/Api", installation=2)
    credentials = OctoStsCredentials(
        sts.url, sts.identity, lambda: sts.oidc_token, clock, github.url
    )
    for scope in ("acme/api", "bigcorp/api", "bigcorp"):
        assert credentials.token(scope, 0).installation == installation_of(scope)
    for scope in ("bigcorp/absent", "nobody/a", "nobody/b"):
        with pytest.raises(Gone):
            credentials.token(scope, 0)
    asked = [it.query["scope"] for it in sts.requests]
    assert asked[:4] == ["acme/api", "bigcorp/api", "BigCorp/api", "BigCorp"]
    assert sts.accounts_asked == ["bigcorp", "nobody"]


def test_an_owner_with_capitals_is_served_by_event_and_by_sweep(warden, github, sts):
    repo = github.repo("BigCorp/Api", installation=2)
    heard = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    assert heard.check().conclusion == "success"
    github.events = []
    missed = repo.open_pull("fix: y", GOOD_BODY)
    warden.restart('repositories: ["bigcorp/*"]')
    warden.sweep()
    assert missed.check().conclusion == "success"
    assert sts.accounts_asked == ["bigcorp"] * 2  # Once by each process.


def test_ci_is_explained_with_no_permission_asked_for(warden, github, repo, sts):
    warden.restart("ci: {enabled: true}")
    pr = repo.open_pull("fix: x", GOOD_BODY)
    repo.workflow_run(pr, {"test": "failure"})
    warden.assert_at_rest()
    assert "Actions: read" in pr.check("pullwarden/ci").summary
    assert [set(it.query) for it in sts.requests] == [{"scope", "identity"}]


def test_a_refused_exchange_is_a_problem_until_one_works(warden, repo, sts):
    good, sts.oidc_token = sts.oidc_token, "another"
    repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    share(warden.clients)
    problem = current_health(warden.store).problems[0]
    assert (problem.area, problem.who, "Octo STS" in problem.cause) == ("credentials", "acme", True)
    sts.oidc_token = good
    warden.wait(2)
    share(warden.clients)
    assert current_health(warden.store).problems == ()
