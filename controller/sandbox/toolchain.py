"""Which of this machine's folders a bubblewrap sandbox may read, and how programs find them there.

Nothing here runs a program from those folders: they are only looked at.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from controller.domain.errors import InvalidConfiguration

# Node looks for `node_modules` in each parent folder, so nothing is mounted beneath the tree,
# where a pull request's symbolic links could redirect the mount.
WORK = Path("/tmp/pullwarden-sandbox")
TREE = WORK / "tree"
NODE_MODULES = WORK / "node_modules"

_SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")))
_SYSTEM_PATH = tuple(map(Path, ("/usr/local/bin", "/usr/bin", "/bin")))
_MAX_LINKS = 40  # As many as Linux follows.
# A socket can be connected to even on a read-only mount.
_KERNEL_AND_SOCKETS = ("/proc", "/sys", "/dev", "/run")
_KEYS_AT_HOME = (".ssh", ".gnupg", ".aws", ".kube", ".docker", ".config/gcloud", ".config/gh")


@dataclass
class Toolchain:
    mounts: dict[Path, Path] = field(default_factory=dict)  # The host's folder, by its path inside.
    links: dict[Path, Path] = field(default_factory=dict)  # Symbolic links, and their targets.
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def find(
        cls,
        venv: Path | None = None,
        node_modules: Path | None = None,
        folders: Sequence[Path] = (),
        private: Mapping[Path, str] = {},
    ) -> Self:
        """`private` says what each of the controller's own paths is. No mount may expose one."""
        found = cls()
        found._add_system()
        programs = []
        if venv:
            venv = _named(venv, "SANDBOX_VENV")
            found._add_venv(venv)
            programs.append(venv / "bin")
        if node_modules:
            found._add_node_modules(_named(node_modules, "SANDBOX_NODE_MODULES"))
            programs.append(NODE_MODULES / ".bin")
        for folder in (_named(it, "SANDBOX_FOLDERS") for it in folders):
            found._mount(folder)
            programs.append(folder / "bin")
            if (folder / "cache" / "download").is_dir():
                found.environment["GOMODCACHE"] = str(folder)
        for source in found.mounts.values():
            _refuse_exposure(source, private)
        found._search("PATH", [*programs, *_SYSTEM_PATH])
        # The Python of a runner's tool cache may find its own library only through this.
        libraries = map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
        found._search("LD_LIBRARY_PATH", filter(found._shows, libraries))
        return found

    def _add_system(self) -> None:
        for path in _SYSTEM:
            if path.is_symlink():
                self.links[path] = path.readlink()
            elif path.is_dir():
                self.mounts[path] = path

    def _add_venv(self, venv: Path) -> None:
        python = venv / "bin" / "python"
        if not python.is_file():
            raise InvalidConfiguration(f"SANDBOX_VENV: {venv} has no working bin/python")
        self._mount(venv)
        self._add_interpreter(venv)
        self.environment["VIRTUAL_ENV"] = str(venv)
        self._search("PYTHONPATH", _editable_roots(venv))

    def _add_interpreter(self, venv: Path) -> None:
        """Mounts the Python that a venv was made from, under each name that the venv uses."""
        python, home = venv / "bin" / "python", _home_of(venv)
        real = python.resolve()
        if home and real.is_relative_to(venv.resolve()):  # Made with `--copies`.
            real = (home / "python3").resolve()
        prefix = real.parent.parent
        if not self._shows(real):
            if not any(prefix.glob("lib*/*/os.py")):
                raise InvalidConfiguration(f"SANDBOX_VENV: {prefix} is not a Python installation")
            self._mount(prefix)
        for _ in range(_MAX_LINKS):
            if python.is_symlink() and self._shows(python):
                python = _target_of(python)
        for folder in filter(None, (home, python.parent)):
            if folder.parent.resolve() == prefix:  # uv links `3.12` to `3.12.4`.
                self._mount(folder.parent)
        if not self._shows(python):  # Such as ~/.local/bin/python3, whose folder stays hidden.
            self.links[python] = real

    def _add_node_modules(self, folder: Path) -> None:
        if folder.is_symlink() and folder.resolve().name != NODE_MODULES.name:
            # The change under review could have brought that link.
            raise InvalidConfiguration(
                f"SANDBOX_NODE_MODULES: {folder} is a link to {folder.resolve()};"
                " if that holds your packages, name it directly"
            )
        self.mounts[NODE_MODULES] = folder = folder.resolve()
        # A workspace's package is a link out of node_modules. It must lead to the tree's copy.
        for package in filter(Path.is_symlink, (*folder.glob("*"), *folder.glob("@*/*"))):
            target = _target_of(package)
            if folder.parent in target.parents and not target.is_relative_to(folder):
                top = target.relative_to(folder.parent).parts[0]
                if WORK / top not in (TREE, NODE_MODULES):
                    self.links[WORK / top] = TREE / top

    def _mount(self, folder: Path) -> None:
        """At the path that it has here, because scripts and libraries have that built in."""
        for path in (folder.resolve(), folder):
            if _overlap(path, WORK):
                raise InvalidConfiguration(f"the sandbox cannot mount {path}: it works in {WORK}")
            if not self._shows(path):
                self.mounts[path] = folder.resolve()
        self.links = {it: to for it, to in self.links.items() if folder not in it.parents}

    def _shows(self, path: Path) -> bool:
        return any(map(path.is_relative_to, (*self.mounts, *self.links)))

    def _search(self, variable: str, folders: Iterable[Path]) -> None:
        if value := os.pathsep.join(dict.fromkeys(map(str, folders))):
            self.environment[variable] = value


