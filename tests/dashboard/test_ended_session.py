"""In Chromium: nothing typed is lost when a session ends, or begins in another tab."""

from controller.dashboard.sessions import SESSION_SECONDS
from controller.store.audit import story_of

from .conftest import TOKEN, chromium

REASON = 'Told the author: "<private>" & ünïcode\nover two lines'


def test_a_decision_outlasts_its_session(replica, open_reviewed, warden, clock):
    pr, origin = open_reviewed(), replica(operators=[]).origin
    item = warden.store.held.listed()[0].hold.id
    with chromium() as browser:
        tabs = browser.new_context(base_url=origin)
        page, second = tabs.new_page(), tabs.new_page()
        page.goto(f"/held/{item}")
        second.goto("/sign-in")  # Loaded before the first tab signs in, and sent after.
        sign_in_with_github(page)
        page.get_by_role("radiogroup", name="divides by zero").get_by_label("Publish").check()
        page.get_by_role("radiogroup", name="pasted into the SQL").get_by_label("Dismiss").check()
        page.get_by_label("Reason").fill(REASON)

        second.get_by_text("use the token").click()
        second.get_by_label("Your name").fill("maintainer")
        second.get_by_label("Token").fill(TOKEN)
        second.get_by_role("button", name="Sign in").click()
        second.get_by_text("maintainer (unverified)").wait_for()

        clock.advance(SESSION_SECONDS)
        page.locator("main button.primary").click()
        page.get_by_role("button", name="send it again").click()  # Too early, which loses nothing.
        page.wait_for_load_state()
        assert REASON in page.get_by_label("What you entered").input_value()
        assert warden.store.held.get(item).decision is None
        with tabs.expect_page() as opened:
            page.get_by_role("link", name="Sign in, in a new tab").click()
        sign_in_with_github(opened.value)
        opened.value.get_by_role("heading", name="You are signed in").wait_for()
        page.get_by_role("button", name="send it again").click()
        page.get_by_role("button", name="Sign out").wait_for()

    warden.settle()
    assert [comment.path for comment in pr.review_comments] == ["cart.py"]
    trail = story_of(warden.store.audit, "acme/api", 1).timeline
    [decision] = [row for row in trail if "Told the author" in row.text]
    assert (decision.actor, " ".join(REASON.split()) in " ".join(decision.text.split())) == (
        "alice",
        True,
    )


def sign_in_with_github(page):
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.get_by_role("button", name="alice").click()
