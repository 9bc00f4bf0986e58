"""The engine that hands a review to a Gemini managed agent, in its provider's sandbox.

One run covers every skill. Its one answer goes through the same collector as the panel's findings.
"""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from controller.domain.finding import CATEGORIES
from controller.domain.model_name import ModelName
from controller.domain.policy import ReviewPolicy
from controller.domain.secrets import well_known_credentials
from controller.domain.text import counted
from controller.llm import managed
from controller.llm.agent import Run
from controller.llm.failures import Misconfigured, NotResumed
from controller.llm.managed import ManagedRequest, Workspace
from controller.llm.tools import Refusal, Tool, ToolCall, ToolResult, render, tool_call_entry
from controller.reviewer.analysis import secret_scan
from controller.reviewer.change import ReviewInput
from controller.reviewer.collector import Report, Verification
from controller.reviewer.engine import (
    Engine,
    EngineResult,
    Gap,
    Ineligible,
    RemoteRepository,
    Session,
    second_pass,
)
from controller.reviewer.prompt import SharedPrompt
from controller.reviewer.result import Sandbox
from controller.reviewer.skill import Skill

_ROOT = "/workspace"
# Below the root, where the agent looks for its configuration, so the repository supplies none.
_CLONE = f"{_ROOT}/repository"
_GH = f"{_ROOT}/bin/gh"
_GH_DOWNLOAD_HOSTS = ("github.com", "release-assets.githubusercontent.com")
_PLACEHOLDER = "added-by-the-proxy"  # `gh` sends nothing until it has a token of some kind.
_AGENT_CONFIGURATION = re.compile(
    r"(?:^|/)(?:(?:agents|gemini)\.md$|\.(?:agents?|gemini|antigravity)(?:/|$))", re.IGNORECASE
)
_MAX_CLAIMS = 100
_MAX_STARTS = 50
_OBJECT_START = re.compile(r"(?:^|```(?:json)?)[ \t]*(?=\{)", re.MULTILINE)


class ManagedAgent(Engine):
    uses_sandbox = True
    reserves_whole_budget = True

    def model_problem(self, model: ModelName) -> str | None:
        return managed.model_problem(model)

    def policy_problem(self, policy: ReviewPolicy, remote: RemoteRepository | None) -> str | None:
        if remote is None or remote.is_fork:  # These are the panel's in any case.
            return None
        if policy.mode == "blocking":
            return (
                "A managed agent's coverage cannot be verified, so it may not decide a blocking"
                " check. Set `review.engine: panel` or `review.mode: advisory`, then ask for a"
                " review."
            )
        if policy.proofs == "require":
            return (
                "A managed agent cannot have the host run its tests, so it can prove nothing. Set"
                " `review.engine: panel` or `review.proofs: try`, then ask for a review."
            )
        if not policy.managed_agent:
            return "The policy names no agent. Set `review.managedAgent`, then ask for a review."
        return None

    def ineligible(self, session: Session) -> Ineligible | None:
        inputs, change, remote = session.inputs, session.inputs.change, session.remote
        unread = [it.path for it in (*change.excluded, *change.uncovered)]
        paths = [*unread, *(path for it in change.files for path in (it.path, it.old_path))]
        if remote is None:
            return Ineligible.LOCAL
        if remote.is_fork:
            return Ineligible.FORK
        # A secret that a later commit took out is still in the history that the sandbox clones.
        is_known = session.collector.review.coverage.secret_found or session.source.secrets
        if is_known or any(_holds_secret(inputs, it) for it in unread):
            return Ineligible.SECRET_FOUND
        if any(it.analyser == secret_scan.ANALYSER.name for it in session.analysis.problems):
            return Ineligible.SECRET_SCAN_FAILED
        if any(map(_AGENT_CONFIGURATION.search, paths)):
            return Ineligible.CONFIGURES_AGENTS
        return Ineligible.NO_TOKEN if remote.is_private and remote.lend_token is None else None

    def review(
        self, session: Session, prompt: SharedPrompt, skills: Sequence[Skill]
    ) -> EngineResult:
        assert session.remote is not None
        for_skills = session.with_lessons(prompt)
        agent = _Agent(session, session.remote, for_skills, session.unfinished(skills))
        gap = agent.run() if agent.skills else None
        second_pass(session, prompt, session.deadline())
        unverified = "A managed agent made this review, so its coverage cannot be verified."
        return EngineResult([gap] if gap else [], [unverified, *agent.notes], verified=False)


