"""Compares each page's time at ten thousand trail rows and a million. See docs/performance.md."""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path

import structlog
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from pydantic import SecretStr
from sqlalchemy import insert, text

from controller.app import wiring
from controller.app.settings import Settings
from controller.dashboard.access import Viewer
from controller.dashboard.browser import SESSION_COOKIE
from controller.dashboard.guesses import Guesses
from controller.dashboard.server import mount
from controller.dashboard.sessions import Session, Sessions
from controller.domain.acceptance import Outcome
from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.finding import Finding, Severity
from controller.domain.hold import Hold, HoldReason
from controller.store import schema
from controller.store.audit import story_of
from controller.store.database import Database
from controller.store.lessons import Progress
from controller.store.tallies import ACCEPTANCE, REVIEWS, Tallies

SIZES, ROUNDS, MAX_RATIO = (10_000, 1_000_000), 41, 2
ROWS_PER_DAY, REPOSITORIES, WAITING = 1_000, 20, 50
_ALL = frozenset(range(REPOSITORIES))
# An operator's queries name no repository, and a reader's name few. The writer's name them all.
VIEWERS = (
    Viewer.operator("Operator"),
    Viewer("Reader of 3", frozenset(range(3))),
    Viewer(f"Writer of {REPOSITORIES}", _ALL, _ALL),
)
FOR_OPERATORS = ("/", "/dead-letters", "/dead-letters?search=failed+acme")
FOR_WRITERS = ("/held/0", "/transcripts/00000001")
FOR_READERS = (
    "/held", "/pulls", "/pulls?pull=nowhere", "/pulls?pull=acme/r1+title", "/pulls?pull=1",
    "/pulls?state=open", "/pulls/acme/r0/1", "/repositories", "/repositories/acme/r0", "/spend",
    "/spend?days=90", "/spend?repository=acme/r1", "/spend.csv", "/acceptance",
    "/acceptance?repository=acme/r1", "/lessons",
)  # fmt: skip
PAGES = (*FOR_READERS, *FOR_WRITERS, *FOR_OPERATORS)

# Each day has 25 pull requests, whose 40 rows each are interleaved as a busy trail's are.
_TRAIL = """
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :rows),
    entry(i, pull) AS (SELECT i, i / :daily * 25 + i % 25 FROM n)
INSERT INTO audit
    (at, repository_id, repository, number, delivery, policy, kind, actor, text, details)
SELECT :now - (:rows - i) * 86400.0 / :daily, pull % :repositories,
    'acme/r' || (pull % :repositories), pull / :repositories + 1, hex(i), 'digest',
    CASE i % 4 WHEN 0 THEN 'model-call' ELSE 'decision' END, '',
    'A sentence of about the length that an entry of the trail usually has.',
    '{"step": "review", "model": "model", "cost_usd": 0.02}'
FROM entry
"""
_CHARGES = """
INSERT INTO charges (day, installation, repository_id, repository, number, attempt, model, amount)
SELECT CAST(at / 86400 AS INTEGER), 1, repository_id, repository, number, 'a', 'model', 20000
FROM audit WHERE kind = 'model-call'
"""
_OUTCOMES = """
INSERT INTO finding_outcomes (repository_id, number, finding, counted_in, outcome, at)
SELECT repository_id, number, id, json_array('skill s' || (id % 5), 'band 0.9', 'proof other'),
    CASE id % 2 WHEN 0 THEN 'open' ELSE 'fixed' END, at
FROM audit WHERE id % 1000 < 50
"""
_PULLS = """
INSERT INTO pulls (repository_id, number, repository, title, author, state, url, updated_at, words)
SELECT repository_id, number, repository, 'fix: a title of about the usual length', 'alice',
    'merged', '', CAST(max(at) AS INTEGER), 'fix: a title of about the usual length alice'
FROM audit GROUP BY repository_id, number
"""
_TRANSCRIPTS = """
INSERT INTO transcripts (digest, at, content)
SELECT printf('%08x', id), at, text FROM audit WHERE kind = 'model-call'
"""
_TRANSCRIPT_USES = """
INSERT INTO transcript_uses (digest, repository_id, number)
SELECT printf('%08x', id), repository_id, number FROM audit WHERE kind = 'model-call'
"""

Probe = Callable[[], Awaitable[object]]


