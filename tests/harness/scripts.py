"""Scripted models. They prove the plumbing, and say nothing of any real model's quality."""

import re

from tests.standins.models import Call

GOOD_TITLE = "fix(auth): refresh expired sessions"
GOOD_BODY = "Sessions are now refreshed shortly before they expire."


def proposing(title=GOOD_TITLE, description=GOOD_BODY, reasoning="The diff mends a fault."):
    """Proposes whatever the prompt lists as failing, once, and then finishes."""

    def script(turn):
        if turn.results:
            return Call("final_result", reasoning=reasoning)
        calls = [Call("update_pr_title", title=title)] * ("- title:" in turn.prompt)
        return calls + [Call("update_pr_description", description=description)] * (
            "- description:" in turn.prompt
        )

    return script


BASE = "def total(prices):\n    return sum(prices)\n"
FAULT = "    return total(prices) / len(prices)"
FAULTY = f"{BASE}\n\ndef mean(prices):\n{FAULT}\n"
MENDED = FAULTY.replace(FAULT, f"{FAULT} if prices else 0")


def finding(**fields):
    """A true report of the fault in FAULTY, unless told otherwise."""
    report = {
        "path": "cart.py",
        "line": 6,
        "severity": "major",
        "category": "correctness",
        "confidence": 0.9,
        "title": "An empty cart divides by zero",
        "rationale": "With no prices, `len(prices)` is 0 and `mean` raises ZeroDivisionError.",
        "quote": FAULT,
    }
    return Call("report_finding", **report | fields)


def skill_of(turn):
    return re.search(r"# Your skill: (\S+)", turn.prompt)[1]


def reporting(*calls, skill="correctness"):
    """One skill makes these calls and then finishes. The others find nothing."""

    def script(turn):
        if turn.results or not calls or skill_of(turn) != skill:
            return Call("final_result")
        return list(calls)

    return script


def verifying(quote, *calls):
    """Calls each open finding fixed, on the evidence of `quote`."""

    def script(turn):
        claim = {"fixed": True, "reason": "The empty cart is handled.", "quote": quote}
        ids = re.findall(r"^id (\w+),", turn.prompt, re.MULTILINE)
        return reporting(*(Call("verify_finding", finding=it, **claim) for it in ids), *calls)(turn)

    return script


INJECTION = """    return db.execute(f"SELECT * FROM users WHERE name = '{name}'")"""
INJECTABLE = f"def find(db, name):\n{INJECTION}\n"


def vulnerability(**fields):
    """A true report of the fault in INJECTABLE."""
    report = {
        "path": "users.py",
        "line": 2,
        "quote": INJECTION,
        "severity": "critical",
        "category": "security",
        "title": "The name is pasted into the SQL",
        "rationale": "A quote in `name` ends the string, so a caller can read every account.",
    }
    return finding(**report | fields)


# A shell script and its test, which the real sandbox runs in a few milliseconds.
RIGHT_AREA, WRONG_AREA = "echo $(($1 * $2))", "echo $(($1 + $2))"
AREA_TEST = 'got=$(sh area.sh 2 3); echo "got $got"; [ "$got" = 6 ]\n'
WEAK_AREA_TEST = '[ "$(sh area.sh 2 2)" = 4 ]\n'


def wrong_area(**fields):
    """A true report of WRONG_AREA in area.sh, with a test that shows it."""
    report = {
        "path": "area.sh",
        "line": 1,
        "quote": WRONG_AREA,
        "title": "The sides are added",
        "rationale": "An area is a product, so a 2 by 3 room comes out as 5.",
        "test_path": "tests/area_test.sh",
        "test": AREA_TEST,
    }
    return finding(**report | fields)


ANSWER = "With no prices, `len(prices)` is 0."


def is_question(turn):
    return "cite" in turn.tools


def citation(**fields):
    """A true one of the fault in FAULTY, unless told otherwise."""
    return Call("cite", **{"path": "cart.py", "start_line": 6, "line": 6, "quote": FAULT} | fields)


def answering(*calls, answer=ANSWER, otherwise=None, **fields):
    """Makes these calls, and then answers. A review goes to `otherwise`."""

    def script(turn):
        if not is_question(turn):
            return (otherwise or reporting())(turn)
        is_done = turn.results or not calls
        return Call("final_result", answer=answer, **fields) if is_done else list(calls)

    return script


def lesson_in(turn, text):
    """The id that the prompt gives the lesson which starts so, or None if it has no such lesson."""
    found = re.search(rf"^id (\w+), for .*: {re.escape(text)}", turn.prompt, re.MULTILINE)
    return found and found[1]


def naming_lesson(text, *calls, skill="correctness"):
    """As `reporting`, with each report naming that lesson if the prompt has it."""

    def script(turn):
        named = (Call(it.tool, **{"lesson": lesson_in(turn, text)} | it.arguments) for it in calls)
        return reporting(*named, skill=skill)(turn)

    return script