class SkillReport(Report, frozen=True):
    skill: str = Field(default="", description="The skill that found it.")


class Answer(BaseModel, frozen=True):
    """Claims stay unparsed here, so that a malformed one does not cost the rest."""

    commit: str
    findings: list[dict[str, Any]] = Field(max_length=_MAX_CLAIMS)
    verifications: list[dict[str, Any]] = Field(default=[], max_length=_MAX_CLAIMS)
    complete: bool = True
    reason: str = ""


@dataclass
class _Agent:
    session: Session
    remote: RemoteRepository
    prompt: SharedPrompt
    skills: Sequence[Skill]
    notes: list[str] = field(default_factory=list)

    def run(self) -> Gap | None:
        session, models, lend = self.session, self.session.models, self.remote.lend_token
        name = session.inputs.policy.managed_agent
        # The review's model also says how the agent is reached. `FALLBACK_MODELS` does not apply.
        model = models.access.chain[0]
        try:
            if problem := managed.model_problem(model) or models.problem(model):
                raise Misconfigured(problem)
            with lend() if lend else nullcontext("") as token:
                request = self._request(token)
                run = next(models.fall_back([model], lambda it: self._send(it, request)))
        except Misconfigured as failure:
            return Gap(name, str(failure), failure)
        answer = _parse(run.final_text)
        doubt = self._collect(answer, request) if answer else "Its answer could not be read."
        if reason := str(run.failure or doubt):
            return Gap(name, reason, run.failure)
        finished = (*session.collector.review.finished_skills, *(it.name for it in self.skills))
        session.collector.update(lambda review: review.changed(finished_skills=finished))
        return None

    def _send(self, model: ModelName, fresh: ManagedRequest) -> Run:
        for request in self._resuming_most_first(fresh):
            run, ended = managed.run(self.session.models, model, request, self.session.meter)
            sandbox = None
            if request.store and ended.id and run.failure is None:
                kept = "" if self.remote.is_private else ended.environment
                sandbox = Sandbox(agent=request.agent, interaction=ended.id, environment=kept)
            self.session.record(run, request.agent, sandbox=sandbox)
            # A run that failed with no account of its tokens has used up the reservation.
            has_broken = ended.status == "failed" and run.usage.input_tokens
            if not (isinstance(run.failure, NotResumed) or has_broken):
                break
        if run.paid and request.after_interaction:
            what = "sandbox and conversation" if request.in_environment else "conversation"
            self.notes.append(f"The agent resumed its {what}.")
        return run

    def _resuming_most_first(self, fresh: ManagedRequest) -> Iterator[ManagedRequest]:
        inputs, last = self.session.inputs, self.session.collector.review.sandbox
        # A conversation that remembers a held finding could repeat it in public.
        may_resume = fresh.store and inputs.follow_up and not inputs.confidential
        if may_resume and last and last.agent == fresh.agent:
            resumed = replace(fresh, after_interaction=last.interaction)
            if last.environment and not self.remote.is_private:
                yield replace(resumed, in_environment=last.environment)
            yield resumed
        yield fresh

    def _request(self, token: str) -> ManagedRequest:
        inputs, prompt = self.session.inputs, self.prompt
        masked, head = self.session.source.masked, inputs.change.head
        skill_files = {
            f"{_ROOT}/.agents/skills/{it.name}/SKILL.md": masked(
                render(__package__, "managed-skill.md", skill=it)
            )
            for it in self.skills
        }
        pages = prompt.pages if len(prompt.pages) > 1 else ()
        page_files = {f"{_ROOT}/diff/{head[:12]}-{n}.diff": it for n, it in enumerate(pages, 1)}
        with_gh = inputs.policy.managed_gh and bool(token)
        if inputs.policy.managed_gh and not token:
            self.notes.append("The agent had no `gh`, which needs `SANDBOX_GITHUB_TOKEN`.")
        task = render(
            __package__,
            "managed-task.md",
            clone=_CLONE,
            change=inputs.change,
            number=self.remote.number,
            skills=skill_files,
            pages=page_files,
            gh=_GH if with_gh else "",
            to_verify=self.session.to_verify(),
        )
        lessons = self.session.collector.lessons
        schemas = {
            "finding": json.dumps(lessons.schema(SkillReport).model_json_schema()),
            "verification": json.dumps(Verification.model_json_schema()),
        }
        rules = render(
            __package__, "managed-instructions.md", schemas=schemas, categories=CATEGORIES
        )
        return ManagedRequest(
            agent=inputs.policy.managed_agent,
            instructions=rules + lessons.instructions,
            prompt=f"{prompt.text}\n{masked(task)}",
            workspace=_workspace(self.remote, skill_files | page_files, token, with_gh=with_gh),
            store=inputs.policy.managed_resume,
        )

    def _collect(self, answer: Answer, request: ManagedRequest) -> str:
        """Submits the answer's claims, and says why the review is incomplete, if it is."""
        session, refused = self.session, 0
        for result in self._submit(answer):
            session.models.audit(tool_call_entry(managed.as_task(request), result))
            refused += result.refused
        if refused:
            self.notes.append(f"The host's checks turned down {counted(refused, 'claim')}.")
        commit = answer.commit.strip()
        if len(commit) < 7 or not session.inputs.change.head.startswith(commit):
            return "It did not have the pull request's commit checked out."
        is_sure = answer.complete and not answer.reason.strip()  # We cannot ask which it meant.
        return "" if is_sure else session.doubt(answer.reason)

    def _submit(self, answer: Answer) -> Iterator[ToolResult]:
        collector, skills = self.session.collector, {it.name: it for it in self.skills}

        def report(claim: SkillReport) -> str:
            return collector.report(skills.get(claim.skill, self.skills[0]), claim)

        # Fixes first: a new fault where a fixed one stood would otherwise count as its repeat.
        batches: list[tuple[Tool[Any], list[dict[str, Any]]]] = [
            (Tool("verify_finding", "", Verification, collector.verify), answer.verifications),
            (
                Tool("report_finding", "", collector.lessons.schema(SkillReport), report),
                answer.findings,
            ),
        ]
        for tool, claims in batches:
            for claim in claims:
                call = ToolCall("", tool.name, claim)
                try:
                    yield ToolResult(call, tool.call(claim))
                except Refusal as refusal:
                    yield ToolResult(call, f"Refused: {refusal}", refused=True)


