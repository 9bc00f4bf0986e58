import subprocess
import sys
import tempfile

import pytest

from controller.reviewer.analysis.analyse import ANALYSERS, Impact, analyse
from controller.reviewer.analysis.analyser import Analyser
from tests.reviewer.analysis.changes import change, defects, run
from tests.reviewer.analysis.test_workflows import INJECTED, WORKFLOW

BUGGY = change("a.py", "raise SystemExit\nbug()\n")
ITS_DEFECTS = {("a.py", 2, "F821"), ("a.py", 2, "unreachable")}


@pytest.fixture
def warm_analysers():
    """Here, each analysis starts its processes."""


def test_no_code_runs_and_no_settings_of_the_pr_take_effect(tmp_path, monkeypatch):
    marker = tmp_path / "ran"
    code = f"open({str(marker)!r}, 'w').close()"
    modules = ("pylint.py", "sitecustomize.py", "astroid/__init__.py", "json.py", "plugin.py")
    (tmp_path / "sitecustomize.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(marker))
    analysis = run(
        BUGGY,
        change(WORKFLOW, INJECTED.replace('}}"', '}}" # zizmor: ignore[template-injection]')),
        change("quiet.py", "# ruff: noqa\n# pylint: skip-file\nraise SystemExit\nbug()\n"),
        *(change(module, code + "\n") for module in modules),
        change("ruff.toml", "lint.ignore = ['ALL']\n"),
        change(".pylintrc", f"[MAIN]\ninit-hook={code}\ndisable=all\n"),
        change(".github/zizmor.yml", "rules:\n  template-injection:\n    disable: true\n"),
        change(".gitignore", "*\n"),
        base={"pylintrc": f"[MAIN]\ninit-hook={code}\nload-plugins=plugin\noutput={marker}\n"},
    )
    assert not marker.exists()
    assert defects(analysis) == ITS_DEFECTS | {
        (WORKFLOW, 8, "template-injection"),
        ("quiet.py", 4, "F821"),
        ("quiet.py", 4, "unreachable"),
    }
    assert analysis.ran == ("ruff", "pylint", "detect-secrets", "zizmor")
    assert analysis.messages(*Impact) == ()


def test_nothing_is_written_outside_the_folder_or_left_behind(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    paths = ("../../out.py", str(tmp_path / "absolute.py"))
    analysis = run(*(change(path, "bug()\n") for path in paths))
    assert defects(analysis) == {(path, 1, "F821") for path in paths}
    assert list(tmp_path.rglob("*")) == [scratch]


def test_a_failed_analyser_is_reported_and_stops_nothing():
    absent = Analyser("absent", bool, lambda _, folder, __: folder.run_program("no-such-tool", []))
    analysis = analyse([BUGGY], lambda _: None, analysers=[absent, ANALYSERS[0]])
    assert (analysis.ran, analysis.messages(*Impact)) == (("ruff",), ("absent is not installed.",))
    assert defects(analysis) == {("a.py", 2, "F821")}


def test_a_slow_analyser_is_stopped():
    analysis = run(BUGGY, only="pylint", seconds=0.01)
    assert (analysis.ran, analysis.messages(*Impact)) == ((), ("pylint did not finish in 0.01 s.",))


def test_importing_loads_no_analyser():
    probe = "import sys, controller.reviewer.analysis.analyse; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"pylint", "astroid", "detect_secrets", "ruff"} & set(loaded)
