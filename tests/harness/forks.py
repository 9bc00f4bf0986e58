"""`pullwarden` in a fork of a process that has imported it, which saves each start three seconds.

It is still a process of its own, with its own folder, variables, signals and exit status.
"""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing import connection

from controller.cli.app import app

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "__main__",
        __name__,
        "controller.app.serve",
        "controller.llm.chat",
        "pydantic_ai.models.google",
        "pydantic_ai.providers.google_cloud",
    ]
)


class Fork:
    """As much of `subprocess.Popen` as a `Server` and its tests use."""

    def __init__(self, arguments, directory, environment):
        reader, writer = _CONTEXT.Pipe(duplex=False)
        with reader, writer:
            given = arguments, directory, environment, writer
            self._process = _CONTEXT.Process(target=_run, args=given)
            self._process.start()
            self.stderr = os.fdopen(os.dup(reader.fileno()), encoding="utf-8")
        self.pid = self._process.pid
        self._lock = threading.Lock()  # The status arrives once, so two readers would lose it.

    def poll(self):
        with self._lock:
            return self._process.exitcode

    def wait(self, timeout=None):
        connection.wait([self._process.sentinel], timeout)
        assert self.poll() is not None, "it did not end in time"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):  # It has just ended.
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(arguments, directory, environment, stderr):
    gc.freeze()  # A collection in a fork would copy every page that it looked at.
    with stderr:
        os.dup2(stderr.fileno(), sys.stderr.fileno())
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    try:
        app(arguments, prog_name="pullwarden")
    finally:
        atexit._run_exitfuncs()  # multiprocessing would leave them out.
