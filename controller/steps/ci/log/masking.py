"""Hides the secrets in a log's lines, and disarms the commands in them.

A runner masks only the secrets that it was told of. Lines are masked once the whole log has been
read, so that a value which a later step reveals as secret is hidden in the earlier ones too.
"""

import re
from collections.abc import Iterable, Sequence

from controller.domain.secrets import MASK, mask, well_known_credentials

CUT = "\0"  # Ends a line whose rest was dropped. No line holds one otherwise.
_MOST_LEARNED = 1_000
_SHORTEST = 6  # Masking anything shorter everywhere would shred ordinary words.

_SECRET_NAME = re.compile(
    r"""
      (?i: token | secret | passw(?:or)?d | passphrase | credentials? | cookie
         | (?:api|access|private|secret|signing|account|ssh|license|encryption)[_.-]?key
         | [_.-](?:pass|pwd|auth) | connection[_-]?string ) $
    | (?:^|_) (?:TOKENS?|SECRETS?|PASSWORD|CREDENTIALS|CREDS|AUTH|PAT|DSN|WEBHOOK) (?:_|$)
    | (?<!CACHE)(?<!PUBLIC)_KEY (?:_|$)
    """,
    re.VERBOSE,
)
_NAMES_A_PLACE = re.compile(r"_(?:FILE|PATH|DIR|SOCK|NAME|TYPE|USER)$")
_HARMLESS = re.compile(r"(?i:true|false|null|none|nil|undefined)|\d{1,3}|\W*|\$[{(A-Z_].*")
_COMMON_WORD = re.compile(r"[a-z]{1,8}")  # Such as `postgres`: masked only beside its name.
_NAME = re.compile(
    r"""(?<![\w.-]) (?P<name>[\w.-]++) (?P<quote>\\?["'])?
        (?P<sign> [ ]{0,40}+ (?:=>|:?=(?!=)) [ ]? | :[ \t]++ | :(?=\\?["']) | [ ](?![-\s]) )""",
    re.VERBOSE,
)
# Looser ways to put a value beside its name: an argument, an element, a pair, or two fields.
_LOOSE = re.compile(
    r"""(?<![\w.-]) (?P<name>[\w.-]++) (?: [ >] | ["'],[ ]?+(?:"value":[ ]?+)?+["'] )
        (?= (?P<value>[^\s\0<"'-][^\s\0<"']{7,}+) )""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""\\?"((?:[^"\\\0]|\\[^"])*+(?:\\"[^"\0]*+)*+)|'([^'\0]*+)""")
_WORD = re.compile(r"([^\s\0]++)")
_REST = re.compile(r"([^\0]++)")
_CREDENTIALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://)(?!git@)[^\s/\"']{1,2000}(?=@)",
        r"(://[^\s/:@\"']{1,100}+:)(?!\d++/)[^\s@\"']{1,200}+(?=@)",  # A slash in the password.
        r"(authorization\\?[\"']?\]?[ ]?(?::|=>?)[ ]{0,9}+[\\\"'\[]{0,3}+"
        r"(?:(?:basic|bearer|token|digest) )?+)(?!\*\*\*)[^\n'\0]{4,}+",
        r"(\bbearer )[\w.~+/=-]{16,}+",
        r"([?&](?:sig|signature|key|x-amz-signature|x-goog-signature)=)[^\s&\"']++",
        r"(\s(?:-u|--user)[ =][\"']?[a-z][^\s:]{0,100}+:)[^\s\"']++",
        # `-p` means a password only to a program that logs in.
        r"(\b(?:login|sshpass)(?= )[^\n|;&]{0,200}?\s(?-i:-p) ?)[^\s\0]++",
        r"(\b(?:mysql|mariadb)[^\n|;&]{0,200}?\s(?-i:-p))[^\s\0]++",
        r"(sonar\.login[ ]?=[ ]?[\"']?)[^\s\0\"']++",  # Despite its name, it holds a token.
        r"(::add-mask::|##\[add-mask\]|hooks\.slack\.com/services/)[^\n\0]++",
    )
]
_BASE64 = "[A-Za-z0-9+/=]"
_KEY_ON_ONE_LINE = re.compile(
    rf"(PRIVATE KEY(?: BLOCK)?-----)(?=.{{0,120}}?{_BASE64}{{40}})(?:(?!-----END)[^\n\0])++"
)
# A key's header may not be among the lines kept, so its lines are also known by their look.
_LINE_OF_A_KEY = re.compile(rf"(?<![\w+/=.-]){_BASE64}{{64,76}}+(?=(?:\\n)?[\"', +]{{0,4}}$)")
_END_OF_A_KEY = re.compile(rf"(?<![^\s\"']){_BASE64}++(?=(?:\\n)?[\"', +]{{0,4}}$)")
_AFTER_A_MASK = re.compile(rf"{re.escape(MASK)}[\w+=-]++")
_COMMAND = re.compile(r"^(\s*+:)(?=:)|(##)(?=(?:vso)?\[)")


