"""What one line of output is, judged by conventions that many tools share.

Every pattern sees at most `_READ` characters, and none nests one unbounded repeat in another.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

ANNOTATION = "##[error]"
_READ = 400


class Kind(Enum):
    VERDICT = auto()  # The runner's last word on a step.
    FAILED_TEST = auto()
    SUMMARY = auto()  # `2 failed, 40 passed`
    ERROR = auto()
    DETAIL = auto()  # `Expected: 3`
    ADVICE = auto()  # `Please run …`
    RELAY = auto()  # Says only that something else failed: `make: *** [all] Error 2`.
    ALARM = auto()  # Has an alarming word, and no more.
    FRAME = auto()  # Names a line of the project's own code.
    PLAIN = auto()
    LIBRARY = auto()  # A stack frame in other people's code.
    WARNING = auto()
    ROUTINE = auto()  # A passing test, or progress.


class Location(NamedTuple):
    path: str
    line: int
    rest: str  # What the line says after it.


class Signal(NamedTuple):
    kind: Kind
    body: str  # The line, less any prefix that a task runner gave it.
    test: str = ""
    location: Location | None = None


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


VERDICT = _any_of(r"""(?i)
    \#\#\[error\] (?: process\ completed\ with | \w+\ exited\ with\ code
    | the\ (?:operation|job|run)\ was\ cancel | the\ (?:[\w-]+\ )?runner\b
    | the\ (?:action|job)\b.{0,200}(?:timed\ out|exceeded) | an\ error\ occurred\ trying\ to\ start
    | unable\ to\ process | system\.io\. | no\ space\ left )
""")
_PREFIX = _any_of(r"""
    (?: \s*+ (?: \#\#\[(?:error|group)\] | ::error\b[^:]*+::
        | \#\d++\ (?:\d++\.\d++\ )? | \d++\.\d{3}\  | \d++:\ (?=\ ) | \d++>  # Docker, MSBuild
        | [a-z][\w.-]*+\ ++\|\  | (?!error)[@a-z][\w/@-]*+:[a-z][a-z:-]*:\   # Compose, monorepos
        | \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ])?\d\d:\d\d:\d\d[\d.,]*+Z?\]?\  ) ){0,3}+ \s*+
""")
_ALARM_WORDS = (
    *("err", "fail", "fatal", "panic", "exception", "assert", "traceback", "expect", "not ", "no "),
    *("cannot", "can't", "n't ", "unable", "denied", "refused", "invalid", "missing", "undefined"),
    *("kill", "abort", "fault", "timed out", "timeout", "crash", "conflict", "mismatch", "race"),
    *("problem", "violat", "exceed", "vulnerab", "✗", "✘", "✕", "✖", "×", "❌", "●"),
)
_ALARM = _any_of(r"""(?i)
    (?<![\w/.-]) (?: errors? | fail(?:s|ed|ure|ures|ing)? | fatal | panic(?:ked)? | exception
    | cannot | can't | could\ ?n[o']t | unable | denied | refused | invalid | missing | undefined
    | not\ (?:found|allowed|permitted|accessible|met|formatted) | no\ such | no\ \w+\ found
    | timed\ out | crash(?:ed)? | conflicts? | mismatch(?:ed)? | unexpected | exceed(?:s|ed)
    | forbidden | unauthori[sz]ed | does\ ?n[o']t | out\ of\ date | violations? | vulnerabilit\w+
    ) (?![\w/-]|\.\w) | [✗✘✕✖❌]
""")
_PASSES = _any_of(r"""
      ^(?:\[\w+\]\ )? (?:\[\ *\d+%\]\ )?
        (?: [✓✔√] | (?:ok|PASS|PASSED|Passed|XFAIL|XPASS|SKIP|SKIPPED)\b | ---\ (?:PASS|SKIP)
          | ===\ (?:RUN|CONT|PAUSE|NAME) | \[\ +(?:OK|RUN)\ +\] | Start\ +\d+: | \#\ Subtest
          | Tests\ run:\ \d+,\ Failures:\ 0,\ Errors:\ 0 | test\ result:\ ok )
    | \ (?:PASSED|SKIPPED|XFAIL|XPASS)\b(?!.*FAIL) | \.\.\ *(?:ok|Passed|skipped|ignored)\b
    | ^\S+\ ok$ | ^(?:\S+\ )?[.sxX]{4,}+(?:\ *\[\ *\d+%\])?$ | ^[\d.]+s\ (?:call|setup|teardown)\b
