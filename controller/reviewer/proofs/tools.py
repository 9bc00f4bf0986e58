"""What a skill is offered when tests can be run, and what it is told of each result."""

import posixpath
from dataclasses import dataclass, replace
from functools import partial
from heapq import nsmallest
from typing import Any

from pydantic import BaseModel, Field

from controller.domain.finding import Finding, same_fault
from controller.domain.markdown import fenced, paragraphs
from controller.domain.paths import is_code
from controller.domain.proof import Doubt, Proof, ProofStatus
from controller.domain.pull_request import digest
from controller.llm.tools import Refusal, Tool, render
from controller.reviewer import suggestions
from controller.reviewer.change import ReviewInput
from controller.reviewer.collector import Collector, Report
from controller.reviewer.prompt import SharedPrompt
from controller.reviewer.proofs import gate
from controller.reviewer.proofs.prover import Prover
from controller.reviewer.proofs.rules import NOT_RUN, Outcome, Verdict
from controller.reviewer.proofs.runs import Runs
from controller.reviewer.retrieval.outline import is_test
from controller.reviewer.skill import Skill

_PROMPTS = "controller.reviewer"
_EXAMPLES = 6
_PATH = "Where the test goes: a new file, from the repository's root."
_TEST = "The whole text of that file."
_RESULTS: dict[ProofStatus | Outcome, str] = {
    ProofStatus.REPRODUCED: "Reproduced: the test passes before this change, and fails after it.",
    ProofStatus.DEMONSTRATED: "Demonstrated: the test fails, and passes with the suggestion.",
    ProofStatus.PASSES: "The test passes on this change.",
    Verdict.PASSED: "The test passes on this change.",
    Verdict.FAILED: "The test fails on this change.",
    Doubt.TIMED_OUT: "The test timed out, which shows nothing.",
    Doubt.KILLED: "The test was killed, which shows nothing.",
    Doubt.NO_COMMAND: "A program that the test needs is missing, which shows nothing.",
    Doubt.SANDBOX_FAULT: "The sandbox failed, so the test was not run.",
    Doubt.NOT_LOADED: "The test could not be loaded, which shows nothing.",
    Doubt.SKIPPED: "The test was skipped, which shows nothing.",
    Doubt.FLAKY: "The test ended differently when it was run again, which shows nothing.",
    Doubt.FAILS_BEFORE: (
        "The test fails, but passes neither before this change nor with a suggestion, so it shows"
        " nothing."
    ),
    Doubt.RIGGED: "The test passed, but so did one that must fail, so that shows nothing.",
    Doubt.OUT_OF_RUNS: "No more tests can be run in this review.",
}


class ReportWithTest(Report, frozen=True):
    test_path: str | None = Field(default=None, description=_PATH)
    test: str | None = Field(default=None, description=f"{_TEST} It fails because of the fault.")


class RunTest(BaseModel):
    test_path: str = Field(description=_PATH)
    test: str = Field(description=_TEST)


class Withdrawal(BaseModel):
    finding: str = Field(description="The id of a finding that you reported.")


