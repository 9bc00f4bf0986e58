import json

from controller.domain.lessons import parse
from tests.harness.scripts import GOOD_BODY


def test_it_lists_lessons_and_prints_the_file_for_the_waiting_ones(cli, variables, warden, repo):
    def lessons(*options):
        return cli("lessons", "Acme/API", *options, env=variables())

    assert lessons().exit_code == 2
    warden.restart(ENABLE_REVIEW=True)
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    assert "No lessons have been proposed" in lessons().stdout
    for rule in ("Red \x1b[31mtext is fine.", "Tabs are fine.", "tabs are fine"):
        pr.comment(f"@pullwarden remember: {rule}")
        warden.settle()

    listed = json.loads(lessons("--format", "json").stdout)
    first, _ = listed["lessons"]
    assert (first["text"], first["state"], len(first["sources"])) == (
        "Tabs are fine.",
        "waiting",
        2,
    )
    assert len(parse(listed["file"]).lessons) == 2
    printed = cli("lessons", "acme/api", env=variables()).stdout
    assert printed.startswith("waiting   Tabs are fine.\n          For the whole repository\n")
    assert printed.endswith(listed["file"])
    assert "Red [31mtext" in printed