""")
_PROGRESS = _any_of(r"""
    (?:\[\w+\]\ )? (?:\[[\ \d%/]+\]\ )?
    (?: (?:Download|Compil|Collect|Install|Unpack|Fetch|Resolv|Extract|Check|Build|Receiv)ing\b
      | Downloaded | Requirement\ already | go:\ downloading | Get:\d | Setting\ up | Progress
      | [\da-f]{12}:\  | (?:extracting\ )?sha256: | DONE\ \d | CACHED )
""")
_FAILED_TESTS = [
    _any_of(pattern)
    for pattern in (
        r"^(?:\[\w+\]\ )?(?:\[\ *\d+%\]\ )?(?:FAILED|ERROR)\ (\S+?(?:::\S.*?|\.py))(?:\ -\ .*)?$",
        r"^(\S+::\S.*?)\ (?:FAILED|ERROR)\b",
        r"^_++\ (?=.*(?:[Tt]est|\.py))"
        r"(?:ERROR\ (?:at\ \w+\ of|collecting)\ |\[\w+\]\ )?(.+?)\ _++$",
        r"^(?:FAIL|ERROR):\ (\w+)\ \([\w.]+\)",
        r"^(?:test\ )?(\S+).*?\ \.\.\.\ (?:FAILED|FAIL|ERROR)$",
        r"^---\ FAIL:\ (\S+)",
        r"^----\ (\S+)\ stdout\ ----",
        r"^(?:FAIL|TIMEOUT|SIG[A-Z]+)\ \[[^\]]*+\]\ (?:\([\d/\ ]+\)\ )?(.+)",
        r"^FAIL\ ++(\S.*\ >\ .+)",
        r"^not\ ok\ (?:\d+\ )?(?:-\ )?(?!.*\#\ (?:TODO|SKIP))(.+)",
        r"^\#\ +Failed\ test\ '(.+)'",
        r"^[●✕✗✘×✖]\ (?!Console$|\d+\ (?:problem|error)|failing\ tests|Validation|Deprecat)(\w.*)",
        r"^\[\ +FAILED\ +\]\ ([A-Za-z_][\w/.]*)",
        r"^(?:\[ERROR\]\ +)?(\S+)\ +(?:--\ )?Time\ elapsed.*<<<\ (?:FAILURE|ERROR)",
        r"^(\S.*\ >\ .+)\ FAILED$",
        r"^(?:Failed|\[FAIL\]|\[Fail\])\ (\S+(?=\ \[[^\]]*s\]$)|(?<=\]\ ).+)",
        r"^rspec\ \S+\ \#\ (.+)",
        r"^(\w[\w:]*\#test_\S+?)(?:\ \[.*\])?:$",
        r"^(?:\d+/\d+\ )?Test\ +\#\d+:\ (\S+)\ \.*+\ *\*\*\*",
        r"^Test\ [Cc]ase\ '(.+)'\ failed",
    )
]
NUMBERED = re.compile(r"\d{1,3}\)(?: (.*)|$)")  # A failed test, in a run that counts failures.
_SUMMARY = _any_of(r"""(?i)
      (?<![\w.:/-]) [1-9][\d,]*+\ (?:of\ \d+\ )?(?:[a-z]+\ ){0,2}?
        (?:failed|failing|failures?|errors?|problems?|offenses?|issues?|vulnerabilit\w+)\b
        (?![:/-]|\ (?:with|to|due)\b)
    | \b(?:failures|failed|errors)(?::\ *|=)[1-9]\d*+(?!\w|\.\d) | ^\W*fail\ [1-9]
    | \bfailed\ [1-9]\d*/\d
    | \b[1-9]\d*\ files?\ would\ be | '[1-9]\d*'\ error
""")
_EXITS = _any_of(r"""(?i)
    (?:exit(?:ed|ing)?|failed|returned|finished)\ (?:with\ )?(?:an?\ )?(?:non-zero\ )?
    (?:exit\ |error\ |failure\ )?(?:code|status)\b (?!:?\ 0\b)
