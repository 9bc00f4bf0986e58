"""Each parser that we wrote gives an answer or its own refusal, whatever it is given."""

import json
import subprocess
import sys
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from controller.domain.check import read_marker
from controller.domain.defuse import defuse
from controller.domain.diff import parse_hunks
from controller.domain.policy import ValidationPolicy
from controller.domain.policy_layers import parse_repository_file
from controller.domain.pull_request import Author
from controller.domain.validation import Validator
from controller.ingress import envelopes
from controller.ingress.routing import Router
from controller.reconcile import commands
from controller.steps.review.report import ReviewMarker
from tests.harness.warden import COMMANDS, STEPS


def texts(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=25).map("".join)


MARKDOWN = texts(
    "<!--", "-->", "`", "```", "\n", "\r\n", "- [x] ", "# ", "![", "](", ")", "@a", "fixes ", "#1"
)
NAMES = [
    "action",
    "repository",
    "full_name",
    "pull_request",
    "number",
    "check_run",
    "message",
    "data",
    "body",
]
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["opened", "rerequested", "created", "a/b", ""]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4)
    ),
)


@given(texts("fix", "(", ")", "!", ":", " ", "Revert ", '"', "✨"), MARKDOWN)
def test_title_and_description(title, body):
    verdict = Validator(ValidationPolicy(prefix="emoji"), (body[::2],)).judge(title, body, Author())
    assert verdict.suggested_title is None or "title" in verdict.failing


@given(MARKDOWN)
def test_defused_text_holds_no_comment_link_or_mention(text):
    safe = defuse(text)
    assert [active for active in ("<!--", "](", " @a", "fixes #1") if active in f" {safe}"] == []


@given(texts("@@ -1,2 +3,4 @@\n", "@@ -0,0 +1 @@\n", "+", "-", " ", "\\", "\n"))
def test_diff(patch):
    assert all(hunk.added <= set(hunk.span) for hunk in parse_hunks(patch))


@given(texts("<!-- pullwarden:v1:", "eJwDAAAAAAE=", "AAAA", " -->", "\n"))
def test_marker(text):
    assert read_marker(text, ReviewMarker) is None


@given(texts("@pullwarden", " review", " full", " dismiss", "\n", "> ", "`"))
def test_command(comment):
    assert commands.parse(comment, COMMANDS) is None or "@pullwarden" in comment.casefold()


@given(
    texts(
        "validation", "review", ": ", "\n", "  ", "- ", "&a ", "*a", "!!set ", "{", "}", "[", "? "
    )
)
def test_policy(text):
    parsed = parse_repository_file(text.encode(), "file")
    assert parsed.problem is None or parsed.problem.startswith("file")


@given(
    st.sampled_from(["pull_request", "check_run", "issue_comment", "merge_group", "status"]),
    JSON,
    st.booleans(),
)
def test_envelope(event, data, is_binary):
    attributes = {"ce-id": "1", "ce-source": "s", "ce-type": f"dev.knative.source.github.{event}"}
    with suppress(envelopes.Malformed):
        parsed = envelopes.from_relay(attributes if is_binary else {}, json.dumps(data).encode())
        assert all(work.key.repository == "a/b" for work in Router(1, STEPS).route(parsed))


HOSTILE = r"""
import base64, resource, zlib
from controller.reconcile import commands
from controller.domain import check, defuse, policy, policy_layers, secrets, validation
from tests.harness.warden import COMMANDS
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_DATA, (600_000_000,) * 2)

validator = validation.Validator(policy.ValidationPolicy(prefix="(a*)*b"))
key = "-----BEGIN PRIVATE KEY-----"
for unit in ("<!--", "a <!--", "`a", "[", "![](", "> ", "*a", "<a ", "fix.", "eyJ-", key):
    body = unit * (65_536 // len(unit))
    validator.judge(body[:256], body, validation.Author())
    defuse.defuse(body), secrets.mask(body), commands.parse("@pullwarden\n" + body, COMMANDS)

bomb = base64.b64encode(zlib.compress(b" " * 40_000_000)).decode()
assert check.read_marker(f"<!-- pullwarden:v1:{bomb} -->", policy.Policy) is None
laughs = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 99))
for text in (laughs, "[" * 900_000, "validation: {prefix: '((a{999}){999}){999}'}"):
    assert policy_layers.parse_repository_file(text.encode(), "file").problem
"""


def test_the_worst_inputs_finish_under_a_cap_on_memory_and_time():
    ran = subprocess.run([sys.executable, "-c", HOSTILE], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
