"""Fetching over git's smart HTTP protocol. Pushing is not offered."""

import re

from ..loopback import Response
from .refusals import Refusal

PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack)")
UPLOAD_PACK = (
    *("-c", "uploadpack.allowAnySHA1InWant=true"),
    *("-c", "uploadpack.allowFilter=true"),
    *("upload-pack", "--stateless-rpc"),
)


def serve(hub, request):
    name, endpoint = PATH.fullmatch(request.path).groups()
    try:
        repo = _readable_repository(hub, request, name)
    except Refusal as refusal:
        headers = {"content-type": "text/plain", "www-authenticate": 'Basic realm="GitHub"'}
        return Response(refusal.response.status, f"{refusal}\n".encode(), headers)

    protocol = request.headers.get("Git-Protocol", "")
    if endpoint == "git-upload-pack":
        # A failure, such as an unknown SHA, is explained to the client in the output.
        options = {"stdin": request.content, "check": False, "GIT_PROTOCOL": protocol}
        return _reply("result", repo.git.read(*UPLOAD_PACK, ".", **options))
    if request.query.get("service") != "git-upload-pack":
        return Response(403, b"Only fetching is allowed.\n", {"content-type": "text/plain"})
    refs = repo.git.read(*UPLOAD_PACK, "--advertise-refs", ".", GIT_PROTOCOL=protocol)
    return _reply("advertisement", b"001e# service=git-upload-pack\n0000" + refs)


def _readable_repository(hub, request, name):
    caller = hub.credentials.identify_git(request.headers.get("Authorization"))
    repo = hub.names.get(name.casefold())
    if repo is None or not caller.reaches(repo):
        raise Refusal(404, "Repository not found.")
    caller.require(repo, "contents:read")
    return repo


def _reply(kind, content):
    return Response(200, content, {"content-type": f"application/x-git-upload-pack-{kind}"})
