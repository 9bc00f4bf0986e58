from controller.domain.budget import SECONDS_PER_DAY
from controller.store.tallies import ACCEPTANCE
from tests.harness.scripts import GOOD_BODY, finding, reporting, verifying

from .conftest import CHECK, reader, writer

FAULTS = ("Apples rot", "Boats sink", "Clocks drift", "Doors jam", "Engines stall", "Fuses blow")


def test_ignored_findings_count_against_a_skill_once_they_have_had_time(
    client, warden, github, models, clock
):
    def skill():
        client.cookies.clear()  # A session does not last a week.
        client.sign_in()
        return client.read("/acceptance").partition("the noisiest first ")[2].split(" By proof")[0]

    files = {f"{n}.txt": f"fault {n}\n" for n in range(6)}
    reports = [
        finding(path=path, line=1, quote=code.strip(), title=title, rationale=title)
        for (path, code), title in zip(files.items(), FAULTS, strict=True)
    ]
    models.script = reporting(*reports)
    pr = github.repo("acme/api").open_pull("feat: add six", GOOD_BODY, files, labels=[CHECK])
    warden.settle()
    assert skill() == "correctness 6 findings No answers yet Waiting 6"

    models.script = verifying("mended")
    pr.push({"0.txt": "mended\n"})
    warden.settle()
    waiting = "correctness 6 findings 17% accepted so far, 100% at most Fixed 1 Waiting 5"
    ignored = "correctness 6 findings 17% accepted Fixed 1 Ignored 5"
    assert skill() == waiting
    pr.close()
    warden.settle()
    assert skill() == ignored
    pr.reopen()
    warden.settle()
    clock.advance(7 * SECONDS_PER_DAY - 60)
    assert skill() == waiting
    clock.advance(60)
    assert skill() == ignored
    assert ignored in client.read("/acceptance?repository=acme/api")
    assert "It is ignored once it has waited 7 days" in client.read("/acceptance")


def test_findings_dismissed_while_held_count_for_those_who_could_see_them(
    client, client_for, warden, github, open_reviewed
):
    repo = open_reviewed().repo
    [item] = warden.store.held.listed()
    assert "No findings" in client.read("/acceptance")
    [minor] = (it.id for it in item.hold.findings if it.path == "cart.py")
    warden.store.held.decide(item.hold.id, [minor], "Test data", "maintainer")
    warden.settle()

    both = "2 findings 0% accepted so far, 50% at most Dismissed while held 1 Waiting 1"
    assert both in client.read("/acceptance")
    assert both in client_for(writer(repo)).read("/acceptance")
    assert "correctness 1 finding No answers" in client_for(reader(repo)).read("/acceptance")
    outsider = client_for(writer(github.repo("acme/web"), name="otto"))
    assert "No findings" in outsider.read("/acceptance")

    warden.store.erasures.forget(warden.store.erasures.scope(repo.id), "maintainer")
    assert "No findings" in client_for(writer(repo)).read("/acceptance")
    assert "Dismissed while held 1" in client.read("/acceptance")


def test_reproduced_findings_are_compared_and_the_noisiest_skill_is_first(client, warden):
    tallied = {"skill docs fixed": 3, "skill style open": 4, "skill style liked": 1}
    tallied |= {"band 0.7 fixed": 3, "band 0.7 open": 4, "band 0.7 liked": 1}
    tallied |= {"proof reproduced fixed": 2, "proof other open": 3, "proof other liked": 1}
    with warden.database.write() as connection:
        warden.store.tallies.add(connection, 0, {(ACCEPTANCE, k): n for k, n in tallied.items()})
    page = client.read("/acceptance")
    assert "style 5 findings 20% accepted Thumbs up 1 Ignored 4 docs 3 findings 100%" in page
    assert (
        "Reproduced by a test 2 findings 100% accepted Fixed 2"
        " Not reproduced 4 findings 25% accepted Thumbs up 1 Ignored 3"
        " Not recorded 2 findings 50% accepted Fixed 1 Ignored 1"
    ) in page
    assert "70–80% 8 findings 50% accepted" in page
