"""For tests of peers that drip or stay silent."""

from contextlib import contextmanager

import pytest

from tests.standins.loopback import DRIPPING_BODY, DRIPPING_HEAD, SILENT, LoopbackServer

SHORT = 0.2  # A deadline of ten of a drip's gaps, so a timeout on each read would never be met.
every_pace = pytest.mark.parametrize(
    "pace", [SILENT, DRIPPING_HEAD, DRIPPING_BODY], ids=["silent", "head", "body"]
)


@contextmanager
def serving(response, tls=None):
    """The address of a server that gives every request this response, or calls it for one."""
    server = LoopbackServer(response if callable(response) else lambda _: response)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.start()
    try:
        yield server.origin.replace("http", "https") if tls else server.origin
    finally:
        server.stop()
