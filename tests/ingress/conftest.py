import pytest
from aiohttp.test_utils import TestClient, TestServer

from controller.ingress.intake import Intake
from controller.ingress.server import Ingress

RELAY_TOKEN = "a-token-for-relays"


@pytest.fixture
async def client(warden):
    ingress = Ingress(
        Intake(warden.store, warden.router),
        warden.store.overview.backlogs,
        webhook_secrets=[lambda: "the-next-secret", lambda: warden.github.webhook_secret],
        relay_token=lambda: RELAY_TOKEN,
    )
    async with TestClient(TestServer(ingress.application())) as connected:
        yield connected


@pytest.fixture
def pr(repo):
    return repo.open_pull("fix: x", "A description that is long enough.")


@pytest.fixture
def opened(github, pr):
    [delivery] = github.take_deliveries()
    return delivery
