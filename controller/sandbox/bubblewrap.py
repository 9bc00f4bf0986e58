"""Runs a command in new Linux namespaces on this machine, through `bwrap`."""

import json
import os
import selectors
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, ClassVar

from controller.processes import Process
from controller.sandbox.run import (
    MAX_PRINTED_BYTES,
    Ending,
    Limit,
    Limits,
    Output,
    Run,
    RunResult,
    output_for,
)
from controller.sandbox.slots import NoSlot, Slots
from controller.sandbox.toolchain import NODE_MODULES, TREE, Toolchain

_SET_UP_SECONDS = 120
_NOBODY = 65_534
_SHARED_MEMORY_BYTES = 64_000_000
_HOME = "/tmp/home"
_ENVIRONMENT = {"HOME": _HOME, "LANG": "C.UTF-8", "GOPROXY": "off", "GOTOOLCHAIN": "local"}
# Without these, `localhost`, the user's name and `awk` are not found.
_OUR_ETC = {
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "/etc/passwd": f"sandbox:x:1000:1000::{_HOME}:/bin/sh\n",
    "/etc/group": "sandbox:x:1000:\n",
}
_HOSTS_ETC = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/protocols", "/etc/services")

# bwrap exits 1 when it fails, as a test does. So a NUL byte says that the set-up has ended, and
# none of the repository's code runs before it. Short of memory, the kernel kills this first.
_SCRIPT = f"""
set -e
echo 1000 >/proc/self/oom_score_adj
PATH=/usr/bin:/bin tar --extract --ignore-zeros --touch --no-same-owner --file -
if [ -d {NODE_MODULES} ] && [ ! -e node_modules ] && [ ! -L node_modules ]; then
    /bin/ln -s {NODE_MODULES} node_modules
fi
printf '\\0'
exec /bin/sh -c "$1" </dev/null
"""

_APPARMOR = (
    "AppArmor keeps bubblewrap from using user namespaces, as on Ubuntu 24.04. Load its"
    " `bwrap-userns-restrict` profile, or run"
    " `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
)
_CONTAINER = (
    "This machine does not let bubblewrap make namespaces or mounts. Docker's and Kubernetes'"
    " default seccomp profiles forbid that. Run pullwarden outside the container, or use"
    " SANDBOX=kubernetes. Outside one, check the sysctl `user.max_user_namespaces`."
)
_FULL = "The tree does not fit. Raise SANDBOX_DISK_MEGABYTES."
_REMEDIES = {
    "RTM_NEWADDR": _APPARMOR,
    "setting up uid map": _APPARMOR,
    "new namespace": _CONTAINER,
    "unshare failed": _CONTAINER,
    "Failed to make / slave": _CONTAINER,
    "mount proc": _CONTAINER,
    "Unknown option": "bubblewrap 0.8 or later is needed.",
    "No space left": _FULL,
    "Wrote only": _FULL,
}


class _Unavailable(Exception):
    pass


