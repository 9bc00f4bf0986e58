"""The way in: `run` makes one try at one review, for the step, the local command and `eval`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache

from controller.domain.budget import LocalMeter, Meter, micros
from controller.domain.finding import still_open
from controller.domain.markdown import code
from controller.domain.policy import Policy, ReviewPolicy
from controller.domain.pull_request import Discussion
from controller.domain.stop import Stopped
from controller.domain.text import counted, shorten
from controller.git.repository import Repository
from controller.llm.agent import Models
from controller.reviewer import category, ci, evidence, guidelines, lessons, skill
from controller.reviewer.analysis.analyse import Analysis, Impact
from controller.reviewer.change import Reader, ReviewInput
from controller.reviewer.collector import MAX_FINDINGS, Collector
from controller.reviewer.engine import Engine, Ineligible, RemoteRepository, Session
from controller.reviewer.managed import ManagedAgent
from controller.reviewer.panel import Panel
from controller.reviewer.prompt import RelatedCode, SharedPrompt, related_code, shared_prompt
from controller.reviewer.proofs import gate, runs, unjudged
from controller.reviewer.proofs.prover import Prover
from controller.reviewer.proofs.recheck import settle_earlier
from controller.reviewer.proofs.tools import ProofTools
from controller.reviewer.result import Coverage, Review, Snapshot, Stage
from controller.reviewer.retrieval.retriever import Retriever
from controller.reviewer.source import Source, why_withdrawn
from controller.sandbox.run import Sandbox

_MAX_NAMED = 40
_WHY_THE_PANEL = {
    Ineligible.LOCAL: "which needs a pull request on GitHub",
    Ineligible.FORK: "which never runs a fork's code",
    Ineligible.SECRET_FOUND: "because a secret was found, which its sandbox would show unmasked",
    Ineligible.SECRET_SCAN_FAILED: "because the scan for secrets did not finish",
    Ineligible.CONFIGURES_AGENTS: "because this change edits files that configure agents",
    Ineligible.NO_TOKEN: "which needs a read-only `SANDBOX_GITHUB_TOKEN` for a private repository",
}


@dataclass(frozen=True)
class Backends:
    models: Models
    retriever: Retriever
    remote: RemoteRepository | None = None  # A local review has none.
    sandbox: Sandbox | None = None
    may_run_code: bool = True  # False for a fork's commit that no maintainer asked for.
    checkpoint: Callable[[], None] = lambda: None  # Asked before each run in the sandbox.


@dataclass(frozen=True)
class Outcome:
    review: Review
    failures: tuple[Exception, ...] = ()  # Of the skills that a model or the budget stopped.


@dataclass
class _Remarks:
    """What becomes the review's coverage."""

    gaps: list[str]
    notes: list[str]
    failures: list[Exception] = field(default_factory=list)
    verified: bool = True


def engine_for(policy: ReviewPolicy) -> Engine:
    return ManagedAgent() if policy.engine == "managed" else Panel()


def run(
    inputs: ReviewInput,
    review: Review,
    backends: Backends,
    meter: Meter,
    save: Callable[[Review], None] = lambda _: None,
) -> Outcome:
    """Carries on from `review`, and calls `save` whenever it has more that is worth keeping."""
    models = backends.models.using(inputs.policy.model)
    engine = engine_for(inputs.policy) if models.access.chain else Panel()
    refusal = engine.policy_problem(inputs.policy, backends.remote)
    needs_model = bool(models.access.chain and inputs.scope and not refusal)

    kind = category.classify(inputs)
    analysis = evidence.gather(inputs) if inputs.scope or inputs.change.abridged else Analysis()
    related = RelatedCode()
    if needs_model:
        related = related_code(inputs, backends.retriever)
    source = Source(inputs.reader.repository, analysis.secrets | related.secrets)
    review = gate.reopened(review).changed(category=kind.label)
    learned = lessons.for_files(inputs.reader, inputs.scope) if needs_model else lessons.Lessons()
    collector = Collector(inputs, source, analysis, review, save, learned)
    session = Session(
        inputs, source, analysis, collector, models, meter, backends.remote, backends.retriever
    )
    remarks = _first_remarks(analysis, related, needs_model=needs_model)

    ineligible = engine.ineligible(session)
    if refusal:
        remarks.gaps.append(refusal)
    elif ineligible:
        engine, why = Panel(), _WHY_THE_PANEL[ineligible]
        remarks.notes.insert(0, f"The panel reviewed this in place of the managed agent, {why}.")

    with _proof_tools(inputs, source, collector, backends) as proofs:
        try:
            if inputs.scope and inputs.policy.proofs == "require" and not refusal:
                proofs = _if_working(proofs, collector, _why_no_tests(inputs, backends))
            if proofs and collector.review.sandbox_problem:
                _retry_tests(proofs)
            _settle_earlier(session, proofs)
            if needs_model:
                _run_engine(engine, replace(session, proofs=proofs), kind, related, remarks)
            if proofs and not collector.review.sandbox_problem and not remarks.failures:
                proofs.runs.note(unjudged.obstacle(proofs))
        except Stopped as stop:
            return Outcome(collector.review, (stop,))
    if inputs.scope and not refusal:
        _remark_on_tests(session, backends, engine, remarks)

    # Last, so that nothing that a model says or refutes can take one away.
    evidence.report_defects(inputs, source, analysis, collector)
    if collector.overflowed:
        gap = f"It found more than its limit of {MAX_FINDINGS}, and kept the weightiest."
        remarks.gaps.append(gap)
        collector.update(lambda review: review.changed(finished_skills=(), already_read={}))

    findings = tuple(ci.marked_if_shown(it, inputs, source) for it in collector.review.findings)
    coverage = _coverage(inputs, analysis, remarks, ineligible)
    ended = collector.review.changed(stage=Stage.SAVED, findings=findings, coverage=coverage)
    # Only another try has a use for the saved results, and a whole review gets none.
    ended = ended.changed(proofs={}, already_read={}) if coverage.complete else ended
    return Outcome(gate.applied(ended, inputs.policy), tuple(remarks.failures))


