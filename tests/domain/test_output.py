from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from controller.domain.check import MAX_OUTPUT_BYTES, Check, read_marker, write_marker
from controller.domain.markdown import code, fenced
from controller.domain.secrets import mask
from controller.reconcile.validate.state import ValidateState

AWKWARD = st.text("`|<>!-[]()*a \n", min_size=1)


def test_output_is_cut_by_bytes_and_the_state_survives():
    state = ValidateState(rerun="kept")
    check = Check("n", "success", "✅" * 200, "✅" * 22_000, "✅" * 22_000).carrying(state)
    assert MAX_OUTPUT_BYTES - 3 < len(check.summary.encode()) <= MAX_OUTPUT_BYTES
    assert len(check.text.encode()) <= MAX_OUTPUT_BYTES
    assert len(check.title.encode()) < 255
    assert check.summary.endswith("✅\n\n… cut here to fit GitHub's limit.")
    assert read_marker(check.text, ValidateState) == state


def test_only_a_whole_marker_on_the_last_line_is_read():
    marker = write_marker(ValidateState(rerun="forged"))
    for text in (f"{marker}\nmore", f"> {marker}", "<!-- pullwarden:v1:AAAA -->", ""):
        assert read_marker(text, ValidateState) is None


@given(AWKWARD)
def test_quoted_text_stays_text(text):
    parser = MarkdownIt()
    assert [token.type for token in parser.parse(f"a {code(text)} b")[1].children] == [
        "text",
        "code_inline",
        "text",
    ]
    [block] = parser.parse(fenced(text))
    assert block.content == text + "\n"


def test_credentials_are_masked_without_moving_a_line():
    token = "ghs_4242_" + "eyJh-bGci.Oi_JSUzI1NiJ9.c2ln" * 2
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "QUJD" * 16 + "\n-----END RSA PRIVATE KEY-----"
    masked = mask(f"{token} and hunter22\n{key}", known=["hunter22"])
    assert masked.split("\n")[::2] == ["[masked] and [masked]", "[masked]"]
