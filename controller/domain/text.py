"""Text as a reader sees it."""

import hmac

import regex

# U+2800, the blank Braille cell, is an ordinary symbol to Unicode but draws nothing.
INVISIBLE = r"\p{Default_Ignorable_Code_Point}\u2800\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f"
_INVISIBLE = regex.compile(f"[{INVISIBLE}]+")
_CODE_OR_COMMENT = regex.compile(
    r"""
      ^[ ]{0,3} (?P<fence>`{3,}+(?=[^`\n]*+$) | ~{3,}+) .*? (?: ^[ ]{0,3}(?P=fence) | \Z )
    | (?<![`\\]) `[^`\n]++`(?!`)
    | (?P<hidden> ^[ ]{0,3}<!-- .*? (?: --> | \Z ) | <!-- (?:(?!<!--).)*? --> )
    """,
    regex.VERBOSE | regex.DOTALL | regex.MULTILINE,
)


def visible(text: str) -> str:
    """Drop what draws nothing, and make each run of white space one space."""
    return " ".join(_INVISIBLE.sub("", text).split())


def without_comments(markdown: str) -> str:
    """Drop HTML comments, except in code. An unclosed one counts only where it starts a line."""
    return _CODE_OR_COMMENT.sub(lambda found: "" if found["hidden"] else found[0], markdown)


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


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    return f"{round(max(0, seconds), 2 if seconds < 3 else 0):g} s"


def same_secret(given: str, expected: str) -> bool:
    """In constant time. What a peer sends may not be valid Unicode."""
    return hmac.compare_digest(*(it.encode(errors="backslashreplace") for it in (given, expected)))