def _workspace(
    remote: RemoteRepository, files: Mapping[str, str], token: str, *, with_gh: bool
) -> Workspace:
    """The token goes into the proxy's headers, and nowhere that the sandbox can read."""
    git_host, api_host = (urlsplit(it).hostname or "" for it in (remote.clone_url, remote.api_url))
    login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    egress = {git_host: f"Basic {login}" if token else ""}
    if not with_gh:
        return Workspace(remote.clone_url, _CLONE, files, {}, egress, token)
    # Enterprise Server has one host for both, and its API takes git's header too.
    egress = dict.fromkeys(_GH_DOWNLOAD_HOSTS, "") | {api_host: f"Bearer {token}"} | egress
    variables = {
        "GH_REPO": f"{git_host}/{remote.repository}",
        "GH_HOST": git_host,
        "GH_TOKEN": _PLACEHOLDER,
        "GH_ENTERPRISE_TOKEN": _PLACEHOLDER,
    }
    files = {**files, _GH: render(__package__, "gh.sh")}
    return Workspace(remote.clone_url, _CLONE, files, variables, egress, token)


def _parse(text: str) -> Answer | None:
    """Agents wrap their JSON in prose and fences, whatever they are told. The last one counts."""
    for start in reversed(list(_OBJECT_START.finditer(text))[:_MAX_STARTS]):
        try:
            found, _ = json.JSONDecoder().raw_decode(text, start.end())
            # Through JSON again, which turns down the lone surrogates that no store takes.
            return Answer.model_validate_json(json.dumps(found))
        except (ValueError, ValidationError, RecursionError):
            continue
    return None


def _holds_secret(inputs: ReviewInput, path: str) -> bool:
    """The analysers skip files that are left out of a review; a sandbox would not."""
    content = inputs.reader.repository.read(inputs.change.head, path) or b""
    return any(well_known_credentials(content.decode(errors="replace")))
