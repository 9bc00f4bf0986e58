"""The way to GitHub: through the operator's proxy, and trusting the operator's certificates."""

import gzip
import ipaddress
import os
import ssl
import time
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from controller.domain.errors import Transient
from controller.github.transport import Transport
from tests.standins.loopback import LoopbackServer, Response


@pytest.fixture(autouse=True)
def _direct(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
            monkeypatch.delenv(name)


@pytest.fixture
def serve():
    """Starts a server that answers, compressed, with its name and the host that was asked for."""
    servers = []

    def start(name, tls=None):
        def respond(request):
            body = gzip.compress(f'["{name}", "{request.headers["Host"]}"]'.encode())
            return Response(200, body, {"Content-Encoding": "gzip"})

        servers.append(server := LoopbackServer(respond))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.start()
        return server.origin.removeprefix("http://")

    yield start
    for server in servers:
        server.stop()


def ask(url, token="token"):
    return Transport(url, time.time).send("GET", "/zen", token).data


def self_signed(file):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=ours")
    since, until = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, since, until)
    certificate = unsigned.add_extension(host, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


def test_requests_go_through_the_proxy_unless_the_host_is_exempt(serve, monkeypatch):
    host = serve("github")
    monkeypatch.setenv("HTTP_PROXY", f"http://{serve('proxy')}")
    assert ask(f"http://{host}/api/v3") == ["proxy", host]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert ask(f"http://{host}/api/v3") == ["github", host]


def test_a_private_certificate_is_refused_until_the_operator_names_it(serve, monkeypatch, tmp_path):
    host = serve("github", self_signed(tmp_path / "ours.pem"))
    with pytest.raises(Transient, match="SSLError"):
        ask(f"https://{host}")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ours.pem"))
    assert ask(f"https://{host}") == ["github", host]


def test_a_token_that_cannot_be_sent_is_not_quoted(serve):
    with pytest.raises(Transient) as failure:
        ask(f"http://{serve('github')}", "hunter2\nhunter2")
    assert "hunter2" not in str(failure.value)
