import html
import re

from sqlalchemy import event, update

from controller.dashboard.pages import pulls
from controller.store import schema
from tests.harness.scripts import GOOD_BODY

from .conftest import chromium, reader

LOGIN, CAFE, NOT_FOUND, WEB = "acme/api/1", "acme/api/2", "acme/api/3", "acme/web-app/1"
SEARCHES = {
    # One pull request, by name.
    " Acme/API#1 ": LOGIN,
    "acme/api #1": LOGIN,
    "acme/api 1": LOGIN,
    "acme/api/1": LOGIN,
    "api#2": CAFE,
    "acme/api#1/review": LOGIN,
    "https://github.com/acme/api/pull/1/files#diff-3": LOGIN,
    "<https://git.corp.example:8443/Acme/api/pull/2?w=1>.": CAFE,
    "see [this](github.com/acme/api/pull/2), please": CAFE,
    "https://api.github.com/repos/acme/api/pulls/3": NOT_FOUND,
    "https://warden.example.com/pulls/acme/api/3?kind=write": NOT_FOUND,
    "fix: login by alice · Pull Request #1 · acme/api": LOGIN,
    # Lists.
    "1": [WEB, LOGIN],
    "PR #1": [WEB, LOGIN],
    "api 1": [LOGIN],
    "acme/api": [NOT_FOUND, CAFE, LOGIN],
    "git@github.com:acme/web-app.git": [WEB],
    "https://github.com/acme/web-app/pulls?q=is%3Aopen": [WEB],
    "web-app": [WEB],
    "acme/api login": [LOGIN],
    "LOGIN\u00a0\u200brate limit\n": [LOGIN],
    "fix(auth): rate-limit the login (#1)": [LOGIN],
    '"the login"': [LOGIN],
    "cafe": [CAFE],
    "@bob": [CAFE],
    "and/or": [CAFE],
    "404": [NOT_FOUND],
    "%": [NOT_FOUND],
    "_": [],
    "\0'; --": [],
    "acme/api#9": [],
    "acme/nothing": [],
    "9" * 30: [],
}


def listed(response):
    assert response.status_code == 200
    return re.findall(r'class="lead" href="/pulls/([^"]+)"', response.text)


def found(client, typed="", **filters):
    response = client.get("/pulls", params={"pull": typed, **filters})
    return response.headers.get("Location", "").removeprefix("/pulls/") or listed(response)


def test_a_pull_request_is_found_as_people_type_or_paste_it(
    client, client_for, warden, github, clock, monkeypatch
):
    api, web, opened = github.repo("acme/api"), github.repo("acme/web-app"), []
    for repo, title, author in (
        (api, "fix(auth): rate-limit the login", "alice"),
        (api, "feat: a Café and/or a bar", "bob"),
        (api, "fix: 5% of pages are 404", "alice"),
        (web, "fix: move the form of login", "alice"),
    ):
        clock.advance(5)
        opened.append(repo.open_pull(title, GOOD_BODY, author=author))
    warden.settle()
    assert {typed: found(client, typed) for typed in SEARCHES} == SEARCHES
    assert client.get("/pulls", params={"pull": "x" * 1_001}).status_code == 400

    rita = client_for(reader(web))
    assert [found(rita, it) for it in ("", "login", "1", "acme/api#1")] == [[WEB]] * 3 + [[]]
    assert re.findall(r'href="/repositories/([^"]+)', rita.get("/repositories").text) == [
        "acme/web-app"
    ]

    for end in (opened[0].merge, opened[1].close):
        clock.advance(5)
        end()
    warden.settle()
    assert [found(client, state=it) for it in ("merged", "closed")] == [[LOGIN], [CAFE]]

    monkeypatch.setattr(pulls, "_PER_PAGE", 2)
    with chromium() as browser:
        page = browser.new_page(base_url=client.origin, viewport={"width": 360, "height": 740})
        cookies = client.cookies.items()
        page.context.add_cookies(
            [{"name": n, "value": v, "url": client.origin} for n, v in cookies]
        )
        page.goto("/pulls")
        page.get_by_role("searchbox").fill("acme/api")
        page.keyboard.press("Enter")
        page.wait_for_url("**pull=acme*")
        assert page.locator(".badge").all_inner_texts() == ["Closed", "Merged"]
        page.get_by_role("link", name="Older").click()
        link = page.get_by_role("link", name="Open on GitHub: acme/api#3")
        assert link.get_attribute("href") == f"{api.html_url}/pull/3"
        page.get_by_role("link", name="5% of pages").click()
        page.get_by_role("link", name="acme/api", exact=True).click()
        assert page.inner_text("h1") == "acme/api"


def test_a_renamed_repository_is_one_history(client, warden, github, clock):
    repo = github.repo("acme/api")
    repo.open_pull("fix: before", GOOD_BODY).close()
    warden.settle()
    clock.advance(5)
    repo.rename("acme/core")
    repo.open_pull("fix: after", GOOD_BODY)
    warden.settle()
    for name in ("acme/api", "acme/core", "api"):
        assert found(client, name) == ["acme/core/2", "acme/core/1"]
    assert found(client, "acme/api#1") == "acme/core/1"
    assert "fix: before Closed acme/core #1" in client.read("/pulls/acme/api/1")

    with warden.database.write() as connection:  # As an earlier release leaves it.
        connection.execute(update(schema.pulls).values(title="", url="", state="", author=""))
    page = html.unescape(client.get("/pulls").text)
    assert ">acme/core#1</a>" in page
    assert f'href="{github.url}/acme/core/pull/1"' in page


def test_one_whose_check_github_refuses_is_listed_in_no_commit_of_its_own(client, warden, github):
    commits, noted = [], []
    event.listen(warden.database._engine, "commit", lambda _: commits.append(noted.copy()))
    event.listen(warden.database._engine, "begin", lambda _: noted.clear())

    @event.listens_for(warden.database._engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        noted.extend(re.findall(r"^INSERT INTO (\w+)", statement))

    github.fail("POST", "/check-runs")
    github.repo("acme/api").open_pull("fix: x", GOOD_BODY)
    warden.settle()
    assert found(client) == [LOGIN]
    warden.wait(10)
    warden.assert_at_rest()
    [tables] = [it for it in commits if "pulls" in it]
    assert "audit" in tables
