from controller.domain.work import CommitKey, PullKey, Work

MARKUP = '<img src=x onerror="alert(1)">'
SHA = "a" * 40


def bury(warden, keys, error):
    queue = warden.store.queue
    queue.enqueue([Work(key, 1) for key in keys])
    while lease := queue.claim("validate"):
        queue.fail(lease, error, retry_in=None)


def test_dead_letters_are_paged_searched_and_retried(client, warden):
    bury(warden, [PullKey("acme/api", number) for number in range(10, 40)], f"refused {MARKUP}")
    assert client.read("/dead-letters?page=2").count("acme/api#") == 5
    assert "/dead-letters?search=acme&amp;page=2" in client.get("/dead-letters?search=acme").text
    assert MARKUP not in client.get("/dead-letters").text

    here = "/dead-letters?search=Refused+acme&page=2"
    first, second = (client.submit(here, key="acme/api#10") for _ in range(2))
    assert (first.headers["Location"], second.status_code) == (f"{here}&retried=1", 409)
    assert "maintainer (unverified) already retried <code>acme/api#10" in second.text
    assert "29 dead letters" in second.text
    lease = warden.store.queue.claim("validate")
    assert [(str(lease.work.key), it.by) for it in lease.work.intents] == [
        ("acme/api#10", "maintainer (unverified)")
    ]

    first, second = (client.submit("/dead-letters?search=%232", all="yes") for _ in range(2))
    assert "Put 10 keys back" in client.read(first.headers["Location"])
    assert "have already been put back" in second.text
    assert "is not a dead letter now" in client.submit("/dead-letters", key="acme/api#9").text
    assert [client.submit("/dead-letters", key=it).status_code for it in ("", "\0")] == [400, 400]
    assert "19 dead letters" in client.read("/dead-letters")


def test_a_dead_letter_has_its_true_count_its_times_and_links(client, warden, github, repo, clock):
    github.fail("POST", "/check-runs", 451, times=None, message="Blocked")
    repo.open_pull("fix: x", "")
    warden.settle()
    assert "1 failed attempt, just now" in client.read("/dead-letters")
    clock.advance(600)
    warden.sweep()
    clock.advance(120)
    bury(warden, [CommitKey("acme/api", SHA)], "refused")
    assert "2 failed attempts, the first 12 min ago and the last 2 min ago" in client.read(
        "/dead-letters?search=blocked+451"
    )
    html, site = client.get("/dead-letters").text, warden.clients.github.web_url
    links = ("/pulls/acme/api/1", f"{site}/acme/api/pull/1", f"{site}/acme/api/commit/{SHA}")
    assert [it for it in links if f'href="{it}"' not in html] == []
