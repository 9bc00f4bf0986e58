"""Real PostgreSQL, PgBouncer and NATS servers, on loopback ports of their own."""

import functools
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg

from controller.store.database import Database

from .process import eventually
from .requirements import program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class _Server:
    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp())
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def unprivileged(self):
        """Options for `spawn`, for a program that refuses to run as root."""
        if os.geteuid() != 0:
            return {}
        shutil.chown(self.folder, user="nobody")
        return {"user": "nobody"}

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def spawn(self, *command, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(list(map(str, command)), cwd=self.folder, **quiet, **options)


class Postgres(_Server):
    _names = itertools.count()

    def prepare(self):
        self._user = self.unprivileged()
        options = ("--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8")
        assert (
            self.spawn(program("initdb"), *options, "--locale=C", "data", **self._user).wait() == 0
        )

    def start(self):
        address = ("-h", "127.0.0.1", "-p", self.port, "-k", "", "-F")  # -F: no fsync.
        self._process = self.spawn(program("postgres"), "-D", "data", *address, **self._user)
        eventually(self._answers)

    def stop(self):
        self._process.send_signal(signal.SIGQUIT)  # No clean shutdown: as if it had crashed.
        self._process.wait()

    def new_database(self, *, migrated=False):
        name, template = f"test{next(self._names)}", self._migrated if migrated else "template1"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    @functools.cached_property
    def _migrated(self):
        url = self.new_database()
        with closing(Database(url)) as database:
            database.migrate()
            with database.write() as connection:
                connection.exec_driver_sql("DELETE FROM notes")  # It holds today's date.
        return url.rpartition("/")[2]

    def _url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def _answers(self):
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


class PgBouncer(_Server):
    """Transaction mode at its harshest: nothing in a session outlives its transaction."""

    def __init__(self, postgres):
        self._postgres, self._program = postgres, program("pgbouncer")

    def prepare(self):
        (self.folder / "users").write_text('"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self._postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        )

    def start(self):
        self._process = self.spawn(self._program, "pgbouncer.ini", **self.unprivileged())
        eventually(self.listens)

    def stop(self):
        self._process.kill()  # Newer versions answer SIGTERM by waiting for their clients.
        self._process.wait()

    def new_database(self):
        return self._postgres.new_database().replace(f":{self._postgres.port}/", f":{self.port}/")


class Nats(_Server):
    @property
    def url(self):
        return f"nats://127.0.0.1:{self.port}"

    def start(self):
        options = ("--jetstream", "--store_dir", ".", "--addr", "127.0.0.1", "--port", self.port)
        self._process = self.spawn(program("nats-server"), *options)
        eventually(self.listens)

    def stop(self):
        self._process.terminate()
        self._process.wait()
