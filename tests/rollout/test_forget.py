"""`pullwarden forget`, and what follows an uninstall."""

import time

import pytest
from sqlalchemy import select

from controller.app import wiring
from controller.git.fetch import Remote
from controller.store import schema
from controller.store.tallies import ACCEPTANCE
from tests.harness.environment import environment
from tests.harness.process import Server, eventually, run
from tests.harness.scripts import BASE, FAULT, FAULTY, GOOD_BODY, proposing, reporting
from tests.harness.warden import Warden

from .conftest import AUTOFIX, REVIEW, fault

DAY = 86_400
ONE_SKILL = "review: {skills: [correctness]}"
TITLE = "An empty cart divides by zero"


def everything(warden):
    with warden.database.read() as connection:
        tables = schema.metadata.sorted_tables
        return str([connection.execute(select(it)).all() for it in tables])


def cached(directory):
    return sorted(it.suffix for it in directory.glob("*/*") if it.is_dir())


@pytest.fixture
def evicted(warden):
    """What is left in the cache once the replica has looked at the store."""

    def look():
        wiring.build_evictor(warden.settings, warden.store).evict()
        return cached(warden.settings.cache_dir)

    return look


@pytest.fixture
def reviewed(under, warden, open_pull, tmp_path):
    """On a replica that shares no disk with the commands."""
    warden.variables["CACHE_DIR"] = tmp_path / "replica"
    under(ONE_SKILL)
    pr = open_pull()
    warden.sweep()
    assert cached(tmp_path / "replica") == [".git", ".index"]
    assert FAULT in everything(warden) and TITLE in everything(warden)
    return pr


def test_it_removes_code_and_findings_and_keeps_the_money(reviewed, warden, operator, evicted):
    spent = warden.spent()
    said = operator("forget", " Acme/API ", "--yes", "--by", "dana")

    assert "Forgot acme/api, and removed 1 record" in said
    assert not any(it in everything(warden) for it in (FAULT, TITLE, "cart.txt"))
    assert (evicted(), warden.spent()) == ([], spent)
    assert warden.store.audit.tampering_allowed() == []

    operator("forget", "https://github.com/acme/api", "--yes", "--by", "erin")
    story = operator("explain", "acme/api#1", "--format", "json")
    assert [it["actor"] for it in story["timeline"]] == ["dana", "dana", "erin", "erin"]
    assert story["timeline"][1]["details"]["removed"]["transcripts"] == 2
    assert story["cost_usd"] == spent > 0
    assert "erin: Forgot acme/api, and removed nothing." in operator("explain", "acme/api#1")


def test_it_deletes_nothing_unless_it_is_sure(reviewed, warden, operator):
    before = everything(warden)
    said = operator("forget", "acme/api", exit_code=2)
    assert "cannot be undone" in said and "pass --yes" in said
    assert "no record of acme/apj" in operator("forget", "acme/apj", "--yes", exit_code=2)
    for text in ("acme/*", "acme/api#1", "https://github.com/acme/api/pull/1", ""):
        assert "not OWNER/REPO" in operator("forget", text, "--yes", exit_code=2)
    assert everything(warden) == before


def test_a_former_name_finds_it_unless_another_has_taken_that(
    reviewed, warden, github, repo, operator
):
    repo.rename("acme/shop")
    warden.sweep()
    assert "acme/shop (also known as acme/api)" in operator("forget", "acme/api", exit_code=2)

    newer = github.repo("acme/api", {"cart.txt": BASE})
    newer.open_pull("feat: add a mean", GOOD_BODY, {"cart.txt": FAULTY}, labels=[REVIEW])
    warden.sweep()
    assert f"pullwarden forget {repo.id}" in operator("forget", "acme/api", exit_code=2)
    assert "Forgot acme/shop" in operator("forget", str(repo.id), "--yes")
    assert TITLE not in operator("explain", "acme/shop#1")
    assert FAULT in operator("explain", "acme/api#1", "--transcripts")