""")
_GENERIC = re.compile(r"(?i)error|fail\w*")
_RELAY = _any_of(r"""(?i)
      \*\*\*\ (?:\[|waiting) | \breturned\ \d+\ exit | ELIFECYCLE | ^traceback\ \(most
    | \b(?:could\ not\ compile|aborting\ due\ to|build\ stopped|compilation\ terminated)
    | ^\W*(?:(?:error|failure)\W+)?(?:(?:some\ )?tests?(?:\ run)?|build|compilation|command|job)
        \ (?:fail\w+|error)\W* (?:$|in\ \d|to\ rerun|with\ an\ exception)
    | ^\W*(?:error\W+)?(?:fail(?:ed|ures?)?|errors?)\W*$
    | ^(?-i:FAIL)\s+\S+(?:\s+\(?[\d.]+\ ?s\)?)?$ | \.{4}failed$
    | a\ complete\ log\ of | re-?run\ \w+\ (?:with|using)
    | ^(?:\S+\ ){0,2}for\ (?:more\ information|help|documentation)
    | ^\[error\]\ +(?:->|\[help|to\ see|please\ refer)
    | ^npm\ (?:err!|error)(?:\ (?:code|path|errno|syscall|command)|$)
    | above\ exception | ^-\ exit\ code
    | \b(?:encountered\ (?:an|one\ or\ more)\ errors?|something\ went\ wrong)\b[^:]*+$
""")
_ERROR = _any_of(r"""
      (?: ^ | [:\]=)>-]\s*+ | ^\d+:\d+\s++ | ^[^\w\s+]{1,3}\s*+ )
        (?: (?i:(?:fatal\ |internal\ |syntax\ |parse\ )?error|fatal|panic|critical)
            (?: \[[\w-]+\] | \ [A-Z]+\d+ | \ ?\([\w\ -]+\) )? (?: :(?!:) | \] | ! | \s\s )
          | (?:ERROR|FATAL|FAIL(?:URE|ED)?)\b(?![_=.]) )
    | ^(?:\w+\ )?(?:error|ERR!|Error)\ (?![=:]) | ^E\ {2,}\S | ^[Ee]:\  | \bERR_[A-Z_]+\]? \s
    | (?:^|:\ |^\W{1,3}\ ?|thread\ "[^"]*+"\ ) (?:[a-z]\w*+\.|\w++::)*+
    (?:[A-Z]\w*)?(?:Error|Exception|Failure)
        (?:\ \[\w+\])? (?::(?!:)|$)
    | \bpanicked\ at\b | ^Caused\ by: | \bundefined\ (?:reference|symbol) | ^Failure/Error
    | ^CMake\ Error
    | \bSegmentation\ fault | \bcore\ dumped | \bKilled\b | \bDATA\ RACE | \bAssertion\b.*\bfailed
    | (?i: :\ (?:(?:command\ )?not\ found$|permission\ denied|no\ such\ file|unbound\ variable)
         | no\ space\ left | out\ of\ memory | \bcould\ not\ resolve\ host )
    | ^[A-Z]{1,4}\d{3,4}\ \S | \^-*\^?\ SC\d+ | \*\*\*\ \w | \(HTTP\ [45]\d\d\) | ^curl:\ \(\d+\)
    | ^(?:Failed|Unable)\ (?:to|asserting)\ \w | ^[✖✗✘×]\s+\w
    | ^[\w\ ]{1,30}\ (?:failure|failed):\ \S | ^\*\ What\ went\ wrong
    | ^❌.*[^:]$ | \w(?<!expected)\ error:\ \S | ^No\ \w+\ found\b.*\b(?:exit|abort)
