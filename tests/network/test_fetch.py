"""The shared deadline and bound, against a server that misbehaves in each part of a request."""

import gzip
import socket
import threading
from contextlib import suppress

import pytest
import requests

from controller.network.fetch import MAX_BYTES, fetch
from tests.github.test_connection import self_signed
from tests.harness.slow import SHORT, every_pace, serving
from tests.standins.loopback import Pace, Response


@every_pace
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_reply_must_be_whole_by_the_deadline(pace, scheme, tmp_path):
    tls = self_signed(tmp_path / "ours.pem") if scheme == "https" else None
    with (
        serving(Response(200, "x" * 100, pace=pace), tls) as url,
        pytest.raises(requests.RequestException, match="timed out"),
    ):
        fetch("GET", url, SHORT, verify=tls and str(tmp_path / "ours.pem"))


def test_a_slow_reply_that_is_in_time_is_read():
    with serving(Response(200, "whole", pace=Pace(delay=0.02, gap=0.001))) as url:
        assert fetch("GET", url, 30).json() == "whole"


def test_redirects_share_one_deadline():
    with (
        serving(Response(302, None, {"Location": "/"}, Pace(delay=SHORT / 3))) as url,
        pytest.raises(requests.RequestException, match=r"timed out|deadline has passed"),
    ):
        fetch("GET", url, SHORT)


def test_a_handshake_that_drips_is_given_up():
    def drip():
        with suppress(OSError), listener.accept()[0] as peer:
            peer.sendall(b"\x16\x03\x03\x3f\xff")  # A record of 16 KB is to come.
            while not done.wait(0.02):
                peer.sendall(b"\x02")

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        with pytest.raises(requests.RequestException, match="timed out"):
            fetch("GET", f"https://127.0.0.1:{listener.getsockname()[1]}", SHORT)
    done.set()


def test_a_peer_that_takes_no_more_of_the_request_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(requests.RequestException, match=r"timed out|deadline has passed"):
            fetch("POST", url, SHORT, data=bytes(32 * 2**20))


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_a_reply_is_bounded_once_it_is_decompressed(encode):
    headers = {} if encode is bytes else {"Content-Encoding": "gzip"}
    with serving(Response(200, encode(bytes(MAX_BYTES)), headers)) as url:
        assert len(fetch("GET", url, 30).body) == MAX_BYTES
    with (
        serving(Response(200, encode(bytes(MAX_BYTES + 1)), headers)) as url,
        pytest.raises(requests.RequestException, match="larger than"),
    ):
        fetch("GET", url, 30)


def test_so_is_a_body_that_the_library_reads_for_itself():
    with (
        serving(Response(302, bytes(3 * MAX_BYTES), {"Location": "/"})) as url,
        pytest.raises(requests.RequestException, match="larger than"),
    ):
        fetch("GET", url, 30)
