"""A test that lacks a program skips and names it. In CI, that is a failure."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NODE_MODULES = ROOT / "tests" / "node_modules"
OCTOKIT = NODE_MODULES / "@octokit"


def lacking(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def program(name):
    debians = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    folders = [str(ROOT / ".tools" / "bin"), os.environ["PATH"], "/usr/sbin", *debians]
    return shutil.which(name, path=os.pathsep.join(folders)) or lacking(name)


def npm_package(name):
    return NODE_MODULES / name if (NODE_MODULES / name).exists() else lacking(f"npm's {name}")