def _named(folder: Path, setting: str) -> Path:
    folder = Path(os.path.abspath(os.path.expanduser(folder)))  # noqa: PTH100, PTH111
    if not os.access(folder, os.R_OK | os.X_OK) or not folder.is_dir():
        raise InvalidConfiguration(f"{setting}: {folder} is not a folder that can be read")
    _refuse_exposure(folder.resolve(), {})
    if (folder / ".git").exists():
        raise InvalidConfiguration(
            f"{setting}: {folder} is a git checkout, which tests could use in place of the pull"
            " request's code; name only the folder of tools or dependencies"
        )
    if os.geteuid() == 0 and not folder.stat().st_mode & 0o001:
        raise InvalidConfiguration(
            f"{setting}: root's sandbox runs as nobody, who cannot read {folder};"
            " run `chmod -R o+rX` on it"
        )
    return folder


def _refuse_exposure(folder: Path, private: Mapping[Path, str]) -> None:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (pathlib raises for an unknown user)
    # Toolchains live beneath these, so only the whole of one is refused.
    wholes = {
        Path("/"): "every file",
        home: "the home folder",
        Path("/home"): "everyone's home folder",
        Path("/etc"): "the system's settings",
    }
    hidden = {
        **{Path(it): "the system's processes, devices or sockets" for it in _KERNEL_AND_SOCKETS},
        **{home / it: "your keys" for it in _KEYS_AT_HOME},
        **private,
    }
    exposed = [what for it, what in wholes.items() if it.resolve().is_relative_to(folder)]
    exposed += [f"{what} ({it})" for it, what in hidden.items() if _overlap(it.resolve(), folder)]
    if exposed:
        raise InvalidConfiguration(
            f"the sandbox will not mount {folder}: a pull request's code could read {exposed[0]}"
        )


def _target_of(link: Path) -> Path:
    """One step, where `resolve` takes them all."""
    return Path(os.path.normpath(link.parent / link.readlink()))


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _home_of(venv: Path) -> Path | None:
    """The folder of the base interpreter. A conda environment has none."""
    line = re.search(r"^home\s*=\s*(/.*?)\s*$", _text(venv / "pyvenv.cfg"), re.MULTILINE)
    return Path(line[1]) if line else None


def _editable_roots(venv: Path) -> Iterator[Path]:
    """An editable install points into a checkout. These are the same places in the tree."""
    for site in sorted(venv.glob("lib/*/site-packages")):
        lines = [line for file in sorted(site.glob("*.pth")) for line in _text(file).splitlines()]
        roots = [Path(line.strip()) for line in lines if line.startswith("/")]
        for project in _editable_projects(site):
            checkouts = (
                it for it in (project, *project.parents) if os.access(it / ".git", os.F_OK)
            )
            checkout = next(checkouts, project)
            # setuptools serves a flat layout by an import hook, and writes no path.
            for root in [it for it in roots if it.is_relative_to(project)] or [project]:
                yield TREE / root.relative_to(checkout)


def _editable_projects(site: Path) -> Iterator[Path]:
    for file in sorted(site.glob("*.dist-info/direct_url.json")):  # PEP 610.
        with suppress(ValueError, KeyError, TypeError):
            origin = json.loads(_text(file))
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlsplit(origin["url"]).path))


def _text(file: Path) -> str:
    is_readable = os.access(file, os.R_OK) and file.is_file()
    return file.read_text(encoding="utf-8-sig", errors="replace") if is_readable else ""
