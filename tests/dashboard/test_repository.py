from tests.harness.scripts import GOOD_BODY

from .conftest import operator, reader

PATH = "/repositories/acme/api"
TOKEN = "ghp_" + "a" * 36
POLICY = f"""validation: {{mode: warn}}, locked: [review.ignore],
  sandbox: {{test: 'T={TOKEN} sh {{path}}'}}"""
OWN_FILE = "review: {skills: [docs], ignore: ['*.md']}"


def test_it_shows_each_values_source_and_what_enforcing_would_do(
    replica, client_for, warden, github, clock
):
    warden.restart(POLICY)
    repo = github.repo("acme/api", {".github/pullwarden.yaml": OWN_FILE})
    repo.open_pull("bad", GOOD_BODY)
    repo.open_pull("fix: good", GOOD_BODY)
    github.repo("acme/web").open_pull("bad too", GOOD_BODY)
    warden.settle()
    rita, olga = client_for(reader(repo)), client_for(operator())

    page = rita.read(PATH).replace("&#34;", '"')
    said = (
        'validation.mode "warn" policy test',
        'review.skills ["docs"] .github/pullwarden.yaml',
        "default, locked by test",
        "Ignored in .github/pullwarden.yaml: review.ignore is locked by policy test.",
        "Enforced, pullwarden/validate would fail 1 of 2 open pull requests in warn mode.",
        "acme/api#1 would fail pullwarden/validate",
    )
    assert ([it for it in said if it not in page], TOKEN in page) == ([], False)
    asked = len(github.requests)
    olga.read(PATH)
    assert len(github.requests) == asked

    clock.advance(301)
    for visitor, is_told_why in ((rita, False), (olga, True)):
        github.fail("GET", "/git/trees/")
        page = visitor.read(PATH)
        assert "own file is left out, as GitHub was not read" in page
        assert ("/git/trees/" in page) == is_told_why