class Bubblewrap:
    # Each needs a cgroup, which an ordinary user cannot make.
    cannot_enforce: ClassVar = frozenset({Limit.TOTAL_MEMORY, Limit.CPU, Limit.FILE_COUNT})

    def __init__(self, toolchain: Toolchain, limits: Limits) -> None:
        self.toolchain, self.limits = toolchain, limits
        self._slots = Slots(limits.concurrent_runs)

    def run(self, run: Run) -> RunResult:
        # `--die-with-parent` follows the thread that started bwrap, so that thread also waits.
        try:
            with self._slots.taking_one(), ExitStack() as stack:
                tree, files = stack.enter_context(run.tree.open("rb")), run.files_as_tar()
                process = self._start(run.script, stack)
                feeder = threading.Thread(target=_feed, args=(process.stdin, tree, files))
                feeder.start()
                return _watch(process, run)
        except (_Unavailable, NoSlot) as reason:
            return RunResult(Ending.FAULT, problem=str(reason))
        except (OSError, ValueError) as error:
            return RunResult(Ending.FAULT, problem=f"The sandbox did not start: {error}.")

    def _start(self, command: str, stack: ExitStack) -> Process:
        """When the stack closes, every process in the sandbox is killed."""
        bwrap = _program("bwrap", "bubblewrap")
        is_root, mounts = os.geteuid() == 0, self.toolchain.mounts
        launcher, mounts = _as_nobody(mounts) if is_root else ([], mounts)
        with ExitStack() as inherited:
            etc = {path: _pipe_of(text, inherited) for path, text in _OUR_ETC.items()}
            reader, writer = os.pipe()
            info = stack.enter_context(os.fdopen(reader, "rb"))
            inherited.callback(os.close, writer)
            options = [*self._options(mounts, etc), "--info-fd", str(writer)]
            process = Process(
                [*launcher, bwrap, *options, "--", *self._limited(command)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=(writer, *etc.values()),
                cwd="/",
                env={},  # /proc/1/environ shows bwrap's own, whatever `--clearenv` does.
            )
        assert process.stdout
        stack.enter_context(process)
        if is_root:  # Or the command could not open /dev/stdout.
            os.fchown(process.stdout.fileno(), _NOBODY, _NOBODY)
        with process.deadline(_SET_UP_SECONDS):
            started = info.read()
        if started:
            stack.callback(_kill, json.loads(started)["child-pid"])
        return process

    def _options(self, mounts: Mapping[Path, Path], etc: Mapping[str, int]) -> list[str]:
        environment = _ENVIRONMENT | self.toolchain.environment
        options: list[tuple[object, ...]] = [
            ("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
            ("--die-with-parent", "--new-session", "--clearenv"),
            ("--uid", 1000, "--gid", 1000, "--hostname", "sandbox"),
            *(("--setenv", name, value) for name, value in environment.items()),
            ("--proc", "/proc", "--dev", "/dev"),
            ("--size", _SHARED_MEMORY_BYTES, "--tmpfs", "/dev/shm"),
            ("--size", self.limits.disk_bytes, "--tmpfs", "/tmp", "--dir", _HOME, "--dir", TREE),
            *(("--ro-bind", source, path) for path, source in sorted(mounts.items())),
            *(("--symlink", target, path) for path, target in self.toolchain.links.items()),
            *(("--ro-bind-try", path, path) for path in _HOSTS_ETC),
            *(("--file", descriptor, path) for path, descriptor in etc.items()),
            ("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", TREE),
        ]
        return [str(word) for option in options for word in option]

    def _limited(self, command: str) -> list[str]:
        # Set inside, the count of processes is this sandbox's alone. A limit on address space,
        # in place of data, would stop Node and Go from starting.
        limits = [f"--data={self.limits.memory_bytes}", f"--nproc={self.limits.processes}"]
        prlimit = _program("prlimit", "util-linux", "/usr/bin:/bin")
        return [prlimit, *limits, "--core=0", "/bin/sh", "-c", _SCRIPT, "sandbox", command]


def _program(name: str, package: str, path: str | None = None) -> str:
    if sys.platform != "linux":
        raise _Unavailable(
            "bubblewrap needs Linux. On macOS or Windows, use a Linux virtual machine."
        )
    if found := shutil.which(name, path=path):
        return str(Path(found).absolute())
    raise _Unavailable(f"`{name}` is not installed. Run `sudo apt-get install {package}`.")


def _as_nobody(mounts: dict[Path, Path]) -> tuple[list[str], dict[Path, Path]]:
    """A launcher, and the mounts as it shows them.

    Started by root, bwrap reads root's files and ignores the limit on processes. But nobody
    cannot reach a folder beneath /root, so those are first mounted elsewhere, in a private mount
    namespace. /sys serves, since it always exists and holds no toolchain.
    """
    drop = [_program("setpriv", "util-linux"), f"--reuid={_NOBODY}", f"--regid={_NOBODY}"]
    drop += ["--clear-groups", "--no-new-privs"]
    hidden = {it for it in mounts.values() if any(not up.stat().st_mode & 1 for up in it.parents)}
    if not hidden:
        return drop, mounts
    moved = {source: Path(f"/sys/{number}") for number, source in enumerate(hidden)}
    script = ["PATH=/usr/bin:/bin", "mount -n -t tmpfs -o mode=755 none /sys"]
    for source, path in moved.items():
        script += [f"mkdir {path}", f"mount -n --rbind {shlex.quote(str(source))} {path}"]
    unshare = [_program("unshare", "util-linux"), "--mount", "--propagation=private"]
    launcher = [*unshare, "/bin/sh", "-ec", "\n".join([*script, 'exec "$@"']), "sandbox", *drop]
    return launcher, {path: moved.get(source, source) for path, source in mounts.items()}


def _pipe_of(text: str, stack: ExitStack) -> int:
    reader, writer = os.pipe()
    stack.callback(os.close, reader)
    with os.fdopen(writer, "w") as pipe:
        pipe.write(text)
    return reader


def _feed(stdin: IO[bytes], tree: IO[bytes], files: bytes) -> None:
    """Through a pipe: given the archive itself, the code could reopen it for writing in /proc."""
    with suppress(OSError, ValueError), stdin:  # A set-up that failed has stopped reading.
        shutil.copyfileobj(tree, stdin)
        stdin.write(files)


def _kill(first_process: int) -> None:
    """The kernel ends all of a namespace's processes with its first."""
    with suppress(ProcessLookupError):
        os.kill(first_process, signal.SIGKILL)


def _watch(process: Process, run: Run) -> RunResult:
    assert process.stdout
    output, has_started = Output(), False
    deadline = time.monotonic() + _SET_UP_SECONDS
    with selectors.PollSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0 and selector.select(left):
            chunk = os.read(process.stdout.fileno(), 65_536)
            if not chunk:  # bwrap itself holds the pipe, so it has exited.
                if has_started:
                    return RunResult.of_shell(process.wait(), output.text(), output.files())
                return _set_up_fault(output.text())
            if not has_started and b"\0" in chunk:
                output, has_started, chunk = output_for(run), True, chunk.partition(b"\0")[2]
                deadline = time.monotonic() + run.timeout
            output.add(chunk)
            if has_started and output.size > MAX_PRINTED_BYTES:
                problem = f"It printed more than {MAX_PRINTED_BYTES // 1_000_000} MB."
                return RunResult(Ending.KILLED, output=output.text(), problem=problem)
    if not has_started:
        return RunResult(
            Ending.FAULT, problem=f"The sandbox took over {_SET_UP_SECONDS} s to start."
        )
    return RunResult(
        Ending.TIMED_OUT, output=output.text(), problem=f"It ran for over {run.timeout:g} s."
    )


def _set_up_fault(printed: str) -> RunResult:
    """What was printed may quote the tree's file names, so it stays out of our own words."""
    remedies = (remedy for sign, remedy in _REMEDIES.items() if sign in printed)
    problem = next(remedies, "The sandbox could not be set up, or the tree could not be unpacked.")
    return RunResult(Ending.FAULT, output=printed, problem=problem)
