"""The pages over each released database, and the form that the last release sent."""

import re
import sqlite3
from contextlib import closing

from tests.formats.test_stored_formats import every_release

from .conftest import Viewer

_LINK = r'<a [^>]*href="(/(?!transcripts)[^"?#]*)"'  # The dumps have no transcripts.


@every_release
def test_every_page_opens_and_a_held_review_can_be_decided(release, tmp_path, request):
    with closing(sqlite3.connect(tmp_path / "pullwarden.db")) as database:
        database.executescript((release / "database.sql").read_text())
    client, store = request.getfixturevalue("client"), request.getfixturevalue("warden").store
    [item] = store.held.listed()
    rita = request.getfixturevalue("client_for")(Viewer("rita", frozenset([item.repository_id])))
    for visitor in (client, rita):
        pages = ["/pulls"]
        for path in pages:
            answer = visitor.get(path)
            assert answer.ok, path
            links = re.findall(_LINK, answer.text)
            pages += [it for it in dict.fromkeys(links) if it not in pages]
        assert {"/pulls/acme/api/2", "/repositories/acme/api", "/acceptance"} <= set(pages)
        assert ("divides by zero" in visitor.read("/pulls/acme/api/2")) == (visitor is client)
    assert "acme/api $" in client.read("/spend?repository=acme/api")
    marks = {f"finding-{it.id}": "publish" for it in item.hold.findings}
    back = client.submit(f"/held/{item.hold.id}", reason="", **marks).headers["Location"]
    assert "decided to publish 1 finding" in client.read(back)
    assert client.get("/held?done=decided").status_code == 200
