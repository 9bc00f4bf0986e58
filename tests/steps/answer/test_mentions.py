"""From a comment's text to what it asks."""

import pytest

from controller.reconcile import commands
from tests.harness.warden import COMMANDS

HELP, QUESTION, UNKNOWN = ("help", ""), ("question", ""), ("mistyped", "")
SAID = {
    "@pullwarden help": HELP,
    "@pullwarden": HELP,
    "Thanks.\n\n@pullwarden: help, please!": HELP,
    "> a quote\n\n@pullwarden help": HELP,
    "@pullwarden help\n@pullwarden review": ("review", ""),
    "@pullwarden why?\n@pullwarden undo": ("undo", ""),
    "@pullwarden reveiw": ("mistyped", "review"),
    "Looks good.\n@pullwarden aply please": ("mistyped", "apply"),
    "@pullwarden dismis: it is guarded": ("mistyped", "dismiss"),
    "@pullwarden hlep": ("mistyped", "help"),
    "@pullwarden apply?": ("mistyped", "apply"),
    "@pullwarden /review": ("mistyped", "review"),
    "@pullwarden `review`": ("mistyped", "review"),
    "@pullwarden[bot] review": ("mistyped", "review"),
    "- @pullwarden review": ("mistyped", "review"),
    "@pullwarden remember prices are whole cents": ("mistyped", "remember: rule"),
    "@pullwarden override the build is urgent": ("mistyped", "override: reason"),
    "@pullwarden remember why we did this?": QUESTION,
    "@pullwarden hello": UNKNOWN,
    "@pullwarden frobnicate.": UNKNOWN,
    "@pullwarden why?": QUESTION,
    "@pullwarden question: is it safe": QUESTION,
    "Is this safe?\n@pullwarden": QUESTION,
    "Is this safe?\n@pullwarden thoughts": QUESTION,
    "@pullwarden apply would break this": QUESTION,
    "What does `x` do (@pullwarden)?": QUESTION,
    "A stray ` does not hide @pullwarden.": QUESTION,
    "\\`@pullwarden is it?\\`": QUESTION,
    "`<!--` starts a comment, @pullwarden, no? `-->`": QUESTION,
    "<!-- a template -->Is it, @pullwarden?": QUESTION,
    "<details>\n@pullwarden is this safe?\n</details>": QUESTION,
    "请问@pullwarden这安全吗": QUESTION,
    "> <!-- pullwarden:reply:comment1:members:0 -->\n\n@pullwarden are you sure?": QUESTION,
    "> @pullwarden help": None,
    "- > @pullwarden help": None,
    "> as I said\n@pullwarden help": None,
    "<blockquote>\n@pullwarden help\n</blockquote>": None,
    "```\n@pullwarden help\n```": None,
    "~~~\n@pullwarden help": None,
    "Say:\n\n    @pullwarden help": None,
    "Say `@pullwarden help`": None,
    "Say ``a ` @pullwarden help``": None,
    "Say `this\n@pullwarden review\nthere`": None,
    "Say <code>@pullwarden help</code>": None,
    "<!-- @pullwarden help -->": None,
    "Hidden <!--\n@pullwarden review\n-->": None,
    "Write to team@pullwarden.dev": None,
    "See https://social.example/@pullwarden": None,
    "@pullwarden-staging help": None,
    "@pullwarden/team help": None,
    "@pullwarden2 help": None,
    "@pullwarden_acme help": None,
    "@pullwarden@social.example help": None,
    "@pullwarden review\n\n<!-- pullwarden:reply:comment1:members:0 -->": None,
}


@pytest.mark.parametrize(
    "typed",
    [
        str,
        lambda text: text.replace("@pullwarden", "@PullWarden").replace("help", "HELP"),
        lambda text: f"\ufeff{text}\n".replace("\n", " \r\n"),
        lambda text: " " + text.replace("warden ", "warden \t\u00a0"),
    ],
    ids=["clean", "case", "crlf", "spaces"],
)
def test_what_a_comment_asks(typed):
    intents = {comment: commands.parse(typed(comment), COMMANDS) for comment in SAID}
    assert {comment: it and (it.kind, it.subject) for comment, it in intents.items()} == SAID


@pytest.mark.parametrize(
    "filler",
    ["#\n" * 30_000, "- a\n" * 15_000, ">" * 19 + "a\n" + "b\n" * 30_000, "@pullwarden?\n" * 200],
    ids=["headings", "items", "deep quote", "mentions"],
)
def test_reading_stops_in_a_comment_that_no_person_would_write(filler):
    assert commands.parse(f"@pullwarden review\n\n{filler}", COMMANDS).kind == "review"
    unread = commands.parse(f"{filler}\n@pullwarden review", COMMANDS)
    assert unread is None or unread.kind != "review"


@pytest.mark.parametrize(
    "pasted",
    ["```\n" + "ok\n" * 20_000 + "```\n", "A line of some log.\n" * 3_000, "- An item\n" * 1_000],
    ids=["code", "log", "list"],
)
def test_a_command_counts_after_a_long_paste(pasted):
    assert commands.parse(f"{pasted}\n@pullwarden review", COMMANDS).kind == "review"


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("remember: Skip tests\r\nunless they are `slow`.", "Skip tests unless they are `slow`."),
        ("dismiss: It is\nguarded.\n\nThanks!", "It is guarded."),
        ("remember: One.\n@pullwarden why?\nTwo.", "One."),
        ("remember: One.\n> Two.", "One."),
        ("dismiss\nThanks!", ""),
    ],
)
def test_a_reason_runs_to_the_end_of_its_paragraph(said, reason):
    assert commands.parse(f"@pullwarden {said}", COMMANDS).note == reason
