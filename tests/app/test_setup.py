import html
import json
import queue
import re
import shlex
import stat
import subprocess
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from ruamel.yaml import YAML

from controller.github.app import install_url
from tests.harness.environment import policy_file
from tests.harness.process import bare_environment
from tests.harness.requirements import ROOT, program
from tests.standins.github import GitHub
from tests.standins.github.manifests import ManifestFlow
from tests.standins.openapi import disagreements


@pytest.fixture
def flow(github):
    return ManifestFlow(github)


def browse(url):
    return requests.get(url, timeout=30)


def create_on_github(start_url):
    """Post the page's form as a browser would, and return where GitHub sends it back to."""
    page = browse(start_url).text
    action, manifest = (
        html.unescape(re.search(f'{name}="(.*?)"', page)[1]) for name in ("action", "value")
    )
    reply = requests.post(action, {"manifest": manifest}, allow_redirects=False, timeout=30)
    assert reply.status_code == 302, reply.text
    return reply.headers["location"]


@pytest.fixture
def env(github, tmp_path):
    database, cache = f"sqlite:///{tmp_path}/store.db", str(tmp_path / "cache")
    settings = {"DATABASE_URL": database, "CACHE_DIR": cache, "AGENT_MODEL": "none"}
    return {"GITHUB_API_URL": github.url, **settings}


@pytest.fixture
def setup(cli, env, flow, monkeypatch):
    def run(*arguments, on_return=browse, **variables):
        opened = queue.Queue()
        monkeypatch.setattr(webbrowser, "open", opened.put)
        monkeypatch.setattr("controller.app.setup_callback._TIMEOUT_SECONDS", 20)
        with ThreadPoolExecutor() as threads:
            person = threads.submit(lambda: on_return(create_on_github(opened.get(timeout=20))))
            result = cli("setup", *arguments, env=env | variables)
            person.result()
        return result

    return run


def is_private(name):
    return stat.S_IMODE(Path(name).stat().st_mode) == 0o600


def test_the_plainest_app_only_reads_and_reports(setup, flow, github, cli, env):
    result = setup()
    assert result.exit_code == 0, result.output
    reads = dict.fromkeys(("metadata", "contents", "pull_requests"), "read")
    assert (github.permissions, github.events) == (reads | {"checks": "write"}, [])
    assert f"{github.origin}/apps/pullwarden/installations/new" in result.stdout
    assert is_private(".env")
    assert "signed in as the App pullwarden" in cli("doctor", env=env).stdout


def test_features_add_their_rights_and_no_secret_is_printed(setup, flow, github):
    features = ("--autofix", "--apply", "--merge-queue", "--name", 'a"><b>')
    result = setup("--org", "acme", "--webhook-url", "https://pw.example", *features)
    assert result.exit_code == 0, result.output
    assert (flow.organisation, flow.manifest["name"]) == ("acme", 'a"><b>')
    assert flow.manifest["hook_attributes"]["url"] == "https://pw.example/webhooks/github"
    writes = {name for name, level in github.permissions.items() if level == "write"}
    assert writes == {"checks", "contents", "pull_requests"}
    assert {"merge_group", "issue_comment"} < set(github.events)
    for secret in (github.webhook_secret, github.private_key.splitlines()[1]):
        assert secret in Path(".env").read_text()
        assert secret not in result.output


def test_an_app_for_the_dashboard_signs_people_in(setup, github, cli, env):
    result = setup("--dashboard-url", "https://pw.example/", "--operators", " Olga, @bob")
    assert result.exit_code == 0, result.output
    assert github.oauth.callback_urls == ["https://pw.example/sign-in/github/callback"]
    assert github.oauth.client_secret not in result.output
    for said in (result.stdout, cli("doctor", env=env).stdout):
        assert "GitHub takes the client's id and secret" in said
        assert "the operators are olga, bob" in said


def test_an_app_for_ci_reads_it_and_can_re_run_nothing(setup, flow, github):
    result = setup("--ci", "--webhook-url", "https://pw.example")
    assert (github.permissions["actions"], github.permissions["statuses"]) == ("read", "read")
    assert set(github.events) == {"pull_request", "status", "workflow_run"}
    assert (result.exit_code, "set ci.enabled" in result.stdout) == (0, True)


