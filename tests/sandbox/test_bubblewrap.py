"""What only bubblewrap does: the host's toolchain, its refusals, and the ways that it fails."""

import json
import os
import re
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest

from controller.app import doctor, wiring
from controller.app.settings import Settings
from controller.domain.errors import InvalidConfiguration
from controller.sandbox.bubblewrap import Bubblewrap
from controller.sandbox.run import Ending, Limit, Run
from tests.harness.environment import policy_file
from tests.harness.process import eventually
from tests.harness.requirements import ROOT, program
from tests.harness.sandbox import VENV, archive, bubblewrap, installation_of

from .test_conformance import survivors

BASE = Path(sys.base_prefix)
PYTHON = Path(sys.executable).resolve()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (folder / name).symlink_to(content)
        else:
            (folder / name).write_text(content)
            (folder / name).chmod(0o755)
    return folder


def run(sandbox, command, tree=None):
    return sandbox.run(Run(archive(Path("tree.tar"), tree or {}), command, 60))


def built(**settings):
    return wiring.build_sandbox(Settings.load(**{"sandbox": "bubblewrap"} | settings))


def diagnosed(**settings):
    found = doctor.diagnose(Settings.load(**{"sandbox": "bubblewrap"} | settings), "sandbox")
    return {it.level: it.message for it in found}


def test_the_settings_make_it(monkeypatch, tmp_path):
    assert wiring.local_backends(Settings.load()).sandbox is None
    program("bwrap")
    write(tmp_path, {"one/bin/python": "echo shadowed", "two words/bin/tool": "echo tool"})
    monkeypatch.setenv("SANDBOX", " BubbleWrap ")
    monkeypatch.setenv("SANDBOX_VENV", str(VENV))
    monkeypatch.setenv("SANDBOX_FOLDERS", "one, ~/two words/")
    monkeypatch.setenv("SANDBOX_PROCESSES", "77")
    monkeypatch.setenv("HOME", str(tmp_path))
    sandbox = wiring.local_backends(Settings.load()).sandbox
    result = run(sandbox, "command -v python; tool; ulimit -p")
    assert result.output == f"{VENV}/bin/python\ntool\n77\n"


def test_ordinary_programs_find_what_they_expect(sandbox):
    command = "whoami >/dev/stdout; awk 'BEGIN {print 1}' >/dev/stderr; touch ~/a /dev/shm/a"
    result = run(sandbox, command)
    assert (result.status, result.output) == (0, "sandbox\n1\n")


@pytest.mark.parametrize("kind", ["linked", "copied", "through an alias", "through a shim"])
def test_a_venv_brings_its_interpreter_however_it_was_made(tmp_path, kind):
    folder = tmp_path / "private" / "venv"
    venv.create(folder, symlinks=kind != "copied")
    folder.parent.chmod(0o700)
    write(tmp_path, {"3.x": BASE, "local/bin/python3": PYTHON, "local/bin/other": "ours"})
    aliases = {"through an alias": f"3.x/bin/{PYTHON.name}", "through a shim": "local/bin/python3"}
    if alias := aliases.get(kind):
        (folder / "bin" / "python").unlink()
        (folder / "bin" / "python").symlink_to(tmp_path / alias)
        (folder / "pyvenv.cfg").write_text(f"home = {(tmp_path / alias).parent}\n")
    command = f"python -c 'import sys, zlib; print(sys.prefix)' && ! test -e {tmp_path}/*/*/other"
    result = run(bubblewrap(venv=folder), command)
    assert (result.status, result.output) == (0, f"{folder}\n")


@pytest.mark.parametrize(("project", "root"), [("", "src"), ("libs/a b", "src"), ("", None)])
def test_an_editable_install_imports_the_tree_and_not_the_checkout(tmp_path, project, root):
    checkout, module = tmp_path / "checkout", str(Path(project, root or "", "shop.py"))
    write(checkout, {".git/HEAD": "", module: "print('checkout')"})
    venv.create(checkout / ".venv", symlinks=True)
    origin = {"url": (checkout / project).as_uri(), "dir_info": {"editable": True}}
    installed = {
        "shop-1.dist-info/direct_url.json": json.dumps(origin),
        "other-1.dist-info/direct_url.json": "{",
        "shop.pth": f"{checkout / project / root}\n" if root else "import sys\n",
    }
    write(next(checkout.glob(".venv/lib/*/site-packages")), installed)
    tree = {module: "print('tree')", "tests/test.py": "import shop"}
    result = run(bubblewrap(venv=checkout / ".venv"), "python tests/test.py", tree)
    assert result.output == "tree\n"


