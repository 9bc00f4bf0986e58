"""The one way to start another program: nothing that it starts outlives its deadline, or us.

`subprocess.run(timeout=...)` ends only the program itself, and leaves its children running. Here
each program leads a process group of its own, and it is the group that is ended.
"""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

Command = Sequence[str | Path]

_WATCH_SECONDS = 0.25
# Each line lists the groups that are running. The input ends when we do, even by SIGKILL.
_REAPER = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups'


class TimedOut(Exception):
    pass


def run(
    command: Command,
    *,
    seconds: float,
    env: Mapping[str, str],
    cwd: Path | None = None,
    given: bytes = b"",
    watch: Callable[[bytes], object] | None = None,
    to: IO[bytes] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Raises `TimedOut` after `seconds`, and `OSError` if the program cannot be started.

    `watch` is shown the error output so far a few times a second, and can end the program by
    raising. It does not go with `given`, which Python cannot resume writing after a timeout.
    Output that may be too large to hold goes `to` a file.
    """
    assert not (given and watch)
    deadline = time.monotonic() + seconds
    stdin = subprocess.PIPE if given else subprocess.DEVNULL
    pipes = {"stdin": stdin, "stdout": to or subprocess.PIPE, "stderr": subprocess.PIPE}
    with Process(command, env=env, cwd=cwd, **pipes) as process:
        while (left := deadline - time.monotonic()) > 0:
            try:
                printed = process.communicate(given, min(left, _WATCH_SECONDS) if watch else left)
                return subprocess.CompletedProcess(command, process.returncode, *printed)
            except subprocess.TimeoutExpired as so_far:
                if watch:
                    watch(so_far.stderr or b"")
    raise TimedOut(f"{Path(command[0]).name} took more than {seconds:g} seconds")


class Process(subprocess.Popen[bytes]):
    """For a program that is talked to while it runs. Leaving its `with` block ends its group."""

    def __init__(self, command: Command, **options: Any) -> None:
        super().__init__(command, start_new_session=True, **options)
        self._is_closed = False
        _reaper.add(self.pid)

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        """If the block takes longer, the group is killed, which ends any wait on its pipes."""
        timer = threading.Timer(seconds, self.kill)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def kill(self) -> None:
        if not self._is_closed:  # After that, the number may be another's.
            with suppress(ProcessLookupError, PermissionError):  # macOS's word for a dead group.
                os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        if self._is_closed:
            return
        self.kill()
        self._is_closed = True
        _reaper.remove(self.pid)
        self.wait()
        for pipe in filter(None, (self.stdin, self.stdout, self.stderr)):
            with suppress(BrokenPipeError):
                pipe.close()

    def __exit__(self, *_: object) -> None:
        self.close()


class _Reaper:
    """A shell that outlives us by a moment, to kill the groups that we leave running."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: set[int] = set()
        self._pipe: int | None = None

    def add(self, group: int) -> None:
        with self._lock:
            self._groups.add(group)
            self._tell()

    def remove(self, group: int) -> None:
        with self._lock:
            self._groups.discard(group)
            self._tell()

    def leave_to_parent(self) -> None:
        """After a fork, the groups and the shell are the other process's."""
        if self._pipe is not None:
            os.close(self._pipe)
        self._lock, self._groups, self._pipe = threading.Lock(), set(), None

    def _tell(self) -> None:
        if self._pipe is None:
            self._pipe = _start_reaper()
        line = " ".join(f"-{group}" for group in self._groups)
        with suppress(BrokenPipeError):  # A service manager stops all of our processes at once.
            os.write(self._pipe, f"{line}\n".encode())


def _start_reaper() -> int:
    """It is started in the background, so it is no child for us to wait for."""
    reader, writer = os.pipe()
    subprocess.run(
        ["/bin/sh", "-c", f"exec 3<&0; ({_REAPER}) <&3 &"],
        stdin=reader,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        start_new_session=True,
        check=True,
    )
    os.close(reader)
    return writer


_reaper = _Reaper()
os.register_at_fork(after_in_child=_reaper.leave_to_parent)
