"""Work that hundreds of tests would repeat with the same result. It is done once, for real."""

import functools
import json
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from sqlalchemy import create_engine, delete, inspect

from controller.reviewer.analysis import scripts
from controller.store import schema
from controller.store.database import Database, _upgrade


class AnalyserScripts:
    """Runs pylint and detect-secrets, which take longer to start than most tests take to run."""

    def __init__(self):
        self._answers, self._lock = {}, threading.Lock()

    @functools.cached_property
    def _server(self):
        return subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", Path(__file__).with_name("fork_server.py")],
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, folder, script, arguments):
        files = [it for it in folder.rglob("*") if it.is_file()]
        contents = frozenset((it.relative_to(folder), it.read_bytes()) for it in files)
        command = (str(Path(scripts.__file__).with_name(script)), *arguments)
        with self._lock:
            if (command, contents) not in self._answers:
                print(json.dumps([str(folder), command]), file=self._server.stdin, flush=True)
                self._answers[command, contents] = json.loads(self._server.stdout.readline())
        return subprocess.CompletedProcess(command, *self._answers[command, contents])

    def close(self):
        if self._answers:
            self._server.communicate()


class CompiledSql:
    """SQLAlchemy's cache of compiled statements, for all engines of a kind in place of each."""

    def __init__(self):
        self._compiled = {}

    def get(self, key):
        return self._compiled.get(self._shared(key))

    def __setitem__(self, key, compiled):
        self._compiled[self._shared(key)] = compiled

    def _shared(self, key):
        dialect, *statement = key
        return type(dialect), *statement


def upgrade_from_dump(connection):
    """An empty SQLite file gets what the migrations made of another."""
    if connection.dialect.name != "sqlite" or inspect(connection).get_table_names():
        _upgrade(connection)
        return
    for statement in _dump():
        connection.exec_driver_sql(statement)


@functools.cache
def _dump():
    with create_engine("sqlite://").begin() as connection:
        _upgrade(connection)
        _begin, *statements, _commit = connection.connection.iterdump()
    return statements


@functools.cache
def migrated_sqlite():
    """The file that the migrations make, without the date that `migrate` notes in it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "empty.db")
        with closing(Database(f"sqlite:///{path}")) as database:
            database.migrate()
            with database.write() as connection:
                connection.execute(delete(schema.notes))
        return path.read_bytes()