def test_an_app_for_autofix_alone_hears_undo(setup, flow, github):
    setup("--autofix", "--webhook-url", "https://pw.example")
    assert (github.permissions["issues"], "issue_comment" in github.events) == ("read", True)


def test_enterprise_server_and_a_kubernetes_secret(setup, tmp_path):
    with GitHub(tmp_path, api_prefix="/api/v3") as server:
        ManifestFlow(server)
        result = setup("--kubernetes", "--format", "json", GITHUB_API_URL=server.url)
    assert "/github-apps/pullwarden/" in json.loads(result.stdout)["install_url"]
    assert (result.exit_code, disagreements(server.requests)) == (0, [])
    keys = YAML(typ="safe").load(Path("github-secret.yaml"))["stringData"]
    assert (keys["app-id"], keys["private-key"]) == ("4242", server.private_key)
    assert keys["webhook-secret"] and is_private("github-secret.yaml")


@pytest.mark.parametrize(
    "features",
    [(), ("--autofix", "--review", "--dashboard-url", "https://pw.example", "--operators", "a,b")],
)
def test_the_chart_accepts_the_values_that_it_prints(setup, tmp_path, features):
    printed = re.search(r"helm install (.*)", setup("--kubernetes", *features).stdout)[1]
    rendered = subprocess.run(
        [program("helm"), "template", *shlex.split(printed)],
        cwd=ROOT,
        env=bare_environment(tmp_path, {}),
        capture_output=True,
        text=True,
    )
    assert rendered.returncode == 0, rendered.stderr
    saved = YAML(typ="safe").load(Path("github-secret.yaml"))["stringData"]
    assert ("client-secret" in saved, "client-secret" in rendered.stdout) == (bool(features),) * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--force"),
        (("--output", "absent/.env"), "cannot write"),
        (("--org", "a/b"), "--org"),
        (("--webhook-url", "pw.example"), "https://HOST"),
        (("--dashboard-url", "https://pw.example/path"), "with no path"),
        (("--force", "--operators", "olga"), "needs --dashboard-url"),
        (("--force", "--operators", "acme/sre"), "not teams"),
    ],
)
def test_what_would_fail_later_fails_before_any_app_exists(cli, env, arguments, message):
    Path(".env").write_text("PORT=1\n")
    result = cli("setup", "--no-browser", *arguments, env=env)
    assert (result.exit_code, result.stdout, Path(".env").read_text()) == (2, "", "PORT=1\n")
    assert message in result.stderr


def test_force_replaces_a_file_with_a_private_one(setup):
    Path(".env").write_text("PORT=1\n")
    assert setup("--force").exit_code == 0
    assert is_private(".env") and "PORT=1\n" not in Path(".env").read_text()


def test_the_key_survives_a_wrong_state_an_outage_and_a_file_that_appears(setup, flow):
    def on_return(url):
        assert (browse(f"{url}x").status_code, len(flow.codes)) == (400, 1)
        flow.outages = 1
        assert "Reload" in browse(url).text
        Path(".env").write_text("PORT=1\n")
        assert "Install it" in browse(url).text

    result = setup("--format", "json", on_return=on_return)
    kept = json.loads(result.stdout)["file"]
    assert Path(".env").read_text() == "PORT=1\n"
    assert is_private(kept) and "PRIVATE KEY" in Path(kept).read_text()


def test_doctor_fails_an_app_that_nobody_installed(setup, github):
    github.installations.clear()
    result = setup("--install-wait", "0")
    assert (result.exit_code, "installed nowhere" in result.stdout) == (1, True)


def test_doctor_asks_for_contents_write_once_a_policy_allows_apply(cli, variables, tmp_path):
    policy = policy_file(tmp_path, "review: {allowApply: true}")
    result = cli("doctor", env=variables(POLICY_FILE=policy))
    assert (result.exit_code, "add: permission contents: write" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("api", "page"),
    [
        ("https://api.github.com", "https://github.com/apps/warden"),
        ("https://api.octocorp.ghe.com", "https://octocorp.ghe.com/apps/acme/warden"),
        ("https://git.example/api/v3", "https://git.example/github-apps/warden"),
    ],
)
def test_each_kind_of_github_has_its_own_install_url(api, page):
    assert install_url(api, "acme", "warden") == f"{page}/installations/new"