def recheck(
    inputs: ReviewInput, review: Review, backends: Backends, save: Callable[[Review], None]
) -> None:
    """Runs the saved tests of earlier findings, and nothing else. Raises Stopped."""
    source = Source(inputs.reader.repository)
    collector = Collector(inputs, source, Analysis(), review, save, lessons.Lessons())
    with _proof_tools(inputs, source, collector, backends) as proofs:
        if proofs:
            settle_earlier(inputs, collector, proofs.prover, proofs.runs)


@dataclass(frozen=True)
class LocalChange:
    repository: Repository
    base: str  # The commit that skills, guidelines, lessons and linter settings come from.
    at: Snapshot
    discussion: Discussion


def review_locally(
    local: LocalChange,
    policy: Policy,
    backends: Backends,
    on_progress: Callable[[Review], None] = lambda _: None,
) -> Review:
    inputs, review, meter = start_locally(local, policy)
    return run(inputs, review, backends, meter, on_progress).review


def start_locally(local: LocalChange, policy: Policy) -> tuple[ReviewInput, Review, Meter]:
    """What `run` needs. The meter allows what the policy allows one attempt."""
    reader = Reader(local.repository, local.base, policy.review.ignore)
    change = reader.change(local.at)
    inputs = ReviewInput(
        reader, policy.review, change, change.files, local.discussion, sandbox=policy.sandbox
    )
    caps = policy.budget.for_review(sum(file.size for file in change.files))
    return inputs, Review(patch=change.patch, at=local.at), LocalMeter(micros(caps.per_attempt_usd))


def _first_remarks(analysis: Analysis, related: RelatedCode, *, needs_model: bool) -> _Remarks:
    # A model reads a file that an analyser skipped, but does not stand in for a whole analyser.
    gaps = (Impact.FAILED,) if needs_model else (Impact.FAILED, Impact.SKIPPED)
    notes = [*(it.message for it in analysis.problems if it.impact not in gaps), *related.notes]
    return _Remarks(list(map(code, analysis.messages(*gaps))), list(map(code, notes)))


def _why_no_tests(inputs: ReviewInput, backends: Backends) -> str:
    obstacles = {
        runs.NO_SANDBOX: backends.sandbox is None,
        runs.NO_TEST_COMMAND: not inputs.sandbox.test.strip(),
        runs.OUT_OF_RUNS: not inputs.sandbox.max_runs,
        runs.UNASKED_FORK: not backends.may_run_code,
    }
    return next((it for it, applies in obstacles.items() if applies), "")


@contextmanager
def _proof_tools(
    inputs: ReviewInput, source: Source, collector: Collector, backends: Backends
) -> Iterator[ProofTools | None]:
    """The one place where a review gets hold of the sandbox."""
    if inputs.policy.proofs == "off" or _why_no_tests(inputs, backends):
        yield None
        return
    assert backends.sandbox is not None
    models, policy = backends.models, inputs.sandbox
    counted_runs = runs.Runs(
        backends.sandbox,
        policy,
        collector,
        source.masked,
        models.clock,
        models.clock() + inputs.policy.timeout_seconds,
        backends.checkpoint,
        models.audit,
    )
    at = Snapshot(merge_base=inputs.change.merge_base, head=inputs.change.head)
    with Prover(
        counted_runs, policy, source.repository, at, source.masked, counted_runs.count
    ) as prover:
        yield ProofTools(inputs, collector, prover, counted_runs)


def _if_working(
    proofs: ProofTools | None, collector: Collector, obstacle: str
) -> ProofTools | None:
    """Under `require`, a broken sandbox must be noticed even if no model offers a test."""
    if problem := proofs.runs.probe() if proofs else obstacle:
        collector.update(lambda review: review.changed(sandbox_problem=problem))
        return None
    return proofs


