"""What is kept of a test's output."""

import pytest

from controller.domain.secrets import mask
from controller.reviewer.proofs.output import MAX_SHOWN, excerpt

TOKEN = "ghp_" + "a1" * 18


def test_escapes_and_control_characters_are_dropped():
    printed = (
        "\x1b[1;31mred\x1b[0m\x1b]0;title\x07 \x1b]8;;http://a\x1b\\link\x1bc\x07\0\u202e\r\n\tb\rc"
    )
    assert excerpt(printed, mask) == "red link\n\tb\nc"


@pytest.mark.parametrize(
    "printed",
    [f"{TOKEN[:9]}\x1b[0m{TOKEN[9:]}", f"word\0{TOKEN}", f"{'-' * 385} {TOKEN}"],
    ids=["split by a colour", "set off by a control character", "where the line is cut"],
)
def test_no_part_of_a_secret_is_left(printed):
    shown = excerpt(printed, mask)
    assert "[masked]" in shown
    assert "a1" not in shown


@pytest.mark.parametrize(
    ("heading", "cause"),
    [
        ("===== FAILURES =====", "E   assert 3 == 4"),
        ("not ok 1 - total", "  error: '3 == 4'"),
        ("=== RUN   TestTotal", "    price_test.go:9: got 3"),
        ("", "ValueError: 3"),
    ],
)
@pytest.mark.parametrize("between", [2, 500])
def test_long_output_is_cut_to_the_failure_and_the_last_line(heading, cause, between):
    noise = ["some noise from the code under test"] * 500
    lines = [*noise, heading, *noise[:between], cause, *noise, "x" * 9_000, "1 failed"]

    shown = excerpt("\n".join(lines), mask)

    assert MAX_SHOWN - 500 < len(shown) <= MAX_SHOWN
    assert f"\n{cause}\n" in shown
    assert shown.endswith("\n1 failed")
    assert shown.count("lines left out]") == 2
