"""A job's log, summary and outputs. They repeat the checks, so they hold nothing that was held."""

from dataclasses import dataclass, field
from pathlib import Path

from controller.action.job import Job
from controller.domain.budget import in_dollars
from controller.domain.check import CI_CHECK, VALIDATE_CHECK, Check, Conclusion, read_marker
from controller.domain.markdown import code, paragraphs, printable, quoted
from controller.steps.review.report import ReviewMarker


@dataclass
class Report:
    checks: list[Check] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str = ""
    cost: int = 0

    @property
    def passed(self) -> bool:
        return all(check.allows_merge for check in self.checks)

    @property
    def verdict(self) -> str:
        if self.error:
            return "error"
        if not self.checks:
            return "skipped"
        if any(not check.allows_merge and not _is_held(check) for check in self.checks):
            return "fail"
        return "held" if any(map(_is_held, self.checks)) else "pass"

    def publish(self, job: Job) -> None:
        for warning in self.warnings:
            print(printable(f"::warning title=pullwarden::{_inert(warning)}"))
        for check in self.checks:
            print(printable(_inert(f"Check {check.headline}")))
        print(printable(f"Verdict: {self.verdict}. This run cost {in_dollars(self.cost)}."))
        _append(job.github_step_summary, self._summary())
        _append(
            job.github_output, "\n".join(f"{name}={it}" for name, it in self._outputs().items())
        )

    def _summary(self) -> str:
        return paragraphs(
            f"## pullwarden: {self.verdict}",
            self.error and code(self.error),
            *map(quoted, self.warnings),
            *(
                f"### {code(it.name)}: {it.conclusion or 'running'}\n\n{it.summary}"
                for it in self.checks
            ),
            f"This run cost {in_dollars(self.cost)}.",
        )

    def _outputs(self) -> dict[str, str]:
        conclusions = {
            "validate" if it.name == VALIDATE_CHECK else "review": it.conclusion or ""
            for it in self.checks
            if it.name != CI_CHECK
        }
        return {"verdict": self.verdict, **conclusions, "cost-usd": f"{self.cost / 1e6:.6f}"}


def _is_held(check: Check) -> bool:
    is_review = check.name not in (VALIDATE_CHECK, CI_CHECK)
    state = read_marker(check.text, ReviewMarker) if is_review else None
    return state is not None and any(report.held for report in state.pulls)


def passes_as_status(check: Check) -> bool:
    """Whether it is neutral by the policy's choice, and not because work is still owed."""
    if check.conclusion != Conclusion.NEUTRAL:
        return False
    if check.name == VALIDATE_CHECK:  # It only warns, or is switched off.
        return True
    state = read_marker(check.text, ReviewMarker)
    return state is not None and all(
        not it.held and (it.skipped_by or (it.review and it.review.coverage.complete))
        for it in state.pulls
    )


def _inert(text: str) -> str:
    """The runner obeys `::` at the start of a line, and `##[` anywhere in one."""
    return " ".join(text.split()).replace("##[", "## [")


def _append(file: Path | None, text: str) -> None:
    if file:
        with file.open("a", encoding="utf-8") as stream:
            stream.write(f"{printable(text)}\n")
