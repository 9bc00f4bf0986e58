import httpx2
import pytest
from google.auth.exceptions import RefreshError

from controller.domain.model_name import ModelName
from controller.llm import failures
from controller.llm.request_guard import RequestGuard
from tests.standins.loopback import LoopbackServer, Response

MODEL = ModelName.parse("claude-sonnet-5-5")


@pytest.mark.parametrize(
    ("status", "verdict"), [(200, failures.ReplyLost), (400, failures.Misconfigured)]
)
async def test_a_second_request_is_stopped_and_the_first_is_judged(status, verdict):
    guard, heard = RequestGuard(MODEL), []
    server = LoopbackServer(lambda request: heard.append(request) or Response(status, {}))
    server.start()
    async with guard.client(30) as http:
        with pytest.raises(RuntimeError, match="unreserved") as stopped:
            for _ in range(2):
                await http.post(server.origin)
    server.stop()
    assert (len(heard), type(guard.failure(stopped.value))) == (1, verdict)


async def test_an_address_with_no_scheme_costs_nothing():
    guard = RequestGuard(MODEL)
    async with guard.client(30) as http:
        with pytest.raises(httpx2.UnsupportedProtocol) as refused:
            await http.post("127.0.0.1/v1")
    assert type(guard.failure(refused.value)) is failures.Misconfigured


@pytest.mark.parametrize(
    ("retryable", "verdict"), [(True, failures.Unreachable), (False, failures.NoGoogleCredentials)]
)
def test_a_passing_fault_at_googles_login_is_waited_out(retryable, verdict):
    assert type(RequestGuard(MODEL).failure(RefreshError("No.", retryable=retryable))) is verdict