def test_an_open_pull_request_is_neither_paid_for_nor_commented_on_again(
    reviewed, warden, models, operator, evicted, clock
):
    def figures():
        accepted = warden.store.tallies.by_key(ACCEPTANCE)
        return len(models.requests), len(reviewed.reviews), warden.spent(), accepted

    before, title = figures(), reviewed.check(REVIEW).title
    operator("forget", "acme/api", "--yes")
    warden.sweep()
    assert TITLE not in everything(warden)

    reviewed.edit(title="feat: add the mean")
    warden.settle()
    assert (figures(), reviewed.check(REVIEW).title) == (before, title)
    warden.assert_at_rest()

    clock.advance(61)
    assert evicted() == []
    reviewed.push({"cart.txt": f"{FAULTY}# More.\n"})
    warden.settle()
    assert len(models.requests) > before[0] and len(reviewed.review_comments) == 1
    assert evicted() == [".git", ".index"]


@pytest.mark.parametrize("mode", ["blocking", "observe"])
def test_a_review_that_no_marker_tells_of_is_bought_again_only_when_asked(
    under, warden, models, open_pull, operator, mode
):
    under(f"review: {{mode: {mode}, skills: [correctness]}}")
    models.script = reporting(fault(category="security", severity="critical"))
    pr = open_pull()
    warden.sweep()
    assert warden.store.held.count() == 1
    bought = len(models.requests)

    operator("forget", "acme/api", "--yes")
    warden.sweep()
    assert (warden.store.held.count(), len(models.requests)) == (0, bought)
    assert TITLE not in everything(warden)
    if mode == "blocking":
        shown = pr.check(REVIEW)
        assert (shown.conclusion, "deleted" in shown.title) == ("action_required", True)

    pr.comment("@pullwarden review", by="maria")
    warden.settle()
    assert warden.store.held.count() == 1


def test_an_observed_repair_is_not_bought_again(under, warden, models, open_pull, operator):
    under("validation: {mode: observe}, review: {enabled: false}")
    models.script = proposing()
    pr = open_pull("stuff", labels=[AUTOFIX])
    warden.settle()
    bought = len(models.requests)
    operator("forget", "acme/api", "--yes")
    warden.assert_at_rest()
    pr.edit(title="other stuff")
    warden.settle()
    assert len(models.requests) == 2 * bought > 0


def test_a_review_in_flight_keeps_its_clone_until_it_stops_and_writes_nothing_back(
    under, warden, models, open_pull, operator, evicted
):
    under(ONE_SKILL)
    script, meanwhile = models.script, []

    def forget_while_thinking(turn):
        operator("forget", "acme/api", "--yes")
        meanwhile.append(evicted())
        return script(turn)

    models.script = forget_while_thinking
    pr = open_pull()
    warden.settle()

    assert (meanwhile, evicted()) == ([[".git", ".index"]], [])
    assert (len(models.requests), pr.reviews, pr.reactions) == (1, [], [])
    assert FAULT not in everything(warden) and TITLE not in everything(warden)
    assert pr.check(REVIEW).title == "Not reviewed: its review was deleted"
    assert warden.spent() > 0


def test_work_waits_for_an_interrupted_erasure_which_the_sweep_finishes(
    reviewed, warden, repo, monkeypatch
):
    erasures = warden.store.erasures
    with monkeypatch.context() as patch:
        patch.setattr(type(erasures), "finish", lambda *_: None)
        erasures.forget(erasures.scope(repo.id), "dana")
    reviewed.edit(title="bad")
    warden.settle()
    assert reviewed.check().conclusion == "success"

    warden.sweep()
    assert reviewed.check().conclusion == "failure"
    assert FAULT not in everything(warden)


def leave_installation(github, repo):
    repo.installation = None


