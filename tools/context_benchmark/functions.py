"""Finds functions by pattern and indentation, so the truth owes nothing to the parsers on trial."""

import re
from collections import Counter
from collections.abc import Sequence

_SCRIPT = (
    r"\s*(?:export )?(?:default )?(?:async )?function\*? (\w+)"
    r"|(?:export )?const (\w+) = (?:async )?\((?:.*=>.*|\{?)$"
    r"|\s+(?:(?:public|private|protected|static|async|override) )*"
    r"(?!(?:if|for|while|switch|catch|function|constructor)\b)(\w+)\([^'\"`=]*\)(?:: .+)? \{$"
    r"|\s+(?:(?:public|private|protected|static|async|override) )+(?!constructor)(\w+)\($"
)
_PATTERNS = {
    "py": r"\s*(?:async )?def (\w+)",
    "go": r"func (?:\([^)]*\) )?(\w+)",
    "rs": r"\s*(?:pub(?:\(\w+\))? )?(?:(?:const|async|unsafe) )*fn (\w+)",
    "rb": r"\s*def (?:self\.)?(\w+)(?![\w?!=])",
    "java": r"\s+(?:public|protected|private|static) [\w<>\[\]?,.@ ]+ (\w+)\(",
    **dict.fromkeys(("js", "jsx", "mjs", "ts", "tsx"), _SCRIPT),
}
_DEFINITIONS = {suffix: re.compile(pattern) for suffix, pattern in _PATTERNS.items()}
_CLOSES = re.compile(r"(\}[;,)]*|end)$")
_CONTINUES = (")", "}", "{", ">", "]", "where", "rescue", "ensure")


def syntax_of(path: str) -> re.Pattern[str] | None:
    return _DEFINITIONS.get(path.rpartition(".")[2])


def defined_on(path: str, line: str) -> str | None:
    syntax = syntax_of(path)
    found = syntax.match(line) if syntax and len(line) < 300 else None
    return next(filter(None, found.groups())) if found else None


def calls(path: str, line: str, name: str) -> bool:
    is_comment = line.lstrip().startswith(("#", "//", "*", "/*"))
    is_call = f"{name}(" in line and re.search(rf"\b{name}\(", line)
    return bool(is_call) and not is_comment and defined_on(path, line) != name


def functions(path: str, lines: Sequence[str]) -> dict[str, slice]:
    """Those whose name is defined once in the file."""
    starts = [(name, n) for n, line in enumerate(lines) if (name := defined_on(path, line))]
    counts = Counter(name for name, _ in starts)
    return {name: slice(n, _end(lines, n)) for name, n in starts if counts[name] == 1}


def _end(lines: Sequence[str], start: int) -> int:
    depth, end = _indent(lines[start]), start + 1
    for n in range(start + 1, len(lines)):
        text = lines[n].strip()
        if text and _indent(lines[n]) <= depth:
            if _CLOSES.match(text):
                return n + 1
            if not text.startswith(_CONTINUES):
                break
        end = n + 1 if text else end
    return end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
