"""Counts a worker's effects on the world, and kills it between any two of them.

Nothing lasting happens between one effect and the next, so a stop just after one and a stop just
before the next leave the same state. Stopping before each, and after the last, covers both.
"""

from contextlib import contextmanager

from controller.github.transport import Transport
from controller.llm.chat import Chat
from controller.sandbox.bubblewrap import Bubblewrap
from controller.store.database import Database
from tests.harness.warden import Crash


class Tripwire:
    def __init__(self, monkeypatch):
        self.effects = []
        self._limit = None
        self._is_counting = False
        write, send, ask = Database.write, Transport.send, Chat.send
        run = Bubblewrap.run

        @contextmanager
        def counted_write(database, **options):
            with write(database, **options) as connection:
                sqlite = connection.connection.dbapi_connection
                before = sqlite.total_changes
                yield connection
                if sqlite.total_changes > before:  # A claim that finds nothing is no effect.
                    self._effect("commit")

        def counted_send(transport, method, path, *arguments, **options):
            is_mutation = (options.get("body") or {}).get("query", "").startswith("mutation")
            if is_mutation or (method != "GET" and path.startswith("/repos/")):
                self._effect(f"{method} {path}")
            return send(transport, method, path, *arguments, **options)

        def counted_ask(chat, *arguments):
            self._effect("model call")
            return ask(chat, *arguments)

        def counted_run(sandbox, asked):
            self._effect("sandbox run")
            return run(sandbox, asked)

        monkeypatch.setattr(Bubblewrap, "run", counted_run)
        monkeypatch.setattr(Database, "write", counted_write)
        monkeypatch.setattr(Transport, "send", counted_send)
        monkeypatch.setattr(Chat, "send", counted_ask)

    @contextmanager
    def armed(self, after=None):
        self.effects, self._limit, self._is_counting = [], after, True
        try:
            yield
        finally:
            self._is_counting = False

    @contextmanager
    def sparing(self):
        """For what another replica does in the meantime."""
        was_counting, self._is_counting = self._is_counting, False
        try:
            yield
        finally:
            self._is_counting = was_counting

    def _effect(self, name):
        if self._is_counting:
            # It keeps raising, so no `finally` block can tidy up as a killed process could not.
            if len(self.effects) == self._limit:
                raise Crash
            self.effects.append(name)