def _retry_tests(proofs: ProofTools) -> None:
    """An earlier try could not judge its tests. While that lasts, no skill is paid for again."""
    if not proofs.runs.left:
        return
    unjudged.prove_again(proofs)
    problem, collector = unjudged.obstacle(proofs), proofs.collector
    # What the skills did while tests could not be judged is not the review that was required.
    starts_over = not problem and proofs.inputs.policy.proofs == "require"
    finished = () if starts_over else collector.review.finished_skills
    collector.update(lambda it: it.changed(sandbox_problem=problem, finished_skills=finished))


def _settle_earlier(session: Session, proofs: ProofTools | None) -> None:
    """Closes the earlier findings that need no model for it."""
    inputs, collector = session.inputs, session.collector
    evidence.settle_earlier(inputs, session.source, session.analysis, collector)
    if proofs:
        settle_earlier(inputs, collector, proofs.prover, proofs.runs)
    for finding in still_open(inputs.earlier):
        # Its code may only have moved. But a test of new code fails as well once that is gone.
        persists = finding.is_reproduced and collector.review.still_fails(finding)
        reason = why_withdrawn(finding, session.source, inputs.change)
        if reason and not persists and finding.id not in collector.review.fixed:
            collector.mark_fixed(finding, reason)


def _remark_on_tests(
    session: Session, backends: Backends, engine: Engine, remarks: _Remarks
) -> None:
    inputs, problem = session.inputs, session.collector.review.sandbox_problem
    if inputs.policy.proofs == "require" and problem:
        remarks.gaps.append(f"Proofs are required, but tests could not be judged. {problem}")
    elif inputs.policy.proofs == "try":
        obstacle = _why_no_tests(inputs, backends)
        if problem or obstacle == runs.UNASKED_FORK:
            remarks.notes.insert(0, f"Tests could not be judged. {problem or obstacle}")
        elif engine.uses_sandbox and not obstacle:
            remarks.notes.append("A managed agent cannot offer tests, so it proves no finding.")


def _run_engine(
    engine: Engine,
    session: Session,
    kind: category.Classification,
    related: RelatedCode,
    remarks: _Remarks,
) -> None:
    inputs, source, analysis = session.inputs, session.source, session.analysis
    guides = guidelines.for_change(inputs, source)
    if guides.left_out:
        named = ", ".join(code(shorten(it, 200)) for it in guides.left_out[:_MAX_NAMED])
        more = f", and {len(guides.left_out) - _MAX_NAMED} more" * bool(
            guides.left_out[_MAX_NAMED:]
        )
        remarks.notes.insert(0, f"Guidelines that the reviewer was not shown: {named}{more}.")
    remarks.notes[:0] = lessons.notes(session.collector.lessons, inputs, source)

    @cache
    def without(paths: frozenset[str]) -> SharedPrompt:
        parts = inputs, source, analysis, kind, related, guides
        return shared_prompt(*parts, in_sandbox=engine.uses_sandbox, already_read=paths)

    scope, read = frozenset(it.path for it in inputs.scope), session.collector.review.already_read
    shorter = {name: without(scope & {*it}) for name, it in read.items() if scope - {*it}}
    prompt = replace(without(frozenset()), shorter=shorter)
    selection = category.select_skills(inputs, kind)
    mends_skills = any(skill.is_skill_file(file.old_path) for file in inputs.change.files)
    for problem in selection.problems:
        remark = f"A maintainer has to mend a skill on the base branch: {code(problem)}"
        (remarks.notes if mends_skills and selection.skills else remarks.gaps).append(remark)
    for name in selection.switched_off:
        remarks.notes.append(f"{code(name)} did not run, because its model is `none`.")

    result = engine.review(session, prompt, selection.skills)

    remarks.verified = result.verified
    remarks.notes[:0] = result.notes
    remarks.gaps += (f"{code(gap.name)} did not finish. {gap.reason}" for gap in result.gaps)
    remarks.failures += (gap.failure for gap in result.gaps if gap.failure)
    if session.to_challenge():
        remarks.notes.append("The second pass did not finish, and left findings unchallenged.")


def _coverage(
    inputs: ReviewInput, analysis: Analysis, remarks: _Remarks, ineligible: Ineligible | None
) -> Coverage:
    notes = [*remarks.notes, *ci.notes(inputs)]
    if analysis.omitted:
        notes.append(f"Static analysis left out {counted(analysis.omitted, 'lesser diagnostic')}.")
    notes += [code(file.heading) for file in inputs.scope if file.is_submodule]
    return Coverage(
        files=len(inputs.scope),
        excluded=inputs.change.left_out,
        unread_scripts=inputs.change.unread_scripts,
        uncovered=inputs.change.uncovered,
        gaps=tuple(remarks.gaps),
        notes=tuple(notes[:20]),
        analysers=analysis.ran,
        verified=remarks.verified,
        secret_found=ineligible is Ineligible.SECRET_FOUND,
    )
