"""Text as a reader sees it."""

import regex

# U+2800, the blank Braille cell, is an ordinary symbol to Unicode but draws nothing.
INVISIBLE = r"\p{Default_Ignorable_Code_Point}\u2800\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f"
_INVISIBLE = regex.compile(f"[{INVISIBLE}]+")
_COMMENT = regex.compile(r"<!--.*?(-->|\Z)", regex.DOTALL)


def visible(text: str) -> str:
    """Drop what draws nothing, and make each run of white space one space."""
    return " ".join(_INVISIBLE.sub("", text).split())


def without_comments(markdown: str) -> str:
    """Drop HTML comments. An unclosed one hides the rest only where it starts a line."""
    closed = _COMMENT.sub(lambda comment: "" if comment[1] else comment[0], markdown)
    return regex.split(r"(?m)^ {0,3}<!--", closed, maxsplit=1)[0]


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def fit_bytes(text: str, limit: int, notice: str = "…") -> str:
    """Cut on a character boundary so that the text and its notice fit `limit` bytes of UTF-8."""
    encoded = text.encode()
    if len(encoded) <= limit:
        return text
    return encoded[: limit - len(notice.encode())].decode(errors="ignore") + notice


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
