"""What someone may mean by the text that they typed or pasted to find a pull request."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import unquote

from controller.domain.work import REPOSITORY_PATTERN

_MAX_WORDS = 20
_NUMBER = r"0*([0-9]{1,9})(?![0-9])"
# GitHub's pages and API, and the dashboard's own timelines. The host may be any, or missing.
_PULL_ADDRESSES = (
    re.compile(rf"(?<![\w.-])({REPOSITORY_PATTERN})/(?:pulls?|issues)/{_NUMBER}"),
    re.compile(rf"(?:^|/pulls/)({REPOSITORY_PATTERN})/{_NUMBER}(?![\w/])"),
)
_REPOSITORY_ADDRESS = re.compile(
    rf"(?:https?://[^/\s]+/|git@[^:\s]+:|[\w-]+(?:\.[\w-]+)+/)({REPOSITORY_PATTERN})\S*"
)
_NAME_AND_NUMBER = re.compile(rf"(?<![\w./-])((?!pr#)[\w.-]+(?:/[\w.-]+)?)#{_NUMBER}")
_MARKED_NUMBER = re.compile(rf"(?:\b(?:pr|pull(?: request)?)[ /-]?#?|#){_NUMBER}\b")
_BARE_NUMBER = re.compile(rf"(?<!\S){_NUMBER}(?!\S)")
_NAME = re.compile(rf"(?<!\S)({REPOSITORY_PATTERN})/?(?!\S)")
_PHRASE = re.compile(r'["“]([^"“”]+)["”]')
_BETWEEN_WORDS = re.compile(r"[\s:,;()\[\]<>·–—-]+")
_AROUND_WORDS = "`'\"‘’“”.!?*@"


@dataclass(frozen=True)
class Search:
    """A pull request must match all of it."""

    repository: str = ""  # With or without its owner.
    number: int | None = None
    words: tuple[str, ...] = ()  # Each is in the title or author, or names the repository.


def folded(text: str) -> str:
    """Without case, accents or invisible characters. Stored titles are folded with it too."""
    letters = unicodedata.normalize("NFKD", " ".join(text.split())).casefold()
    return "".join(it for it in letters if it.isprintable() and not unicodedata.combining(it))


def words_of(text: str) -> tuple[str, ...]:
    """What is in quotation marks counts as one."""
    phrases = (it.strip() for it in _PHRASE.findall(text))
    words = (it.strip(_AROUND_WORDS) for it in _BETWEEN_WORDS.split(_PHRASE.sub(" ", text)))
    return tuple(dict.fromkeys(filter(None, (*phrases, *words))))[:_MAX_WORDS]


def readings(typed: str) -> list[Search]:
    """The likeliest first. A title can hold a number or a slash, so the last is only words."""
    text = folded(typed).strip()
    for address in _PULL_ADDRESSES:
        if found := address.search(folded(unquote(text))):
            return [Search(found[1], int(found[2])), Search(words=words_of(text))]
    text = _REPOSITORY_ADDRESS.sub(lambda it: it[1].removesuffix(".git"), text)
    likely = []
    if found := _NAME_AND_NUMBER.search(text):
        likely.append(Search(found[1], int(found[2])))
    number, rest = _without(text, _MARKED_NUMBER, _BARE_NUMBER)
    name, others = _without(rest, _NAME)
    if name and number:  # As in the title of a browser's tab, whose other words are GitHub's.
        likely.append(Search(name, int(number)))
    elif number:
        likely.append(Search(number=int(number), words=words_of(rest)))
    if name:
        likely.append(Search(name, words=words_of(f"{others} {number}")))
    return [*likely, Search(words=words_of(text) or ((text,) if text else ()))]


def _without(text: str, *patterns: re.Pattern[str]) -> tuple[str, str]:
    """The last match of the first pattern that has one, and the rest of the text."""
    for pattern in patterns:
        if matches := list(pattern.finditer(text)):
            last = matches[-1]
            return last[1], f"{text[: last.start()]} {text[last.end() :]}"
    return "", text
