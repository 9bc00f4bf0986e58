from .conftest import CHECK, TOKEN, chromium


def test_a_person_publishes_one_finding_and_dismisses_another(stranger, warden, open_reviewed):
    pr, complaints, fetched = open_reviewed(), [], []
    with chromium() as browser:
        page = browser.new_page(base_url=stranger.origin, viewport={"width": 360, "height": 740})
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: fetched.append(request.url))

        page.goto("/held")
        page.get_by_label("Your name").fill("maintainer")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.get_by_role("link", name=pr.title).click()
        page.get_by_role("radiogroup", name="divides by zero").get_by_label("Publish").check()
        page.get_by_role("radiogroup", name="pasted into the SQL").get_by_label("Dismiss").check()
        page.get_by_label("Reason").fill("Told the author in private")
        page.get_by_role("button", name="Apply decision").click()
        assert "pending until GitHub has" in page.get_by_role("status").inner_text()

        warden.assert_at_rest()
        [comment] = pr.review_comments
        assert (comment.path, "divides by zero" in comment.body) == ("cart.py", True)
        assert pr.check(CHECK).title == "1 open finding (1 major)"

        page.goto("/pulls/acme/api/1?kind=human")
        assert "maintainer (unverified): Held item" in page.inner_text("main")
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("/sign-in")
        page.goto("/held")
        assert page.inner_text("h1") == "Sign in"
    assert complaints == []
    assert [url for url in fetched if not url.startswith(f"{stranger.origin}/")] == []
