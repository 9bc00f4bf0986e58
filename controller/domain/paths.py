"""What a file's path says about it."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

_LOCK_FILES = (
    "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "go.sum",
    "go.work.sum", "package.resolved", "gradle.lockfile", "pylock.toml", ".terraform.lock.hcl",
)  # fmt: skip
_SOURCE_MAPS = (".js.map", ".mjs.map", ".cjs.map", ".css.map", ".ts.map")
_CODE = (
    ".py", ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".java", ".kt", ".rs", ".rb",
    ".php", ".c", ".h", ".cc", ".cpp", ".cs", ".swift", ".sh", ".sql", ".tf", ".yml", ".yaml",
)  # fmt: skip
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path matches `.gitignore`-style patterns. RE2 keeps any pattern quick."""
    return _compiled(tuple(patterns))


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec  # Imported here, as a plain validator matches no path.

    return GitIgnoreSpec.from_lines(patterns, backend="re2").match_file


def machine_made(path: str) -> str | None:
    name = PurePosixPath(path).name.casefold()
    if name in _LOCK_FILES or name.endswith((".lock", ".lockb")):
        return "lock file"
    return "source map" if name.endswith(_SOURCE_MAPS) else None


def is_code(path: str) -> bool:
    return path.casefold().endswith(_CODE)


def is_workflow(path: str) -> bool:
    return bool(_WORKFLOW.fullmatch(path))


def is_prose(path: str) -> bool:
    name = PurePosixPath(path).name.casefold()
    return name.endswith(_PROSE) and not name.startswith(("requirements", "cmakelists"))
