"""Runs the parsers in a child process, which all reviews share and keep for the next file.

A parser is C code that reads what anyone may push. Sixty kilobytes of `a<` keep the Java grammar
busy for twenty seconds and take over 4 GB, and its own time limit does not stop it.
"""

import atexit
import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO, cast

from controller.processes import Process
from controller.reviewer import pools
from controller.reviewer.retrieval.outline import Outline, language_of

_CPU_SECONDS = 3
_SECONDS = 60  # For a child that is stuck without using the processor.
_MEMORY_BYTES = 2**29
_OUTLINE, _CHECK, _SHAPE = b"outline", b"check", b"shape"


class _Child:
    def __init__(self) -> None:
        self.process = Process(
            # -P keeps the working directory, which may be the code under review, off the path.
            [sys.executable, "-P", "-m", __name__],
            env={"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def ask(self, job: bytes, suffix: str, content: bytes) -> bytes | None:
        with self.process.deadline(_SECONDS):
            with suppress(BrokenPipeError):
                _send(cast(IO[bytes], self.process.stdin), job, suffix.encode(), content)
            return _receive(cast(IO[bytes], self.process.stdout))

    def close(self) -> int:
        with self.process, self.process.deadline(_SECONDS):
            self.process.communicate()
        return self.process.returncode


_idle: list[_Child] = []
os.register_at_fork(after_in_child=_idle.clear)


def outline_of(path: str, content: bytes) -> Outline:
    """Empty for a file that is too much for its parser."""
    packed = _ask(_OUTLINE, path, content) if language_of(path) else None
    return Outline.unpacked(packed) if packed else Outline()


def parses(path: str, content: bytes) -> bool:
    """True where there is no parser, and false for a file that is too much for its own."""
    return language_of(path) is None or _ask(_CHECK, path, content) == b"yes"


def have_same_shape(path: str, one: bytes, other: bytes) -> bool:
    """Whether they differ in layout alone. False where there is no parser, or it cannot tell."""
    shapes = {_ask(_SHAPE, path, it) if language_of(path) else None for it in (one, other)}
    return len(shapes) == 1 and shapes.isdisjoint({None, b"none"})


def _ask(job: bytes, path: str, content: bytes) -> bytes | None:
    return pools.PARSER.run(lambda: _ask_child(job, path, content))


def _ask_child(job: bytes, path: str, content: bytes) -> bytes | None:
    child = _idle_child() or _Child()
    if answer := child.ask(job, path[path.rindex(".") :], content):
        _idle.append(child)
        return answer
    if (status := child.close()) >= 0:  # Not a limit, so the install is broken.
        raise RuntimeError(f"the parser for {path!r} exited with status {status}")
    return None


def _idle_child() -> _Child | None:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.close()
        return child
    return None


@atexit.register
def _close_idle() -> None:
    while child := _idle_child():
        child.process.kill()
        child.close()


def _send(stream: IO[bytes], *messages: bytes) -> None:
    stream.write(b"".join(len(it).to_bytes(4) + it for it in messages))
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes | None:
    header = stream.read(4)
    message = stream.read(int.from_bytes(header))
    return message if len(header) == 4 and len(message) == int.from_bytes(header) else None


def _serve() -> None:
    from controller.reviewer.retrieval.parsing import is_well_formed, parse, shape

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    while job := _receive(sys.stdin.buffer):
        suffix = (_receive(sys.stdin.buffer) or b"").decode()
        content = _receive(sys.stdin.buffer) or b""
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)  # Its signal ends the process.
        try:
            if job == _CHECK:
                _send(sys.stdout.buffer, b"yes" if is_well_formed(suffix, content) else b"no")
            elif job == _SHAPE:
                _send(sys.stdout.buffer, shape(suffix, content) or b"none")
            else:
                _send(sys.stdout.buffer, parse(suffix, content).packed())
        except MemoryError:
            os.abort()


if __name__ == "__main__":
    _serve()
