"""The benchmark itself, on a repository with one fix of each kind."""

import sys

import pytest
import yaml
from typer.testing import CliRunner

from controller.git.command import git
from controller.git.local import SIGNATURE
from tests.harness.requirements import program

from . import __main__ as command
from . import languages, scoring

HEADER = "const test = require('node:test')\nconst { equal } = require('node:assert')\n"


def commit(clone, subject, source, test):
    (clone / "cart.js").write_text(f"module.exports = {source}\n")
    (clone / "test/cart.test.js").write_text(f"{HEADER}const cart = require('../cart')\n{test}\n")
    git(clone, "add", ".")
    git(clone, "commit", "-m", subject, environment=SIGNATURE)
    return git(clone, "rev-parse", "HEAD").decode().strip()


def test_confirms_fixes_without_the_judge_and_reports_its_miss(tmp_path, monkeypatch):
    for name in ("bwrap", "node", "unshare"):
        program(name)
    clone, listing = tmp_path / "acme/cart", tmp_path / "fixes.yaml"
    (clone / "test").mkdir(parents=True)
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "venv").symlink_to(sys.prefix)
    git(clone, "init")
    commit(clone, "Add a cart", "{ size: 1 }", "")
    found = commit(clone, "Fix the size", "{ size: 0 }", "test('size', () => equal(cart.size, 0))")
    # Without this fix the file fails while it loads, which is no proof.
    missed = commit(clone, "Fix the tax", "{ tax: 2 }", "equal(cart.tax, 2)\ntest('tax', () => {})")
    commit(clone, "Fix a name", "{ vat: 2 }", "test('shows nothing', () => {})")
    tip = commit(clone, "Fix the fee", "{ fee: 1 }", "test('fee', () => equal(cart.fee, 2))")
    listing.write_text(yaml.safe_dump({"acme/cart": {"part": "held-out", "tip": tip}}))
    for kind in set(languages.JAVASCRIPT.wrong_tests) - {"always failing"}:
        monkeypatch.delitem(languages.JAVASCRIPT.wrong_tests, kind)

    def run(name, argument):
        words = [name, str(tmp_path), argument, "--listing", str(listing)]
        return CliRunner().invoke(command.app, words, catch_exceptions=False)

    run("choose", "acme/cart")
    project = yaml.safe_load(listing.read_text())["acme/cart"]
    assert list(project["fixes"]) == [missed, found]
    assert project["dropped"] == {"fails with the fix": 1, "passes without the fix": 1}

    scored = run("score", "held-out")
    assert scored.stdout.splitlines()[-2:] == [
        "| real | 1 of 2 | 95% or more **missed** | 1 not-loaded |",
        "| always failing | 0 of 2 | 0 | 2 fails-before |",
    ]
    assert scored.exit_code == 1


@pytest.mark.parametrize(
    ("kind", "verdict", "is_met"),
    [
        ("passing", "reproduced", False),
        ("passing", "not run", False),
        ("flaky", "reproduced", True),
    ],
)
def test_a_wrong_test_must_be_run_and_only_a_coin_may_be_reproduced(kind, verdict, is_met):
    assert scoring.table([("real", "reproduced"), (kind, verdict)])[1] == is_met


def test_a_new_case_keeps_its_test_and_the_helpers():
    kept = "import pytest\n\n@pytest.mark.parametrize('n', [1, 2])\ndef test_new(n):\n    pass"
    source = f"{kept}\n\nclass TestOld:\n    def test_old(self):\n        pass\n\nLIMIT = 1\n"
    assert languages.PYTHON.only_tests_on({3}, source.encode()) == f"{kept}\n\nLIMIT = 1\n"
