import re

from tests.harness.scripts import finding, vulnerability

MARKUP = '<img src=x onerror="alert(1)">'


def test_a_new_installation_says_what_will_appear(client):
    expected = {
        "/": "Healthy: no problem is known",
        "/held": "Nothing is held",
        "/held?reason=security": "Clear the filters",
        "/pulls": "No pull requests yet",
        "/spend": "Nothing was spent",
        "/acceptance": "No findings have been posted yet",
        "/dead-letters": "No dead letters",
    }
    assert [path for path, words in expected.items() if words not in client.read(path)] == []


def test_a_held_review_shows_everywhere_and_its_text_stays_text(client, warden, open_reviewed):
    open_reviewed(
        vulnerability(), finding(rationale=f"{MARKUP} `{MARKUP}`"), title=f"feat: \u202e{MARKUP}"
    )
    [item] = warden.store.held.listed()
    timeline = client.get("/pulls/acme/api/1").text
    transcript = re.search(r"/transcripts/\w+", timeline)[0]
    for path in ("/", "/held", f"/held/{item.hold.id}", "/pulls/acme/api/1", transcript):
        html = client.get(path).text
        assert ("&lt;" in html, 'src=x onerror="' in html, "\u202e" in html) == (True, False, False)
    assert "100% 1 of 1 review in 30 days" in client.read("/")
    assert "5 def mean(prices): 6 return total" in client.read(f"/held/{item.hold.id}")
    assert "1 held review" in client.read("/held?reason=security&repository=API")
    assert "Nothing matches" in client.read("/held?repository=%25")
    assert "acme/api#1" in client.read("/pulls")
    for typed in ("Acme/API#1", "https://github.com/acme/api/pull/1/files"):
        assert (
            client.get("/pulls", params={"pull": typed}).headers["Location"] == "/pulls/acme/api/1"
        )


def test_a_held_findings_proof_is_shown_as_text(client, warden, open_reviewed, sandbox):
    warden.restart("sandbox: {test: 'sh {path}'}", SANDBOX="bubblewrap")
    test = f"echo 'Saw {MARKUP}' | tr S s; test ! -e users.py"
    open_reviewed(vulnerability(test_path="users_test.sh", test=test))
    [item] = warden.store.held.listed()
    html = client.get(f"/held/{item.hold.id}").text
    parts = ("This test passes before this change", "users_test.sh", "Saw &lt;img", "saw &lt;img")
    assert ([it for it in parts if it not in html], MARKUP in html) == ([], False)
    assert "Reproduced" in client.read("/pulls/acme/api/1")