""")
_DETAIL = _any_of(r"""(?i)
      ^[\#\s]*+ (?: (?:expected|received|actual|got|want|wanted|left|right|but\ was)\b\s*+(?::|\S+$)
        | expect\( | assert(?:ion)?\b.*\bfailed | expected\b.*\b(?:to|but|got)\b | `.*'\ failed$ )
    | [,;]\ (?:want|expected|but\ got)\b
""")
_INSTRUCTION = _any_of(r"""(?i)
      \b(?:please|you\ (?:need\ to|must|should))
        \ (?:run|add|fix|update|commit|use|remove|sign|rebase)\b
    | \b(?:run|use)\b.{1,80}\bto\ (?:fix|update|format|regenerate)\b
""")
_ADVICE = _any_of(rf"""{_INSTRUCTION.pattern}
    | \bforgot\ to\b | \bdid\ you\ mean\b
    | ^would\ reformat | ^diff\ (?:--git|in)\  | \bfiles\ were\ modified\b
""")
_WARNING = re.compile(
    r"(?i)(?:^|[\s:\[(])(?:\w{0,30}warning|warn|note|notice|debug)(?:[:\]\[)]|\s\s)"
)
_LOCATION = _any_of(r"""
    (?<![\w./\\@~+-]) (?P<path> (?:[A-Za-z]:)?[\w./\\@~+-]++ )
      (?<!\.com)(?<!\.org)(?<!\.net)(?<!\.io)
    (?: :\[? | \((?=\d+(?:,\d+)?\))
      | "?,?\ line\ | :line\ ) (?P<line>[1-9]\d{0,6}+)(?!\w) (?:[:,]\d++)?[\])]?
""")
_FILE = re.compile(r"\w\.[A-Za-z][\w+]{0,9}$|(?:Docker|Make)file$")
_LIBRARY = _any_of(r"""
      site-packages | dist-packages | node_modules | \bnode:\w | \binternal/(?:process|modules)
    | <frozen
    | /rustc/ | \.cargo[/\\] | /usr/(?:lib|include|local|share)/ | hostedtoolcache | /pkg/mod/
    | /gems/
    | /lib/python\d | /sysdeps/ | /csu/ | \btesting\.go | /_temp/ | /_actions/
    | \bat\ (?:app//)?(?:java|jdk|sun|kotlin|System|org\.(?:junit|gradle|apache\.maven))\.
""")
_VARIES = re.compile(r"""(?<!\S)[^\s\d_/\\.]*+(?:[\d_/\\]|\.\w)\S*+|"[^"]*+"|`[^`]*+`|\B'[^']*+'""")


def may_alarm(line: str) -> bool:
    """A quick test, for the millions of lines that are never classified."""
    return any(map(line[:_READ].lower().__contains__, _ALARM_WORDS))


def says_what_to_do(line: str) -> bool:
    return bool(_INSTRUCTION.search(line[:_READ]))


def shape(line: str) -> str:
    """Equal for lines that differ only in numbers, paths, identifiers and quoted text."""
    return " ".join(_VARIES.sub("*", line[:160]).split())


def classify(line: str) -> Signal:
    prefix = _PREFIX.match(line[:_READ])
    body = line[prefix.end() if prefix else 0 :]
    start = body[:_READ]
    if VERDICT.match(line[:_READ]):
        return Signal(Kind.VERDICT, body)
    is_annotation = line.startswith((ANNOTATION, "::error"))
    if not is_annotation and _PASSES.search(start):
        return Signal(Kind.ROUTINE, body)
    location = _location(start)
    for pattern in _FAILED_TESTS:
        if found := pattern.match(start):
            return Signal(Kind.FAILED_TEST, body, found[1], location)
    kind = _kind(start, location)
    if is_annotation and kind not in (Kind.RELAY, Kind.SUMMARY):
        kind = Kind.ERROR
    elif kind in (Kind.PLAIN, Kind.LIBRARY) and _PROGRESS.match(start):
        kind = Kind.ROUTINE
    return Signal(kind, body, location=location)


def _kind(body: str, location: Location | None) -> Kind:
    is_error = _ERROR.search(body)
    # `file:1:2: words` is how compilers and linters complain, with or without the word "error".
    is_diagnostic = (
        location
        and body.startswith(location.path)
        and re.match(r"(?:[A-Z]+\d+ |\S+ \S+ )", location.rest)
    )
    if _SUMMARY.search(body) and not location and not re.match(r"E  |\w+Error", body):
        return Kind.SUMMARY
    only_exits = _EXITS.search(body) and not _ALARM.search(_GENERIC.sub("", body))
    if (only_exits or _RELAY.search(body)) and not re.match(r"E  |Assert", body):
        return Kind.RELAY
    warning = _WARNING.search(body)
    if is_error and not (warning and warning.start() < is_error.start() and "RACE" not in body):
        return Kind.ERROR
    if _ADVICE.search(body) and not warning:
        return Kind.ADVICE
    if warning or re.match(r"(?:\w+ )?WARN|npm warn", body):
        return Kind.WARNING
    if _DETAIL.search(body):
        return Kind.DETAIL
    if _LIBRARY.search(body):
        return Kind.LIBRARY
    if is_diagnostic and location and not location.rest.startswith(("in ", "required ")):
        return Kind.ERROR if re.search(r"\d[:,]\d+\)?:", body) else Kind.FRAME
    if location:
        return Kind.FRAME
    return Kind.ALARM if _ALARM.search(body) else Kind.PLAIN


def _location(body: str) -> Location | None:
    for found in _LOCATION.finditer(body):
        path = found["path"]
        is_address = path.startswith("//") and not path.startswith("///")
        if _FILE.search(path) and not is_address and not _LIBRARY.search(body[: found.end()]):
            return Location(path, int(found["line"]), body[found.end() :].lstrip(":- \t"))
    return None