@pytest.mark.parametrize("remove", [lambda github, _: github.uninstall(1), leave_installation])
def test_an_uninstall_takes_the_clone_now_and_the_rest_only_when_told_to(
    reviewed, warden, github, repo, operator, evicted, clock, remove
):
    remove(github, repo)
    github.take_deliveries()
    warden.sweep()
    assert evicted() == []
    clock.advance(29 * DAY)
    for days in (None, 30):
        warden.restart(FORGET_AFTER_DAYS=days)
        warden.sweep()
        assert TITLE in everything(warden)

    warden.wait(DAY)
    warden.wait(DAY)
    assert TITLE not in everything(warden)
    assert operator("explain", "acme/api#1").count("FORGET_AFTER_DAYS is 30") == 1


@pytest.mark.parametrize("is_suspended", [False, True])
def test_one_that_came_back_is_not_forgotten(reviewed, warden, github, repo, is_suspended):
    warden.restart(FORGET_AFTER_DAYS=7)
    github.uninstall(1)
    warden.sweep()
    assert warden.store.installed.removed() == {repo.id: "acme/api"}
    repo.installation = github.repo("acme/web", installation=2).installation
    github.installations[2].suspended = is_suspended
    warden.wait(8 * DAY)
    assert (warden.store.installed.removed(), TITLE in everything(warden)) == ({}, True)


def test_nothing_else_is_taken_for_an_uninstall(reviewed, warden, github, repo, evicted):
    def assert_kept():
        for _ in range(2):
            warden.sweep()
        assert (evicted(), TITLE in everything(warden)) == ([".git", ".index"], True)

    warden.restart(FORGET_AFTER_DAYS=0)
    for subject, state in ((github.installations[1], "suspended"), (repo, "archived")):
        setattr(subject, state, True)
        assert_kept()
        setattr(subject, state, False)

    for path in ("/app/installations$", "/installation/repositories$"):
        outage = github.fail("GET", path, 404, times=None)
        assert_kept()
        outage.times = 0
        warden.wait(60)

    # The listing misses it. Asked about it, GitHub first fails and then knows of it.
    github.before("GET", "/installation/repositories$", lambda: leave_installation(github, repo), 2)
    github.fail("GET", "/acme/api/installation$")
    asked = github.before("GET", "/api/installation$", lambda: setattr(repo, "installation", 1), 2)
    assert_kept()
    assert asked.times == 0

    repo.rename("other/api")
    repo.installation = github.repo("other/web", installation=2).installation
    github.installations[2].suspended = True
    github.uninstall(1)
    assert_kept()


@pytest.mark.parametrize("clock", [time.time])
def test_real_replicas_follow_a_command_that_has_only_the_database(
    github, models, repo, clock, tmp_path
):
    other = github.repo("acme/web")
    running, stopped = tmp_path / "running", tmp_path / "stopped"
    warden = Warden(github, models, clock, tmp_path)
    warden.sweep()
    for directory in (running, stopped):
        sources = wiring.source_cache(warden.settings.model_copy(update={"cache_dir": directory}))
        for it in (repo, other):
            with sources.open(it.id, Remote(it.clone_url, github.installation_token())) as mirror:
                mirror.fetch_pull("main", it.branches["main"], it.branches["main"])
    warden.close()

    def clones(directory):
        return [it.stem for it in directory.glob("*/*.git")]

    variables = environment(github, models, tmp_path, CACHE_DIR=running)
    with Server(tmp_path, variables):
        only = {"DATABASE_URL": variables["DATABASE_URL"]}
        done = run(tmp_path, "forget", "acme/api", "--yes", variables=only)
        assert done.returncode == 0, done.stderr
        eventually(lambda: clones(running) == [str(other.id)])
    assert len(clones(stopped)) == 2
    with Server(tmp_path, variables | {"CACHE_DIR": str(stopped)}):
        eventually(lambda: clones(stopped) == [str(other.id)])
