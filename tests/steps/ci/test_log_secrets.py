"""No secret, escape or workflow command in a log reaches any field of its excerpt."""

import base64
import random

import pytest

from controller.steps.ci.log.excerpt import excerpt
from controller.steps.ci.log.lines import LONGEST_LINE
from tests.harness.ci_logs import action, of, step

VALUE = "Zq7xW3vK9mT2"
TOKEN = "ghp_" + VALUE * 3
KEY = base64.encodebytes(random.Random(1).randbytes(180)).decode().split()
BEGIN, END = (f"-----{it} RSA PRIVATE KEY-----" for it in ("BEGIN", "END"))


def leaks(found, secret=VALUE):
    everything = found.model_dump_json()
    return any(secret[at : at + 6] in everything for at in range(len(secret) - 5))


@pytest.mark.parametrize(
    "text",
    [
        TOKEN,
        f"{TOKEN[:9]}\x1b[31m{TOKEN[9:]}",
        f"using\x1b[1m{TOKEN}",
        f"{TOKEN[:9]}\0\u200b{TOKEN[9:]}",
        f"https://bot:{VALUE}@git.example/a",
        f"https://{VALUE}@git.example/a",
        f"postgres://app:p@ss{VALUE}@db/a",
        f"postgres://app:a/{VALUE}@db/a",
        f"https://files.example/a?sig={VALUE}&b=1",
        f"https://files.example/a?access_token={VALUE}",
        f"Authorization: Basic {VALUE}",
        f'{{"authorization": "Bearer {VALUE}"}}',
        f"-H 'X-Api-Key: {VALUE}'",
        f"curl -u bot:{VALUE}",
        f"DB_PASSWORD={VALUE}",
        f"export AWS_SECRET_ACCESS_KEY='a {VALUE}'",
        f'{{"client_secret":"{VALUE}"}}',
        f"login --password {VALUE}",
        f"//npm.example/:_authToken={VALUE}",
        f"::add-mask::{VALUE}",
        f"mysql -uroot -p{VALUE} shop",
        f"docker login -u bot -p {VALUE} images.example",
        f"mvn verify -Dsonar.login={VALUE}",
        f"sshpass -p {VALUE} ssh host",
        f"machine git.example login bot password {VALUE}",
        f"aws configure set aws_secret_access_key {VALUE}",
        f"npm config set //npm.example/:_authToken {VALUE}",
        f"<password>{VALUE}</password>",
        f"[('password', '{VALUE}')]",
        f'{{"name": "DB_PASSWORD", "value": "{VALUE}"}}',
    ],
)
def test_a_secret_is_masked_in_every_field(text):
    found = of(
        step(f"deploy {text}", f"a.py:1:1: error: bad {text}", f"FAILED t.py::test[ {text} ]"),
        step("fetch", f"error: ETIMEDOUT {text}"),
    )
    assert "[masked]" in found.text
    assert not leaks(found)
    assert not leaks(of(step("fetch", f"error: ETIMEDOUT {text}")))


@pytest.mark.parametrize(
    "reveals",
    [
        step("deploy", status=0, env=[f"DEPLOY_TOKEN: {VALUE}"]),
        step("deploy", status=0, env=[f"SIGNING_KEY: first line\n{VALUE}"]),
        action("acme/login@v1", inputs=[f"password: {VALUE}"]),
    ],
)
def test_the_value_of_a_secret_variable_is_masked_wherever_it_appears(reveals):
    found = of(step("login", f"error: {VALUE} was refused"), reveals)
    assert found.headline == "error: [masked] was refused"


@pytest.mark.parametrize(
    "line",
    [
        "error: mkdir -p build2024 failed",
        "error: mysql -P3306 --protocol tcp refused",
        "error: the password is wrong, and the token expired",
        "error: Unexpected token T_STRING",
        "error: no column in ('token', 'created_at')",
    ],
)
def test_what_only_resembles_a_secret_is_kept(line):
    assert of(step("./ci", line)).headline == line


def test_the_callers_secrets_are_masked():
    found = of(step("login", f"error: {VALUE[:5]}\x1b[0m{VALUE[5:]}"), known=[VALUE])
    assert found.headline == "error: [masked]"
    phrase = f"token=abcd {VALUE}"
    assert not leaks(of(step("login", f"error: {phrase}"), known=[phrase]))


@pytest.mark.parametrize(
    "lines",
    [
        [BEGIN, *KEY, END],
        [f"#7 0.412 {it}" for it in (BEGIN, *KEY, END)],
        KEY,
        ["\\n".join([BEGIN, *KEY, END])],
    ],
)
def test_a_private_key_is_masked_to_its_last_line(lines):
    found = of(step("cat key", *lines, "error: bad key"))
    assert not any(leaks(found, it) for it in KEY)
    assert found.headline == "error: bad key"


@pytest.mark.parametrize("secret", [TOKEN, f"https://bot:{VALUE}@a.example", f"{VALUE} {VALUE}"])
def test_a_cut_through_a_secret_leaves_none_of_it(secret):
    for end in (260, 560, 700, LONGEST_LINE):
        line = "error: ".ljust(end - 21, ".") + f" {secret} " + "and more " * 100
        assert not leaks(excerpt([line.encode()], [f"{VALUE} {VALUE}"]))


@pytest.mark.parametrize(
    "line",
    [
        "SyntaxError: Unexpected token: punc",
        "token = read_token(path)",
        "src/token.py:12: error: bad secret",
        "persist-credentials: false",
        "TOKEN_FILE=/run/token",
        "git@git.example:acme/shop.git",
        "0123456789abcdef" * 4,
    ],
)
def test_what_only_mentions_a_secret_is_left(line):
    assert line in of(step("./ci", line)).text


def test_workflow_commands_and_escapes_are_disarmed():
    lines = [
        "  ::stop-commands::x",
        "a.py:1:1: error: ::warning::y ##[add-path]z \x1b]0;t\x07\x9b2J",
    ]
    found = of(step("echo\n::group::a", *lines))
    for field in (found.text, found.headline, found.command, found.places[0].message):
        assert "##[" not in field
        assert all(it.isprintable() and not it.strip().startswith("::") for it in field.split("\n"))
    assert "stop-commands" in found.text
