"""`SANDBOX=kubernetes`: one Job a run, in a namespace whose network is verified to be closed."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar

import structlog

from controller.domain.errors import InvalidConfiguration
from controller.sandbox.kubernetes.api import Api, Stopped
from controller.sandbox.kubernetes.canary import Canary
from controller.sandbox.kubernetes.job import Job, remove_orphans, started
from controller.sandbox.kubernetes.manifest import HOME, TREE, JobOptions, job_manifest
from controller.sandbox.run import Ending, Limit, Output, Run, RunResult, output_for
from controller.sandbox.slots import NoSlot, Slots

_CHUNK_BYTES = 256 * 1024

# Complaints are held back, since nobody reads the stream while the archive is being sent.
_UNPACK = f"""
mkdir -p {HOME} {TREE} && cd {TREE} || exit 1
said=$(tar -xmf - 2>&1) || {{ printf '%s\\n' "$said"; exit 1; }}
"""
# dash spells the process limit -p. Files are counted in blocks of 512 bytes. Whatever the command
# leaves running would hold the stream open, so the pod's other processes are killed after it.
_RUN = f"""
{{ ulimit -u "$2" 2>/dev/null || ulimit -p "$2"; }} && ulimit -f "$3" && ulimit -c 0 || exit 126
cd {TREE} || exit 126
sh -c "$1" 2>&1
status=$?
kill -9 -1 2>/dev/null
exit $status
"""

log = structlog.get_logger()


class KubernetesSandbox:
    # Files have no limit of their own, though each counts against the pod's memory.
    cannot_enforce: ClassVar = frozenset({Limit.PROCESS_MEMORY, Limit.FILE_COUNT})

    def __init__(
        self, api: Api, options: JobOptions, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._api, self._options = api, options
        self._canary = Canary(api, options, clock)
        self._slots = Slots(options.limits.concurrent_runs)

    def run(self, run: Run) -> RunResult:
        output = output_for(run)
        try:
            if not run.image:
                raise Stopped("Set `sandbox.image` in the policy to an image that can run tests.")
            with self._slots.taking_one():
                remove_orphans(self._api)
                self._canary.require_closed()
                return self._in_a_job(run, output)
        except Stopped as error:
            stopped = error
        except NoSlot as error:
            stopped = Stopped(str(error))
        except (OSError, ValueError, KeyError, InvalidConfiguration) as error:
            problem = f"The sandbox failed with {type(error).__name__}. See the controller's log."
            stopped = Stopped(problem, str(error))
        log.warning("sandbox run stopped", problem=stopped.problem, detail=stopped.detail[:1_000])
        output.add(stopped.detail.encode(errors="replace"))
        return RunResult(stopped.ending, output=output.text(), problem=stopped.problem)

    def _in_a_job(self, run: Run, output: Output) -> RunResult:
        options = self._options
        manifest = job_manifest(options, run.image, run.timeout)
        ready_by = time.monotonic() + options.start_seconds
        with (
            run.tree.open("rb") as tree,
            started(self._api, manifest, options.start_seconds) as job,
        ):
            _unpack(job, iter(partial(tree.read, _CHUNK_BYTES), b""), ready_by)
            if run.files:
                _unpack(job, [run.files_as_tar()], ready_by)
            limits = str(options.limits.processes), str(options.limits.disk_bytes // 512)
            try:
                status = job.exec(
                    ["sh", "-c", _RUN, "sh", run.script, *limits], run.timeout, output
                )
            except TimeoutError:
                problem = f"It ran for over {run.timeout:g} s."
                return RunResult(Ending.TIMED_OUT, output=output.text(), problem=problem)
        return RunResult.of_shell(status, output.text(), output.files())


def _unpack(job: Job, archive: Iterable[bytes], deadline: float) -> None:
    said = Output()
    try:
        status = job.exec(["sh", "-c", _UNPACK], deadline - time.monotonic(), said, archive)
    except TimeoutError:
        raise Stopped(
            "The tree did not reach the pod in time. Raise SANDBOX_START_SECONDS."
        ) from None
    except Stopped as error:  # None of the repository's code has run, so no kill is its doing.
        raise Stopped(error.problem, error.detail) from None
    if status != 0:
        problem = "The tree could not be unpacked. If it is large, raise SANDBOX_DISK_MEGABYTES."
        raise Stopped(problem, said.text())
