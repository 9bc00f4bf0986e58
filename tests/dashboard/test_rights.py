"""Every route, tried by each kind of visitor. A new route needs a row in RIGHTS."""

from controller.store.audit import story_of

from .conftest import TOKEN, operator, reader, routes_missed_by, writer

IN = "let in"
ASKED = "asked to sign in"
REFUSED = "refused"
HIDDEN = "answered as if it did not exist"
LED_ON = "led to a page of their own"

# To a stranger, a reader, a writer of another repository, a writer, and an operator.
ANYONE = (IN, IN, IN, IN, IN)
SIGNED_IN = (ASKED, IN, IN, IN, IN)
READERS = (ASKED, IN, HIDDEN, IN, IN)
WRITERS = (ASKED, HIDDEN, HIDDEN, IN, IN)
OPERATORS = (ASKED, REFUSED, REFUSED, REFUSED, IN)

# A form is sent empty, unless FORMS has fields for it.
RIGHTS = {
    "GET /sign-in": ANYONE,
    "POST /sign-in": ANYONE,
    "GET /sign-in/github": ANYONE,
    "GET /sign-in/github/callback": ANYONE,
    "GET /sign-in/done": SIGNED_IN,
    "GET /": (ASKED, LED_ON, LED_ON, LED_ON, IN),
    "POST /pause": OPERATORS,
    "POST /resume": OPERATORS,
    "GET /held": SIGNED_IN,
    "GET /held/{held}": WRITERS,
    "POST /held/{held}": WRITERS,
    "GET /pulls": SIGNED_IN,
    "GET /pulls/{repository}/1": READERS,
    "GET /transcripts/{transcript}": WRITERS,
    "GET /repositories": SIGNED_IN,
    "GET /repositories/{repository}": READERS,
    "GET /spend": SIGNED_IN,
    "GET /spend?repository={repository}": READERS,
    "GET /spend.csv?by=repository": SIGNED_IN,
    "GET /spend.csv?repository={repository}": READERS,
    "GET /acceptance": SIGNED_IN,
    "GET /acceptance?repository={repository}": READERS,
    "GET /lessons": SIGNED_IN,
    "GET /dead-letters": OPERATORS,
    "POST /dead-letters": OPERATORS,
    "GET /nowhere": (ASKED, HIDDEN, HIDDEN, HIDDEN, HIDDEN),
    "POST /nowhere": (ASKED, HIDDEN, HIDDEN, HIDDEN, HIDDEN),
    "POST /sign-out": ANYONE,  # Last, since it ends each session.
}
FORMS = {
    "POST /sign-in": {"token": TOKEN},  # With no name, so the stranger stays one.
}
MISSING = {"repository": "acme/xyz", "held": "abcdef012345", "transcript": "0123456789abcdef"}
HELD_TEXT = ("pasted into the SQL", "every account", "divides by zero")


def test_the_table_has_every_route():
    assert routes_missed_by(row.format(**MISSING) for row in RIGHTS) == []


def test_each_visitor_gets_what_the_table_says(replica, client_for, open_reviewed, warden, github):
    stranger = replica(operators=[])
    pr, other = open_reviewed(), github.repo("acme/web")
    trail = story_of(warden.store.audit, "acme/api", 1).timeline
    real = {
        "repository": "acme/api",
        "held": warden.store.held.listed()[0].hold.id,
        "transcript": next(it.details["transcript"] for it in trail if "transcript" in it.details),
    }
    viewers = reader(pr.repo), writer(other, name="otto"), writer(pr.repo), operator()
    visitors = stranger, *map(client_for, viewers)
    of_the_repository = (*HELD_TEXT, *real.values(), pr.title)
    not_for = of_the_repository, HELD_TEXT, of_the_repository, (), ()
    keys = [stranger.form_key("/sign-in"), *(it.form_key("/nowhere") for it in visitors[1:])]

    found, leaks = dict.fromkeys(RIGHTS, ()), []
    for visitor, key, secrets in zip(visitors, keys, not_for, strict=True):
        for row in RIGHTS:
            answer, text = _try(visitor, key, row, real)
            outcome = _outcome(row, answer)
            if outcome == HIDDEN and text != _try(visitor, key, row, MISSING)[1]:
                outcome = "told that it exists"
            found[row] += (outcome,)
            leaks += [(row, len(found[row]), it) for it in secrets if it in text]
    assert (found, leaks) == (RIGHTS, [])


def _try(visitor, key, row, names):
    """The answer, and all that it says apart from the names that were asked for."""
    method, path = row.format(**names).split()
    form = {name: it.format(**names) for name, it in FORMS.get(row, {}).items()}
    answer = visitor.request(
        method, path, data=form | {"form_key": key} if method == "POST" else {}
    )
    text = f"{answer.status_code} {answer.headers.get('Location')} {answer.text}"
    for part, name in names.items():
        if f"{{{part}}}" in f"{row} {FORMS.get(row)}":
            text = text.replace(name, part).replace(name.replace("/", "%2F"), part)
    return answer, text


def _outcome(row, answer):
    status, location = answer.status_code, answer.headers.get("Location", "")
    is_led_to_sign_in = location.startswith("/sign-in") and row != "POST /sign-out"
    if is_led_to_sign_in or "Your session has ended" in answer.text:
        return ASKED
    if row == "GET /" and location:
        return LED_ON
    return {403: REFUSED, 404: HIDDEN}.get(status, IN if status < 500 else status)
