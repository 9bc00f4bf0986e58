import re

from sqlalchemy import select

from controller.store import schema
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing

from .conftest import operator


def send(client, path, **fields):
    """The words of the page that the form leads to."""
    answer = client.post(path, data={"form_key": client.form_key("/"), **fields})
    return client.read(answer.headers["Location"])


def resume_form(client):
    return dict(re.findall(r'"hidden" name="(pattern|at)" value="(.*?)"', client.get("/").text))


def test_each_pause_and_resume_happens_once_however_often_it_is_sent(client_for, warden, repo):
    olga, omar = client_for(operator("olga")), client_for(operator("omar"))
    warden.restart(ENABLE_AUTOFIX=True)
    warden.models.script = proposing()
    warden.sweep()
    warden.clock.advance(1.1234567)
    page = send(olga, "/pause", pattern=" Acme/* ", reason="<b>INC-42")
    assert "stopped in 1 repository" in page and "Degraded" in page and "&lt;b&gt;INC-42" in page
    assert "olga had already paused acme/*" in send(omar, "/pause", pattern="acme/*")
    pr = repo.open_pull("stuff", GOOD_BODY, labels=["pullwarden/autofix"])
    warden.settle()
    assert pr.title == "stuff"

    form = resume_form(omar)
    assert "Resumed." in send(omar, "/resume", **form)
    assert "already been lifted" in send(olga, "/resume", **form)
    warden.wait(1)
    assert pr.title == GOOD_TITLE
    send(olga, "/pause", pattern="acme/*")
    assert "olga has paused acme/* again" in send(omar, "/resume", **form)

    trail = select(schema.audit.c.actor, schema.audit.c.text).where(schema.audit.c.number == 0)
    with warden.database.read() as connection:
        assert connection.execute(trail.order_by(schema.audit.c.id)).all() == [
            ("olga", "Paused acme/*. <b>INC-42"),
            ("omar", "Resumed acme/*."),
            ("olga", "Paused acme/*."),
        ]


def test_a_bad_form_pauses_nothing_and_keeps_what_was_typed(client, warden):
    key = {"form_key": client.form_key("/")}
    for pattern, reason in (("", "INC-42"), ("acme", "INC-42"), ("*", "x" * 301)):
        answer = client.post("/pause", data=key | {"pattern": pattern, "reason": reason})
        assert (answer.status_code, f'value="{reason}"' in answer.text) == (400, True)
    assert client.post("/resume", data=key | {"pattern": "*", "at": "soon"}).status_code == 400
    assert warden.store.pauses.all() == []
    assert "covers no known repository" in send(client, "/pause", pattern="acne/*")
