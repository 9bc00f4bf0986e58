from tests.harness.scripts import GOOD_BODY

from .conftest import reader


def test_the_page_lists_one_repositorys_lessons_as_text(client, client_for, warden, github):
    assert "No lessons have been proposed" in client.read("/lessons")
    api, web = github.repo("acme/api"), github.repo("acme/web")
    for repo, rule in ((api, "<b>Bold</b> is fine."), (web, "Tabs are fine.")):
        pr = repo.open_pull("fix: x", GOOD_BODY)
        for _ in range(2):
            pr.comment(f"@pullwarden remember: {rule}")
    warden.settle()

    page = client.read("/lessons")
    assert "1 lesson &lt;b&gt;Bold&lt;/b&gt; is fine." in page
    assert "Said 2 times Waiting" in page
    assert "Tabs" not in page
    assert "Tabs are fine." in client.read(f"/lessons?repository={web.id}")
    for query in ("state=adopted", "repository=acme"):
        assert "Nothing matches" in client.read(f"/lessons?{query}")
    assert client.get("/lessons?state=lost").status_code == 400

    rita = client_for(reader(web))
    page = rita.read("/lessons")
    assert ("Tabs are fine." in page, "acme/api" in page) == (True, False)
    hidden = {rita.read(f"/lessons?repository={it}") for it in (api.id, "acme/api", "acme/none")}
    assert ["Nothing matches" in it for it in hidden] == [True]