class Secrets:
    """What the caller knows to be secret, and what the log itself shows to be."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = {line.strip() for secret in known for line in secret.splitlines()}
        self._learned: set[str] = set()

    def learn(self, value: str) -> None:
        value = value.removesuffix(CUT).strip()
        is_plain = _HARMLESS.fullmatch(value) or _COMMON_WORD.fullmatch(value)
        if not is_plain and len(self._learned) < _MOST_LEARNED:
            self._learned.add(value)

    def learn_well_known(self, text: str) -> None:
        for _, value, _ in well_known_credentials(text):
            self.learn(value)

    def learn_variables(self, block: Iterable[str]) -> None:
        """Reads a step's `env:` and `with:`, where a value may go on over several lines."""
        is_secret = False
        for line in block:
            if entry := re.match(r"  ([\w.-]++):(?: |$)(.*)|(?:env|with):$", line):
                is_secret, line = _is_secret_name(entry[1] or ""), entry[2] or ""
            if is_secret:
                self.learn(line)

    def masked(self, lines: Sequence[str]) -> list[str]:
        """The same number of lines, with no secret and no part of one."""
        if not lines:
            return []
        # Known values go first, while they are whole, and again for those that these lines reveal.
        lines = self._without_known("\n".join(lines)).split("\n")
        text = "\n".join(map(self._without_values, _without_keys(lines)))
        for pattern in (_KEY_ON_ONE_LINE, *_CREDENTIALS):
            text = pattern.sub(rf"\1{MASK}", text)
        masked = _AFTER_A_MASK.sub(MASK, mask(self._without_known(text))).split("\n")
        phrases = [it for it in self._known | self._learned if re.search(r"[ \t\"']", it)]
        return [_before_the_cut(it, phrases) if it.endswith(CUT) else it for it in masked]

    def _without_known(self, text: str) -> str:
        # The longest first, as one may hold another.
        for value in sorted(self._known | self._learned, key=lambda it: (-len(it), it)):
            if len(value) >= _SHORTEST:
                text = text.replace(value, MASK)
        return text

    def _without_values(self, line: str) -> str:
        if not _may_name_a_secret(line):
            return line
        for loose in _LOOSE.finditer(line):
            if _is_secret_name(loose["name"]) and _looks_random(loose["value"]):
                line = line.replace(loose["value"], MASK)
        kept, done = [], 0
        for named in _NAME.finditer(line):
            if named.start() < done or not _is_secret_name(named["name"]):
                continue
            value = _value_of(named)
            if value and not _HARMLESS.fullmatch(text := value[value.lastindex or 0]):
                kept += [line[done : value.end() - len(text)], MASK]
                done = value.end()
                if named["name"].isupper():
                    self.learn(text)
        return "".join(kept) + line[done:]


def disarmed(line: str) -> str:
    """A runner obeys `::name::` at the start of a line, and `##[name]` anywhere in it."""
    return _COMMAND.sub(r"\g<0> ", line)


def _may_name_a_secret(line: str) -> bool:
    words = ("token", "secret", "pass", "pwd", "key", "cred", "auth", "cookie", "_pat", "dsn")
    return any(map(line.lower().__contains__, (*words, "webhook", "connection")))


def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-80:])) and not _NAMES_A_PLACE.search(name)


def _looks_random(text: str) -> bool:
    return all(re.search(it, text) for it in ("[A-Z]", "[a-z]", r"\d"))


def _value_of(named: re.Match[str]) -> re.Match[str] | None:
    """Tells a setting from prose (`Unexpected token: x`) and from code (`token = read()`)."""
    line, name, sign, at = named.string, named["name"], named["sign"], named.end()
    if sign == " " and not name.startswith("--"):
        return None
    if quoted := _QUOTED.match(line, at):
        return quoted
    starts_line = not line[: named.start()].strip(" \t-<>")
    if starts_line and name.isupper():
        return _REST.match(line, at)
    if sign in ("=", " ") or name.isupper() or named["quote"]:
        return _WORD.match(line, at)
    word = _WORD.match(line, at)
    if word is None or "(" in word[0] or name.lower().startswith("test"):
        return None
    if starts_line and sign.startswith(":"):
        return _REST.match(line, at)
    return word if len(word[0]) >= 6 and re.search(r"\d", word[0]) else None


def _without_keys(lines: Iterable[str]) -> Iterable[str]:
    follows_key = False
    for line in lines:
        found = _LINE_OF_A_KEY.search(line)
        is_key = bool(found and _looks_random(found[0]))
        if follows_key and not is_key:
            found = _END_OF_A_KEY.search(line)
            found = found if found and len(found[0]) % 4 == 0 else None
        if found and (is_key or follows_key):
            line = line[: found.start()] + MASK + line[found.end() :]
        follows_key = is_key
        yield line


def _before_the_cut(line: str, phrases: Sequence[str]) -> str:
    """The cut may have split a secret, which no pattern would then match: drop what it touched."""
    line = line.removesuffix(CUT)
    end = max(map(line.rfind, " \t\"'")) + 1
    for secret in phrases:  # Secrets of several words.
        start = line.find(secret[:4], max(0, len(line) - len(secret)))
        end = min(end, start) if start >= 0 else end
    return line[:end] + "…"
