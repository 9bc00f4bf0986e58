"""Streams a job's log from the storage that GitHub redirects to.

The address is signed, so it is a secret. No error names it, or has one that does as its context.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import requests

from controller.domain.ci import LogProblem, NoLog
from controller.network.fetch import stream

MAX_LOG_BYTES = 256 * 2**20
DEADLINE_SECONDS = 300  # For the whole log, with the time that its reader takes.
_SILENCE_SECONDS = 15
_CHUNK_BYTES = 2**16


def download(url: str, clock: Callable[[], float]) -> Iterator[bytes]:
    deadline, size = clock() + DEADLINE_SECONDS, 0
    with (
        suppress(requests.RequestException, ValueError),
        stream(
            "GET",
            url,
            DEADLINE_SECONDS,
            2 * MAX_LOG_BYTES,  # So that the count below is met first.
            headers={"User-Agent": "pullwarden"},
            auth=lambda request: request,  # The storage refuses any credential, even .netrc's.
            allow_redirects=False,
            timeout=_SILENCE_SECONDS,
        ) as response,
    ):
        if response.status_code != 200:
            problems = {404: LogProblem.MISSING, 410: LogProblem.EXPIRED}
            raise NoLog(problems.get(response.status_code, LogProblem.UNREACHABLE))
        if int(response.headers.get("Content-Length", 0)) > MAX_LOG_BYTES:
            raise NoLog(LogProblem.TOO_LARGE)
        while clock() < deadline:
            chunk = response.raw.read1(_CHUNK_BYTES, decode_content=True)
            if not chunk:
                return
            size += len(chunk)
            if size > MAX_LOG_BYTES:
                raise NoLog(LogProblem.TOO_LARGE)
            yield chunk
    raise NoLog(LogProblem.UNREACHABLE)
