"""The yardstick: a handler that checks the signature, parses the body, and stores nothing."""

import hmac
import json
import sys

from aiohttp import web


async def handle(request):
    body = await request.read()
    expected = "sha256=" + hmac.digest(sys.argv[2].encode(), body, "sha256").hex()
    if not hmac.compare_digest(request.headers["X-Hub-Signature-256"], expected):
        raise web.HTTPUnauthorized
    json.loads(body)
    return web.Response(status=202)


app = web.Application()
app.router.add_post("/webhooks/github", handle)
web.run_app(
    app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=lambda _: print(flush=True)
)
