import pytest

from controller.domain.errors import Transient
from controller.ingress.oidc import IssuerKeys, OidcVerifier
from tests.standins.issuers import Issuer


@pytest.fixture
def issuer():
    with Issuer() as service:
        yield service


@pytest.fixture
def accepts(issuer, clock):
    keys = IssuerKeys(issuer.url, None, None, clock)
    return OidcVerifier(issuer.url, "pullwarden", ["broker", "push@example.com"], keys).accepts


@pytest.mark.parametrize(
    "claims",
    [
        {"sub": "stranger"},
        {"sub": None},
        {"sub": "1", "email": "push@example.com", "email_verified": False},
        {"aud": "another"},
        {"iss": "https://issuer.example"},
        {"exp": 1},
        {"exp": None},
        {"key": "a-shared-secret-that-is-long-enough", "algorithm": "HS256"},
    ],
    ids=str,
)
def test_each_claim_is_checked(issuer, accepts, claims):
    assert accepts(issuer.token(sub="broker"))
    assert not accepts(issuer.token(**{"sub": "broker"} | claims))


def test_another_keys_signature_and_junk_are_refused(issuer, accepts):
    assert not any(map(accepts, [issuer.token(sub="broker", key=Issuer().key), "", "a.b.c", "é"]))


def test_a_new_key_is_fetched_but_not_for_every_caller(issuer, accepts, clock):
    assert accepts(issuer.token(sub="broker"))
    issuer.rotate()
    assert not accepts(issuer.token(sub="broker"))
    assert len(issuer.requests) == 2
    clock.advance(11)
    assert accepts(issuer.token(sub="broker"))


def test_an_issuer_that_is_down_is_not_the_senders_fault(issuer, accepts):
    issuer.down = True
    with pytest.raises(Transient):
        accepts(issuer.token(sub="broker"))
