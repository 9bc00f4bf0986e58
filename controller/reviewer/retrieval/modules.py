"""Which files an import means: one rule for each language's layout.

Paths are only ever looked up among the commit's own, so one that leaves the tree finds nothing.
"""

import json
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import Any

from controller.reviewer.retrieval.outline import family_of

# None for a module from outside the repository. A Python namespace package has no files.
Files = tuple[str, ...] | None

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_SCRIPT_SUFFIX = re.compile(r"(\.d)?\.[mc]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|lib|build|out)/(?:src/)?")
_GO_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)
# A tsconfig.json may have comments and trailing commas. Strings are matched to be kept.
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|,(?=\s*+[}\]])')
_MAX_NESTING = 8


class Modules:
    def __init__(
        self, paths: Collection[str], read: Callable[[Iterable[str]], Mapping[str, str]]
    ) -> None:
        self._paths, self._read = paths, read
        self._folders: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._folders[posixpath.dirname(path)].append(path)
        self._find = cache(self._find_anew)
        self._json = lru_cache(32)(lambda path: _parse_json(read([path]).get(path, "")))

    def find(self, importer: str, module: str) -> Files:
        return self._find(family_of(importer), posixpath.dirname(importer), module)

    def beside(self, path: str) -> tuple[str, ...]:
        """The files of its folder and its language, which in Go and Java are its package."""
        return self._in_folder(posixpath.dirname(path), family_of(path))

    def above(self, folder: str, *names: str) -> list[str]:
        """The files with these names in a folder and above it, the nearest first."""
        paths = (_join(above, name) for above in _upwards(folder) for name in names)
        return [it for it in paths if it in self._paths]

    def _find_anew(self, family: str, folder: str, module: str) -> Files:
        rules = {"python": self._python, "script": self._script, "go": self._go, "java": self._java}
        return rules[family](folder, module)

    def _in_folder(self, folder: str, family: str) -> tuple[str, ...]:
        return tuple(it for it in self._folders.get(folder, ()) if family_of(it) == family)

    def _named(self, name: str) -> list[str]:
        return [it for it in self._paths if posixpath.basename(it) == name]

    def _python(self, folder: str, module: str) -> Files:
        """Leading dots climb from the importer. Other names start at the nearest source root."""
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            roots = [_join(folder, *[".."] * (dots - 1))]
        elif name.partition(".")[0] in sys.stdlib_module_names:
            roots = [it for it in (folder, "") if not self._is_package(it)]
        else:
            roots = [it for it in _upwards(folder) if not it or not self._is_package(it)]
            roots += sorted(self._source_roots, key=lambda it: (-closeness(folder, it), it))
        stems = [_join(root, *name.split(".")) for root in roots]
        for stem in stems:
            for path in (_join(stem, "__init__.py"), f"{stem}.py", f"{stem}.pyi"):
                if path in self._paths:
                    return (path,)
        return () if any(stem in self._python_folders for stem in stems) else None

    def _is_package(self, folder: str) -> bool:
        return _join(folder, "__init__.py") in self._paths

    @cached_property
    def _python_folders(self) -> set[str]:
        folders = {posixpath.dirname(it) for it in self._paths if it.endswith(".py")}
        return {above for folder in folders for above in _upwards(folder)}

    @cached_property
    def _source_roots(self) -> set[str]:
        folders = self._python_folders
        roots = {posixpath.dirname(it) for it in folders if self._is_package(it)}
        roots |= {it for it in folders if posixpath.basename(it) == "src"}
        return {it for it in roots if not self._is_package(it)}

    def _go(self, _: str, module: str) -> Files:
        """The longest module path in any go.mod is replaced by that file's folder."""
        for prefix in _upwards(module):
            if prefix in self._go_modules:
                folder = _join(self._go_modules[prefix], module.removeprefix(prefix).lstrip("/"))
                files = self._in_folder(folder, "go")
                return tuple(it for it in files if not it.endswith("_test.go")) or None
        return None

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        paths = self._named("go.mod")
        batches = (self._read(paths[start : start + 20]) for start in range(0, len(paths), 20))
        found = ((_GO_MODULE.search(text), path) for it in batches for path, text in it.items())
        return {match[1]: posixpath.dirname(path) for match, path in found if match}

    def _java(self, folder: str, module: str) -> Files:
        """A package is every folder that ends in its name: main and test, in any subproject."""
        ending = "/" + module.replace(".", "/")
        folders = [it for it in self._folders if f"/{it}".endswith(ending)]
        folders.sort(key=lambda it: -closeness(folder, it))
        return tuple(path for it in folders for path in self._in_folder(it, "java")) or None

    def _script(self, folder: str, module: str) -> Files:
        """The first file that exists. `./a.js` may mean `a.ts`, and `./a` may mean `a/index.ts`."""
        for place in self._script_places(folder, module):
            stem = _SCRIPT_SUFFIX.sub("", place)
            guesses = (it + end for it in (stem, _join(place, "index")) for end in _SCRIPT_SUFFIXES)
            for path in (place, *guesses):
                if path in self._paths and family_of(path) == "script":
                    return (path,)
        return None

    def _script_places(self, folder: str, module: str) -> Iterator[str]:
        if module.startswith("."):
            yield _join(folder, module)
            return
        for config in self.above(folder, "tsconfig.json", "jsconfig.json"):
            yield from self._aliased(config, module)
        for manifest in self.above(folder, "package.json")[:1]:
            for target in _mapped(self._json(manifest).get("imports"), module):
                yield from _sources(posixpath.dirname(manifest), target)
        for name in _upwards(module):
            if manifest := self._workspace.get(name, ""):
                yield from self._published(manifest, "." + module.removeprefix(name))

    def _aliased(self, config: str, module: str) -> Iterator[str]:
        """By `paths` and `baseUrl`, either of which may come from a file that it `extends`."""
        options: dict[str, tuple[str, Any]] = {}  # Each with the folder that it is relative to.
        configs = [config]
        for path in configs:
            folder, settings = posixpath.dirname(path), self._json(path)
            for option, value in _mapping(settings.get("compilerOptions")).items():
                options.setdefault(option, (folder, value))
            parents = (it.removesuffix(".json") for it in _strings(settings.get("extends")))
            configs += [_join(folder, f"{it}.json") for it in parents][::-1]
            del configs[_MAX_NESTING:]
        folder, base_url = options.get("baseUrl", ("", None))
        bases = [_join(folder, base_url)] if isinstance(base_url, str) else []
        folder, paths = options.get("paths", ("", None))
        yield from (_join((*bases, folder)[0], it) for it in _mapped(paths, module))
        yield from (_join(base, module) for base in bases)

    def _published(self, manifest: str, subpath: str) -> Iterator[str]:
        folder, package = posixpath.dirname(manifest), self._json(manifest)
        exports = package.get("exports")
        targets = list(_mapped(exports, subpath))
        if subpath == ".":
            entries = [package.get(it) for it in ("source", "types", "module", "main")]
            targets += _strings([None if targets else exports, entries])
        for target in (*targets, subpath, f"src/{subpath}"):
            yield from _sources(folder, target)

    @cached_property
    def _workspace(self) -> dict[str, str]:
        """Each package's manifest, by its name. Of two with one name, the shallower holds."""
        manifests = sorted(self._named("package.json"), key=lambda it: -it.count("/"))
        names = {
            path: _parse_json(text).get("name") for path, text in self._read(manifests).items()
        }
        return {name: path for path, name in names.items() if isinstance(name, str)}