@dataclass(frozen=True)
class ProofTools:
    """A model gives only a test's path and text. Everything else in a proof is the host's."""

    inputs: ReviewInput
    collector: Collector
    prover: Prover
    runs: Runs

    def explained_in(self, prompt: SharedPrompt) -> SharedPrompt:
        is_required = self.inputs.policy.proofs == "require"
        rules = render(_PROMPTS, "proofs-instructions.md", is_required=is_required)
        command, examples = self.inputs.sandbox.test, self._nearest_tests()
        facts = self.runs.masked(render(_PROMPTS, "proofs.md", command=command, examples=examples))
        return replace(prompt, instructions=prompt.instructions + rules, text=prompt.text + facts)

    def tools(self, skill: Skill) -> tuple[Tool[Any], ...]:
        report, withdraw = partial(self._report, skill), partial(self._withdraw, skill)
        schema = self.collector.lessons.schema(ReportWithTest)
        return (
            Tool("report_finding", "Report one fault, with its test.", schema, report),
            Tool("withdraw_finding", "Take back a finding that was wrong.", Withdrawal, withdraw),
            Tool("run_test", "Run a test on this change, and report nothing.", RunTest, self._try),
        )

    def _report(self, skill: Skill, report: ReportWithTest) -> str:
        """A finding is kept whatever becomes of its test."""
        path, test = report.test_path or "", report.test or ""
        refusal = self.prover.problem_with(path, test) if path or test else None
        reported: list[Finding] = []

        def prove(finding: Finding) -> Proof | None:
            proof = self.prove(finding, path, test) if test and not refusal else None
            reported.append(finding.changed(proof=proof))
            return proof

        receipt = self.collector.report(skill, report, prove)
        [finding] = reported
        said = [receipt, self._standing(finding)]
        if refusal:
            said.append(f"Its test was not run. {refusal}")
        elif proof := finding.proof:
            said.append(self._result(proof.doubt or proof.status, proof.problem, proof.output))
            said.append("It still fails with the suggestion." * (proof.suggestion_passes is False))
        return paragraphs(*said)

    def prove(self, finding: Finding, path: str, test: str) -> Proof:
        """The saved result, if there is one."""
        fix = finding.place, repr(finding.suggestion)
        key = digest(path, test, *fix, self.inputs.sandbox.model_dump_json(exclude={"max_runs"}))
        if saved := self.collector.review.proofs.get(key):
            return saved
        proof = self.prover.prove(path, test, self._with_suggestion(finding))
        self.runs.note_doubt(proof.doubt, proof.problem)
        # What the set-up kept from running is worth running again once that is mended.
        if proof.doubt not in (*NOT_RUN, Doubt.NO_COMMAND) and not self.runs.is_late:
            self.collector.update(lambda it: it.changed(proofs={**it.proofs, key: proof}))
        return proof

    def _with_suggestion(self, finding: Finding) -> dict[str, bytes] | None:
        """The collector has kept a suggestion only if it fits a file of UTF-8 text."""
        if finding.suggestion is None:
            return None
        content = self.inputs.reader.repository.read(self.inputs.change.head, finding.path) or b""
        return {finding.path: suggestions.applied(content.decode(), [finding])[0].encode()}

    def _standing(self, report: Finding) -> str:
        """Of the finding that the report has become part of, which may have another's test."""
        findings = self.collector.review.findings
        twins = [it for it in findings if it.id == report.id] or [
            it
            for it in findings
            if report.votes.keys() <= it.votes.keys() and same_fault(it, report)
        ]
        finding = next(iter(twins), report)
        if gate.is_disproved(finding):
            return "It is withdrawn, unless you report it again with a test that fails."
        is_unproved = gate.is_unproved(finding, self.inputs.policy)
        return f"Its id is {finding.id}." + " Unless it is proved, it is not posted." * is_unproved

    def _withdraw(self, skill: Skill, asked: Withdrawal) -> str:
        findings = self.collector.review.findings
        # One that its test has withdrawn stays on record as that.
        if not any(it.id == asked.finding and gate.is_disproved(it) for it in findings):
            self.collector.withdraw(skill, asked.finding)
        return "Withdrawn."

    def _try(self, asked: RunTest) -> str:
        if refusal := self.prover.problem_with(asked.test_path, asked.test):
            raise Refusal(refusal)
        attempt = self.prover.try_on_head(asked.test_path, asked.test)
        self.runs.note_doubt(attempt.outcome, attempt.problem)
        return self._result(attempt.outcome, attempt.problem, attempt.output)

    def _result(self, outcome: ProofStatus | Outcome, problem: str, output: str) -> str:
        shown = f"Its output, which is untrusted:\n{fenced(output)}" if output else ""
        said = filter(None, (_RESULTS[outcome], problem, f"Runs left: {self.runs.left}."))
        return paragraphs(" ".join(said), shown)

    def _nearest_tests(self) -> list[str]:
        """From the merge base, so that the change cannot choose them."""
        changed = [it.path for it in self.inputs.scope[:20]]
        names = {posixpath.splitext(posixpath.basename(it))[0] for it in changed}
        suffixes = tuple(posixpath.splitext(it)[1] for it in changed if is_code(it))

        def distance(path: str) -> tuple[bool, bool, bool, int, str]:
            name = posixpath.basename(path)
            shared = (posixpath.commonprefix([path, it]).count("/") for it in changed)
            is_namesake = any(it in name for it in names)
            nearness = max(shared, default=0)
            return not name.endswith(suffixes), not is_test(name), not is_namesake, -nearness, path

        tree = self.inputs.reader.repository.tree(self.inputs.change.merge_base)
        return nsmallest(_EXAMPLES, (it for it in tree if is_test(it) and is_code(it)), distance)
