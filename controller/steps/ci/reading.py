"""Reads what failed jobs say: each once, masked, and within one commit's allowance."""

from collections.abc import Iterator, Sequence

from controller.domain.ci import Job, LogProblem, NoLog, Source
from controller.domain.lazy import lazy_property
from controller.domain.pull_request import CiResult, digest
from controller.domain.text import shorten, visible
from controller.steps.ci.log.excerpt import LIMIT, Excerpt, Place, excerpt
from controller.steps.ci.log.masking import Secrets, disarmed
from controller.steps.ci.record import CiContext, JobLink, Reading

MAX_JOBS = 60
MAX_BASE_JOBS = 40
MAX_BYTES = 512 * 2**20  # No log is begun after this many.
_MAX_NAME = 100
_MAX_MESSAGE = 300
_NO_FILE = ".github"  # The path of an annotation that is about the job as a whole.


class Reader:
    """It lasts one reconcile. `record` has all that has been read of the head so far."""

    def __init__(self, ctx: CiContext, *, saves: bool) -> None:
        self.record = ctx.record.at(ctx.pull.head_sha)
        self._ctx = ctx
        self._saves = saves

    def read(self, job: Job) -> Reading:
        return self._read_into("readings", MAX_JOBS, job)

    def read_on_base(self, job: Job) -> Reading:
        return self._read_into("base_readings", MAX_BASE_JOBS, job)

    def link(self, job: Job) -> JobLink:
        """A matrix puts its values in the name, and a status may lead anywhere."""
        url = "" if job.source is Source.STATUS else job.url
        return JobLink(name=self._name(job.name), url=url, attempt=job.attempt)

    def _read_into(self, field: str, limit: int, job: Job) -> Reading:
        # Another system can rewrite its check, which keeps its id.
        key = f"{job.source}:{job.id}:{digest(job.output, str(job.annotation_count))[:8]}"
        key = str(job.id) if job.source is Source.JOB else key
        kept: dict[str, Reading] = getattr(self.record, field)
        earlier = kept.get(key)
        if earlier and not _may_heal(earlier.problem):
            return earlier
        readings = (*self.record.readings.values(), *self.record.base_readings.values())
        if sum(it.size for it in readings) >= MAX_BYTES or (not earlier and len(kept) >= limit):
            return earlier or Reading(is_over_limit=True)
        reading = self._of_log(job, earlier) if job.source is Source.JOB else self._of_output(job)
        self.record = self.record.changed(**{field: kept | {key: reading}})
        if self._saves:
            self._ctx.save(self.record)
        return reading

    def _of_log(self, job: Job, earlier: Reading | None) -> Reading:
        size = earlier.size if earlier else 0

        def counted() -> Iterator[bytes]:
            nonlocal size
            if not job.workflow_id:  # Not even its run could be listed.
                raise NoLog(LogProblem.NO_PERMISSION)
            for chunk in self._ctx.github.actions.log(job):
                size += len(chunk)
                yield chunk

        try:
            found = excerpt(counted(), self._secrets)
        except NoLog as no:
            return (earlier or self._of_output(job)).changed(problem=no.problem, size=size)
        # A log names a step by its script's first line, and GitHub as the workflow does.
        if sum(it.state.is_red for it in job.steps) == 1:
            found = found.changed(step=self._name(job.failed_step))
        return Reading(excerpt=found, size=size)

    def _of_output(self, job: Job) -> Reading:
        """Unlike a log, this can be as bare as "Build failed", which no signature should match."""
        errors = [it for it in self._ctx.github.actions.annotations(job) if it.level == "error"]
        said = "\n".join(filter(None, (job.output, *map(_as_log_line, errors))))
        parsed = excerpt([said.encode(errors="replace")], self._secrets)
        annotated = tuple(self._place(it) for it in errors if it.path != _NO_FILE)
        lines = self._masked("\n".join((job.output, *map(_as_text, errors)))).strip().split("\n")
        if parsed.failed_tests or parsed.places or parsed.infrastructure:
            headline, signature = parsed.headline, parsed.signature
        elif annotated:
            headline = f"{annotated[0].path}:{annotated[0].line}: {annotated[0].message}"
            signature = digest(*sorted(f"{it.path} {it.message}" for it in annotated))[:16]
        else:
            headline, signature = lines[0], ""
        found = Excerpt(
            text=shorten("\n".join(map(disarmed, lines)), LIMIT),
            step=self._name(job.failed_step),
            headline=shorten(disarmed(visible(headline)), _MAX_MESSAGE),
            failed_tests=parsed.failed_tests,
            places=annotated or parsed.places,
            infrastructure=parsed.infrastructure,
            signature=signature,
        )
        return Reading(excerpt=found)

    def _place(self, annotation: CiResult) -> Place:
        message = shorten(disarmed(visible(self._masked(annotation.message))), _MAX_MESSAGE)
        path = shorten(self._masked(annotation.path), _MAX_MESSAGE)
        return Place(path=path, line=annotation.start_line, message=message)

    def _name(self, text: str) -> str:
        return shorten(visible(self._masked(text)), _MAX_NAME)

    def _masked(self, text: str) -> str:
        return "\n".join(Secrets(self._secrets).masked(text.replace("\0", "").splitlines()))

    @lazy_property
    def _secrets(self) -> Sequence[str]:
        return (*self._ctx.clients.secrets(), self._ctx.github.git_token)


def _may_heal(problem: LogProblem | None) -> bool:
    return problem is not None and (problem.may_pass or problem is LogProblem.NO_PERMISSION)


def _as_text(annotation: CiResult) -> str:
    place = "" if annotation.path == _NO_FILE else f"{annotation.path}:{annotation.start_line}: "
    return place + annotation.message


def _as_log_line(annotation: CiResult) -> str:
    """As the runner would have logged it."""
    return f"##[error]{_as_text(annotation)}"