def fill_history(database: Database, rows: int) -> None:
    now = time.time()
    groups = [*(f"skill s{it}" for it in range(5)), *(f"band 0.{it}" for it in range(6, 10))]
    stored = set(Outcome) - {Outcome.WAITING}
    daily = {(ACCEPTANCE, f"{group} {outcome}"): 1 for group in groups for outcome in stored}
    daily |= {(REVIEWS, "held"): 2, (REVIEWS, "passed"): 23}
    shape = {"rows": rows, "now": now, "daily": ROWS_PER_DAY, "repositories": REPOSITORIES}
    with database.write() as connection:
        connection.execute(text(_TRAIL), shape)
        for statement in (_CHARGES, _PULLS, _OUTCOMES, _TRANSCRIPTS, _TRANSCRIPT_USES):
            connection.execute(text(statement))
        for age in range(rows // ROWS_PER_DAY):
            Tallies(database).add(connection, int(now // SECONDS_PER_DAY) - age, daily)


def fill_queues(database: Database) -> None:
    """What waits for a person does not grow with history, so both sizes get the same."""
    finding = Finding(
        path="cart.py", start_line=6, line=6, severity=Severity.MAJOR, category="correctness",
        confidence=0.65, title="A fault", quote="return 1", votes={}, commit="", in_diff=True,
    )  # fmt: skip
    with database.write() as connection:
        for it in range(WAITING):
            hold = Hold(
                id=str(it), reason=HoldReason.CONFIDENCE, created_at=0, patch="", head="",
                findings=(finding,),
            )  # fmt: skip
            item = insert(schema.held).values(
                id=hold.id, repository="acme/r0", number=it, installation=1, title="feat: x",
                url="", reason=hold.reason, priority=hold.priority, created_at=0, decided=False,
                payload=hold.model_dump_json(),
            )  # fmt: skip
            letter = insert(schema.queue).values(
                key=f"acme/r0#{it}", step="validate", installation=1, delivery="", dirty=False,
                causes="", background=False, enqueued_at=0, tries=10, error="It failed.",
            )  # fmt: skip
            lesson = insert(schema.lessons).values(
                repository_id=0, repository="acme/r0", number=it, url=str(it), id=str(it), at=0,
                by="alice", text="A rule.", paths='["*.py"]', **asdict(Progress()),
            )  # fmt: skip
            for row in (item, letter, lesson):
                connection.execute(row)


async def start_github(stack: AsyncExitStack) -> str:
    """A repository's page asks once for the default branch, and finds no policy file on it."""

    async def answer(_request: web.Request) -> web.Response:
        return web.json_response({"id": 0, "default_branch": "main", "tree": []})

    app = web.Application()
    app.router.add_get("/{anything:.*}", answer)
    server = await stack.enter_async_context(TestServer(app, host="127.0.0.1"))
    return f"http://127.0.0.1:{server.port}"


class NamedSessions(Sessions):
    """A session has the rights of the viewer that it is named after, so GitHub is never asked."""

    def viewer(self, session: Session | None) -> Viewer:
        return next(it for it in VIEWERS if session and session.name.startswith(it.name))


def pages_for(viewer: Viewer) -> tuple[str, ...]:
    return FOR_READERS + FOR_WRITERS * viewer.may_write(0) + FOR_OPERATORS * viewer.is_operator


async def probes(stack: AsyncExitStack, folder: Path, rows: int) -> dict[tuple[str, Viewer], Probe]:
    github = await start_github(stack)
    # The environment is not read.
    settings = Settings.model_construct(
        cache_dir=folder, github_api_url=github, github_token=SecretStr("unused")
    )
    database = Database(f"sqlite:///{folder}/{rows}.db")
    stack.callback(database.close)
    database.migrate()
    fill_history(database, rows)
    fill_queues(database)
    app, clients = web.Application(), wiring.build_clients(settings, database)
    sessions = NamedSessions(clients.store.sessions, time.time, Guesses(time.time), lambda: "token")
    clients.store.installed.note_listed(1, {it: f"acme/r{it}" for it in range(REPOSITORIES)})
    mount(app, clients, sessions)
    client = await stack.enter_async_context(TestClient(TestServer(app, host="127.0.0.1")))
    cookies = {it: f"{SESSION_COOKIE}={sessions.begin_with_token(it.name)}" for it in VIEWERS}

    async def load(path: str, viewer: Viewer) -> bytes:
        headers = {"Cookie": cookies[viewer]}
        response = await client.get(path, headers=headers, allow_redirects=False)
        if response.status != 200:
            raise SystemExit(f"{path} answered {response.status} to {viewer.name}")
        return await response.read()

    story = partial(asyncio.to_thread, story_of, clients.store.audit, "acme/r0", 1)
    visits = [(path, viewer) for viewer in VIEWERS for path in pages_for(viewer)]
    return {**{it: partial(load, *it) for it in visits}, ("story_of", VIEWERS[0]): story}


async def milliseconds(probe: Probe) -> float:
    """Of CPU time, in the client and the server together, which a busy machine alters least."""
    start = time.process_time()
    await probe()
    return (time.process_time() - start) * 1_000


async def medians(small: Probe, large: Probe) -> tuple[float, float]:
    # In turns, so that whatever else the machine does weighs on both alike.
    rounds = [(await milliseconds(small), await milliseconds(large)) for _ in range(ROUNDS)]
    few, many = map(statistics.median, zip(*rounds, strict=True))
    return few, many


async def main() -> int:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        small, large = [await probes(stack, folder, rows) for rows in SIZES]
        times = {visit: await medians(small[visit], large[visit]) for visit in small}
    cells = {it: f"{few:.1f} → {many:.1f} ({many / few:.2f})" for it, (few, many) in times.items()}
    print(f"Milliseconds at {SIZES[0]:,} rows → at {SIZES[1]:,} rows (their ratio)\n")
    print(f"| Page | {' | '.join(it.name for it in VIEWERS)} |\n|---|{'--:|' * len(VIEWERS)}")
    for path in (*PAGES, "story_of"):
        print(f"| `{path}` | {' | '.join(cells.get((path, it), '') for it in VIEWERS)} |")
    return int(any(many > MAX_RATIO * few for few, many in times.values()))


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))
