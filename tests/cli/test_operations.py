import getpass
import json

from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing


def test_a_dead_letter_is_shown_with_its_reason_and_can_be_retried(
    cli, variables, warden, github, repo, models
):
    warden.restart(ENABLE_AUTOFIX=True)
    models.script = proposing()
    github.fail("GET", "/files", 451, message="Blocked")
    pr = repo.open_pull("stuff", GOOD_BODY, labels=["pullwarden/autofix"])
    warden.settle()

    status = cli("status", "--format", "json", env=variables())
    assert (status.exit_code, json.loads(status.stdout)["queue"]["autofix"]["dead"]) == (1, 1)
    listed = cli("queue", env=variables()).stdout
    assert ("acme/api#1/autofix: GET" in listed, "1 failed attempt at 20" in listed) == (True, True)
    assert cli("queue", "retry", "acme/api#9", env=variables()).exit_code == 2
    assert cli("queue", "retry", "--all", env=variables()).exit_code == 0
    again = cli("queue", "retry", "acme/api#1/autofix", env=variables())
    assert f"{getpass.getuser()} already retried acme/api#1/autofix" in again.stderr
    warden.settle()
    assert (pr.title, cli("status", env=variables()).exit_code) == (GOOD_TITLE, 0)


def test_a_model_that_the_provider_lacks_shows_in_the_status(cli, variables, warden, repo, models):
    warden.restart("autofix: {model: claude-sonnet-5-5}", ENABLE_AUTOFIX=True)
    models.unknown = {"claude-sonnet-5-5"}
    repo.open_pull("stuff", GOOD_BODY, labels=["pullwarden/autofix"])
    warden.settle()
    assert "no model claude-sonnet-5-5" in cli("status", env=variables()).stdout
