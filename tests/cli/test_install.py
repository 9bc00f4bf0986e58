import sys
import zipfile
from pathlib import Path
from subprocess import run

from tests.harness.requirements import ROOT


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    packed = set(map(Path, zipfile.ZipFile(wheel).namelist()))
    files = (path for path in (ROOT / "controller").rglob("*.*") if path.suffix != ".pyc")
    assert {path.relative_to(ROOT) for path in files} - packed == set()