def test_node_finds_its_modules_and_the_trees_own_packages(tmp_path):
    checkout = {
        "node_modules/left/index.js": "module.exports = 'dependency'",
        "node_modules/.bin/tool": "echo tool",
        "node_modules/@shop/cart": Path("../../packages/cart"),
        "packages/cart/index.js": "module.exports = 'checkout'",
    }
    modules = write(tmp_path / "checkout", checkout) / "node_modules"
    tree = {
        "packages/cart/index.js": "module.exports = 'tree'",
        "test/a.mjs": "import a from 'left'; import b from '@shop/cart'; console.log(a, b)",
    }
    sandbox = bubblewrap(venv=None, node_modules=modules, folders=[installation_of("node")])
    result = run(sandbox, "node test/a.mjs; tool; node_modules/.bin/tool", tree)
    assert result.output == "dependency tree\ntool\ntool\n"


def test_go_finds_its_root_and_its_module_cache(tmp_path):
    cache = write(tmp_path / "mod", {"cache/download/list": ""})
    result = run(bubblewrap(folders=[installation_of("go"), cache]), "go env GOMODCACHE GOPROXY")
    assert result.output == f"{cache}\noff\n"


def test_a_folder_is_read_only_and_roots_files_in_it_stay_unread(tmp_path):
    folder = write(tmp_path / "tools", {"open": "open\n", "closed": "closed\n"})
    folder.chmod(0o777)
    (folder / "closed").chmod(0o600 if os.geteuid() == 0 else 0)
    result = run(bubblewrap(folders=[folder]), f"cd {folder}; cat open closed 2>&-; touch new")
    assert result.output.startswith("open\ntouch: ")
    assert not (folder / "new").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sandbox_folders": "/"}, "could read every file"),
        ({"sandbox_folders": "~"}, "could read the home folder"),
        ({"sandbox_node_modules": "link-to-home"}, "could read the home folder"),
        ({"sandbox_node_modules": "node_modules"}, "is a link to .*data"),
        ({"sandbox_folders": "~/.ssh"}, "could read your keys"),
        ({"sandbox_folders": "data", "cache_dir": "data"}, "could read the cache"),
        ({"sandbox_folders": "data", "database_url": "sqlite:///data/db"}, "the database"),
        ({"sandbox_folders": "data", "github_token_file": "data/key"}, "GITHUB_TOKEN_FILE"),
        ({"sandbox_folders": "data", "_env_file": Path("data/key")}, "could read the settings"),
        ({"sandbox_folders": "checkout"}, "is a git checkout"),
        ({"sandbox_folders": "absent"}, "SANDBOX_FOLDERS: .*absent is not a folder"),
        ({"sandbox_venv": "data"}, "has no working bin/python"),
        ({"sandbox_venv": "forged"}, "is not a Python installation"),
        ({"sandbox": "docker"}, "SANDBOX.*bubblewrap"),
    ],
)
def test_a_folder_that_exposes_too_much_is_refused(monkeypatch, tmp_path, settings, message):
    files = {
        "home/.ssh/key": "",
        "link-to-home": tmp_path / "home",
        "node_modules": Path("data"),
        "data/key": "",
        "data/bin/program": "",
        "checkout/.git/HEAD": "",
        "forged/bin/python": tmp_path / "data/bin/program",
    }
    write(tmp_path, files)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with pytest.raises(InvalidConfiguration, match=message):
        built(**settings)


def test_runs_take_turns(tmp_path):
    sandbox, tree = bubblewrap(concurrent_runs=1), archive(tmp_path / "tree.tar", {})
    one = Run(tree, "date +%s%N; sleep 0.1; date +%s%N", 60)
    with ThreadPoolExecutor(3) as threads:
        spans = sorted(it.output.split() for it in threads.map(sandbox.run, [one] * 3))
    assert all(first[1] < second[0] for first, second in pairwise(spans))


def test_a_tree_larger_than_the_disk_is_a_fault():
    result = run(bubblewrap(disk_megabytes=1), "true", {"large": "x" * 2_000_000})
    assert (result.ending, "SANDBOX_DISK_MEGABYTES" in result.problem) == (Ending.FAULT, True)