def closeness(one: str, other: str) -> int:
    """How many leading parts two paths share."""
    pairs = list(zip(one.split("/"), other.split("/"), strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _join(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def _upwards(path: str) -> list[str]:
    """`a/b`, `a` and the root."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _sources(folder: str, target: str) -> Iterator[str]:
    """A manifest names what is built, which is seldom committed."""
    for source in (target, _BUILD_FOLDER.sub("src/", target), _BUILD_FOLDER.sub("", target)):
        yield _join(folder, source)


def _mapped(patterns: object, module: str) -> Iterator[str]:
    """By a table such as `{"@app/*": ["src/*"]}`. The longest prefix is tried first."""
    table = _mapping(patterns)
    for pattern in sorted(table, key=lambda it: -len(it.partition("*")[0])):
        before, star, after = pattern.partition("*")
        if module == pattern or (star and module.startswith(before) and module.endswith(after)):
            middle = module.removeprefix(before).removesuffix(after)
            yield from (it.replace("*", middle) for it in _strings(table[pattern]))


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < _MAX_NESTING:
        for it in value.values() if isinstance(value, dict) else value:
            yield from _strings(it, depth + 1)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _parse_json(text: str) -> dict[str, Any]:
    """Empty for a broken file, whose aliases then lead nowhere."""
    try:
        return _mapping(json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))))
    except (ValueError, RecursionError):
        return {}
