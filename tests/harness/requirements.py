"""A test that lacks a program skips and names it. In CI, that is a failure."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OCTOKIT = ROOT / "tests" / "node_modules" / "@octokit"


def lacking(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def program(name):
    return shutil.which(name) or lacking(name)


def npm_package(name):
    return OCTOKIT / name if (OCTOKIT / name).exists() else lacking(f"npm's @octokit/{name}")
