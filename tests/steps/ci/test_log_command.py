"""`pullwarden ci LOG`."""

import gzip
import json

import pytest
from typer.testing import CliRunner

from controller.cli.app import app
from tests.harness.ci_logs import log, step

LOG = log(step("make", "src/a.c:3:1: error: unknown type", status=2))


def ci(*arguments, piped=None):
    return CliRunner().invoke(app, ["ci", *map(str, arguments)], piped, catch_exceptions=False)


def test_a_file_and_standard_input_give_the_same_text(tmp_path):
    (file := tmp_path / "job.log").write_bytes(LOG)
    done = ci(file)
    assert done.exit_code == 0
    assert done.output.startswith("✗ src/a.c:3:1: error: unknown type\n  At: src/a.c:3\n")
    assert ci("-", piped=LOG).output == ci(piped=LOG).output == done.output


def test_json_has_the_excerpt_and_no_cause():
    found = json.loads(ci("--format", "json", piped=LOG).output)
    assert "Failed step: Run make\nsrc/a.c:3:1: error" in found["excerpt"]
    assert (found["cause"], found["exit_status"]) == (None, 2)
    assert found["places"] == [{"path": "src/a.c", "line": 3, "message": "error: unknown type"}]


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing.log", "No such file"), ("", "Is a directory"), ("job.gz", "is compressed")],
)
def test_what_is_not_a_log_is_named(tmp_path, name, message):
    (tmp_path / "job.gz").write_bytes(gzip.compress(LOG))
    done = ci(tmp_path / name)
    assert (done.exit_code, message in done.output) == (2, True)