def test_a_controller_that_is_killed_takes_its_sandbox_along(tmp_path):
    program("bwrap")
    name, tools = f"9.{os.getpid()}1234", write(tmp_path / "tools", {"file": ""})
    source = f"""
from pathlib import Path
from controller.sandbox.bubblewrap import Bubblewrap, Limits, Run, Toolchain
sandbox = Bubblewrap(Toolchain.find(folders=[Path("{tools}")]), Limits())
sandbox.run(Run(Path("{archive(tmp_path / "tree.tar", {})}"), "n={name}; sleep ${{n}}5", 60))
"""
    with subprocess.Popen([sys.executable, "-c", source], cwd=ROOT) as controller:
        eventually(lambda: survivors(f"{name}5"))
        controller.kill()
    eventually(lambda: not survivors(name), seconds=5)


def test_doctor_runs_a_test_that_passes_and_one_that_fails(tmp_path):
    program("bwrap")
    passed = "in bubblewrap, a sound test passed and a faulty one failed"
    policy = policy_file(tmp_path, "sandbox: {test: 'pytest {path}'}")
    assert diagnosed(sandbox_venv=VENV, policy_file=policy) == {"ok": passed}
    assert "`sandbox.test`" in diagnosed()["warning"]


def test_doctor_finds_a_python_that_does_not_start(tmp_path):
    program("bwrap")
    folder = write(tmp_path / "venv", {"bin/python": "echo no encodings; exit 1"})
    assert diagnosed(sandbox_venv=folder)["error"].endswith("1, not 0. It printed: no encodings")


def test_doctor_finds_proofs_required_with_no_sandbox(tmp_path):
    policy = policy_file(tmp_path, "review: {proofs: require}")
    assert "set SANDBOX" in diagnosed(sandbox="off", policy_file=policy)["error"]


@pytest.mark.parametrize(
    ("printed", "remedy"),
    [
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_restrict"),
        ("setting up uid map: Permission denied", "apparmor_restrict"),
        ("Creating new namespace failed: Operation not permitted", "seccomp"),
        ("No permissions to create new namespace, likely because the kernel", "seccomp"),
        ("Unknown option --disable-userns", "0.8 or later"),
        ("Something new", "could not be set up"),
    ],
)
def test_doctor_names_the_remedy_when_bwrap_fails(monkeypatch, printed, remedy):
    with TemporaryDirectory(dir="/tmp") as folder:  # Where nobody can reach it.
        write(Path(folder), {"bwrap": f"#!/bin/sh\necho 'bwrap: {printed}' >&2; exit 1"})
        Path(folder).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        error = diagnosed()["error"]
    assert remedy in error
    assert printed in error


def test_nothing_runs_without_bwrap_or_without_linux(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run(built(), f"echo >{tmp_path}/ran")
    assert (result.ending, (tmp_path / "ran").exists()) == (Ending.FAULT, False)
    assert "apt-get install bubblewrap" in diagnosed()["error"]
    settings = Settings.load(sandbox="bubblewrap")
    monkeypatch.setattr("controller.sandbox.bubblewrap.sys", SimpleNamespace(platform="darwin"))
    assert "virtual machine" in doctor.diagnose(settings, "sandbox")[-1].message


def test_the_docs_name_the_limits_that_it_cannot_enforce():
    page = (ROOT / "docs" / "sandbox.md").read_text()
    unenforced = re.findall(r"^\| ([^|]+) \|[^|]*\| \*\*No", page, re.MULTILINE)
    assert {it.casefold() for it in unenforced} == {
        it.casefold() for it in Bubblewrap.cannot_enforce
    }
    assert all(f"| {it} |".casefold() in page.casefold() for it in Limit)


def test_a_run_that_gets_no_turn_ends_as_a_fault(monkeypatch):
    monkeypatch.setattr("controller.sandbox.slots.WAIT_SECONDS", 0)
    sandbox = bubblewrap(concurrent_runs=1)
    with sandbox._slots.taking_one():
        result = run(sandbox, "true")
    assert result.ending is Ending.FAULT and "SANDBOX_CONCURRENT_RUNS" in result.problem
    assert run(sandbox, "echo ran").output == "ran\n"
