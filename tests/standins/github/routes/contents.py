"""Files, trees and blobs."""

import base64
import posixpath
from urllib.parse import quote

from ...loopback import Response
from ..refusals import Refusal, not_found
from .routing import route

INLINE_BYTES = 1024 * 1024
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # GitHub does not find it.
SYMLINK = "120000"
KINDS = {"040000": "dir", SYMLINK: "symlink", "160000": "submodule"}


@route("GET", "~/contents/?(.*)", "contents:read")
def get_contents(call, path):
    repo, path = call.repo, path.strip("/")
    ref = call.query.get("ref", repo.default_branch)
    commit = repo.git.resolve(f"{ref}^{{commit}}")
    if commit is None:
        raise Refusal(404, f"No commit found for the ref {ref}")
    entries = {entry.path: entry for entry in repo.git.entries(commit, recursive=True)}
    if path and path not in entries:
        raise not_found()
    if not path or entries[path].type == "tree":
        children = [entry for entry in entries.values() if posixpath.dirname(entry.path) == path]
        return [_listed(repo, ref, entry) for entry in children[:1000]]

    entry = entries[path]
    if entry.type == "commit":
        return _listed(repo, ref, entry) | {"submodule_git_url": f"{repo.hub.origin}/other.git"}
    if entry.mode == SYMLINK:
        target = repo.git.blob(entry.sha).decode(errors="replace")
        linked = entries.get(posixpath.normpath(posixpath.join(posixpath.dirname(path), target)))
        if linked is None or linked.mode in KINDS:
            return _listed(repo, ref, entry) | {"target": target}
        entry = linked  # A link to a file in the repository is followed, with no sign of it.
    content = repo.git.blob(entry.sha)
    if _wants_raw(call):
        return _raw(content)
    inline = _base64(content) if entry.size <= INLINE_BYTES else {"encoding": "none", "content": ""}
    return _listed(repo, ref, entry) | inline


@route("GET", "~/git/trees/(.+)", "contents:read")
def get_tree(call, ref):
    repo = call.repo
    sha = repo.git.resolve(ref)
    if sha is None or repo.git.resolve(f"{sha}^{{tree}}") in (None, EMPTY_TREE):
        raise not_found()
    # Any value turns recursion on, even "0" or "false".
    entries = repo.git.entries(sha, recursive="recursive" in call.query)
    tree = [
        {name: value for name, value in entry._asdict().items() if value is not None}
        for entry in entries[:100_000]
    ]
    url = f"{repo.url}/git/trees/{sha}"
    return {"sha": sha, "url": url, "tree": tree, "truncated": len(tree) < len(entries)}


@route("GET", "~/git/blobs/([0-9a-f]{40})", "contents:read")
def get_blob(call, sha):
    if call.repo.git.describe(sha) != (sha, "blob"):
        raise not_found()
    content = call.repo.git.blob(sha)
    if _wants_raw(call):
        return _raw(content)
    url = f"{call.repo.url}/git/blobs/{sha}"
    return {"sha": sha, "node_id": f"B_{sha}", "size": len(content), "url": url, **_base64(content)}


def _listed(repo, ref, entry):
    url = f"{repo.url}/contents/{quote(entry.path)}?ref={quote(ref)}"
    html_url = f"{repo.html_url}/blob/{quote(ref)}/{quote(entry.path)}"
    git_url = f"{repo.url}/git/{entry.type}s/{entry.sha}"
    return {
        "type": KINDS.get(entry.mode, "file"),
        "name": posixpath.basename(entry.path),
        "path": entry.path,
        "sha": entry.sha,
        "size": entry.size or 0,
        "url": url,
        "html_url": html_url,
        "git_url": git_url,
        "download_url": None,
        "_links": {"self": url, "git": git_url, "html": html_url},
    }


def _base64(content):
    return {"encoding": "base64", "content": base64.encodebytes(content).decode()}


def _wants_raw(call):
    return ".raw" in call.request.headers.get("Accept", "")


def _raw(content):
    return Response(200, content, {"content-type": "application/vnd.github.raw"})
