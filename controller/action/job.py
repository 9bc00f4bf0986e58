"""What a GitHub Actions job was asked to do: its inputs, its variables and its event.

The event becomes work by the same routing as a webhook.
"""

import json
import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, Json, SecretStr, ValidationError

from controller.app.settings import Settings
from controller.app.wiring import declared_steps
from controller.domain.check import REVIEW_CHECK, VALIDATE_CHECK
from controller.domain.documents import describe, load_documents, validated
from controller.domain.errors import InvalidConfiguration
from controller.domain.mentions import has_handle
from controller.domain.policy import Policy, PullRequestPolicy
from controller.domain.policy_layers import PolicyLayers, RepositoryFile, ResolvedPolicy
from controller.domain.policy_values import AnyCase
from controller.domain.pull_request import CiResult
from controller.domain.work import FIRST_STEP, SHA_PATTERN, Intent, IntentKind, PullKey, Work
from controller.ingress import envelopes
from controller.ingress.payloads import FullName, Number
from controller.ingress.routing import Router
from controller.reviewer import sarif

_PULL_EVENTS = ("pull_request", "pull_request_review", "pull_request_review_comment")
_CI_EVENTS = ("workflow_run", "check_run", "status")
_WEBHOOK_EVENTS = (*_PULL_EVENTS, *_CI_EVENTS, "issue_comment", "merge_group")


class Job(BaseModel, frozen=True, alias_generator=str.upper):
    github_event_name: str
    github_repository: FullName
    github_run_id: Annotated[str, Field(pattern=r"^\d{1,20}$")]
    github_run_attempt: int = 1
    github_server_url: str = "https://github.com"
    github_actor: str = ""
    github_triggering_actor: str = ""
    github_workspace: Path | None = None
    github_output: Path | None = None
    github_step_summary: Path | None = None
    event: Json[dict[str, Any]] = Field(alias="GITHUB_EVENT_PATH", repr=False)

    input_marker_secret: SecretStr | None = None
    input_github_token: SecretStr | None = None
    input_sandbox_token: SecretStr | None = None
    input_pr_number: Number | None = None
    input_model: str = ""
    input_skill: str = ""
    input_check_name: Annotated[str, Field(pattern=r"^[\w ./:()-]+$", max_length=100)] = (
        REVIEW_CHECK
    )
    input_review: bool | None = None
    input_autofix: bool | None = None
    input_policy: str = ""
    input_sarif: str = ""
    input_sandbox: Annotated[Literal["off", "bubblewrap"] | None, AnyCase] = None
    input_sandbox_venv: Path | None = None
    input_sandbox_node_modules: Path | None = None
    input_sandbox_folders: str = ""

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> Self:
        # The runner passes an input that was left out, or a withheld secret, as empty text.
        given: dict[str, str | bytes] = {
            name: text for name, value in environment.items() if (text := value.strip())
        }
        try:
            given["GITHUB_EVENT_PATH"] = Path(environment["GITHUB_EVENT_PATH"]).read_bytes()
            job = cls.model_validate(given)
        except (KeyError, OSError):
            raise InvalidConfiguration(
                "GITHUB_EVENT_PATH names no event; outside a job, use `pullwarden reconcile`"
            ) from None
        except ValidationError as error:
            raise InvalidConfiguration(describe(error, spelling=_as_in_a_workflow)) from None
        if job.input_check_name == VALIDATE_CHECK:
            raise InvalidConfiguration(f"check-name names a review check, not {VALIDATE_CHECK}")
        return job

    @property
    def only_reviews(self) -> bool:
        """Two jobs that both validated and repaired would race, and pay twice."""
        return self.input_check_name != REVIEW_CHECK

    def settings(self, *, read_only: bool = False) -> Settings:
        """The inputs over the environment. No `.env` is read: a pull request could supply it."""
        implies_review = bool(self.input_model or self.input_skill or self.only_reviews) or None
        inputs: dict[str, Any] = {
            "marker_secret": self.input_marker_secret,
            "github_token": self.input_github_token,
            "sandbox_github_token": self.input_sandbox_token,
            "agent_model": self.input_model or None,
            "enable_review": implies_review if self.input_review is None else self.input_review,
            "enable_autofix": self.input_autofix,
            "sandbox": self.input_sandbox,
            "sandbox_venv": self.input_sandbox_venv,
            "sandbox_node_modules": self.input_sandbox_node_modules,
            "sandbox_folders": _listed(self.input_sandbox_folders) or None,
        }
        if read_only:  # With a secret that no one knows, no marker is believed.
            off = {"enable_review": False, "enable_autofix": False, "sandbox": "off"}
            inputs |= {**off, "marker_secret": secrets.token_hex()}
        given = {name: value for name, value in inputs.items() if value is not None}
        settings = Settings.load(_env_file=None, **given)
        if settings.sandbox != "bubblewrap":
            return settings
        venv, node_modules = settings.sandbox_venv, settings.sandbox_node_modules
        folders = {
            "sandbox_venv": venv and self._to_mount(venv),
            "sandbox_node_modules": node_modules and self._to_mount(node_modules),
            "sandbox_folders": tuple(map(self._to_mount, settings.sandbox_folders)),
        }
        return settings.model_copy(update=folders)

    def _to_mount(self, named: Path) -> Path:
        """Relative to the workspace, where a pull request could have put a link."""
        workspace = self.github_workspace or Path()
        folder = workspace / os.path.expanduser(named)  # noqa: PTH111 (pathlib may raise)
        real = Path(os.path.realpath(folder))
        if folder.is_relative_to(workspace) and workspace.resolve() not in real.parents:
            raise InvalidConfiguration(
                f"the sandbox will not mount {named}: it leads to {real}, not into the workspace"
            )
        # The runner keeps each step's script, outputs and credentials in that file's folder.
        if self.github_output and self.github_output.resolve().is_relative_to(real):
            raise InvalidConfiguration(
                f"the sandbox will not mount {named}: it holds the runner's own files"
            )
        return folder

    def ci_results(self) -> tuple[CiResult, ...]:
        workspace = self.github_workspace or Path()
        files = [workspace / it for it in _listed(self.input_sarif)]
        # A pull request could put a link to a pipe or a device there, and reading would not end.
        if missing := next((file for file in files if not file.is_file()), None):
            raise InvalidConfiguration(f"sarif: {missing} is not a file")
        return sarif.load(files, workspace)

    def policy_layers(self, settings: Settings) -> PolicyLayers:
        file, workspace = settings.policy_file, self.github_workspace
        if file and self.input_policy:
            raise InvalidConfiguration("give the policy input or POLICY_FILE, not both")
        if file and workspace and file.expanduser().resolve().is_relative_to(workspace.resolve()):
            raise InvalidConfiguration(
                "POLICY_FILE is in the workspace, where a pull request could change it;"
                " use the policy input"
            )
        layers = settings.policy_layers()
        skills = re.findall(r"[^\s,]+", self.input_skill)
        pinned = validated(Policy, {"review": {"skills": skills}} if skills else {}, "skill")
        return _PinnedLayers(layers.environment, layers.policies or self._policies(), pinned)

    def _policies(self) -> tuple[PullRequestPolicy, ...]:
        specs = load_documents(self.input_policy, "policy")
        if len(specs) > 1:
            raise InvalidConfiguration(f"policy holds {len(specs)} documents; keep one")
        head = {
            "apiVersion": "pullwarden.dev/v1alpha1",
            "kind": "PullRequestPolicy",
            "metadata": {"name": "workflow"},
        }
        return tuple(validated(PullRequestPolicy, {**head, "spec": it}, "policy") for it in specs)


@dataclass(frozen=True)
class _PinnedLayers(PolicyLayers):
    """A job's skills outrank the repository's file, or two jobs would run the same ones."""

    pinned: Policy = Policy()

    def resolve(self, repository: str, own: RepositoryFile | None = None) -> ResolvedPolicy:
        resolved = super().resolve(repository, own)
        return replace(resolved, policy=resolved.policy.overlaid(self.pinned))


def _listed(text: str) -> list[str]:
    return [it.strip() for it in re.split(r"[\n,]", text) if it.strip()]


def _as_in_a_workflow(variable: str) -> str:
    name = variable.removeprefix("INPUT_")
    return variable if name == variable else name.lower().replace("_", "-")


def work_asked(job: Job) -> Work | None:
    routed = _route(job)
    number = job.input_pr_number or _mentioned_on(job)
    if number is None:
        return None if job.only_reviews and job.github_event_name in _CI_EVENTS else routed
    key = PullKey(job.github_repository, number)
    return routed if routed and routed.key == key else Work(key, delivery=job.github_run_id)


def reply_asked(job: Job) -> list[Work]:
    """Work that skips validation. Of a workflow's jobs, only the one that validates replies."""
    work = None if job.only_reviews or job.github_event_name in _CI_EVENTS else _route(job)
    return [work] if work and work.key.step != FIRST_STEP else []


def as_job_runs_it(job: Job, work: Work) -> Work:
    if not isinstance(work.key, PullKey):
        return work
    intents = work.intents
    if job.github_run_attempt > 1:  # A job's checks have no buttons, so this stands for them.
        rerun = Intent(
            kind=IntentKind.RERUN,
            delivery=f"{job.github_run_id}/{job.github_run_attempt}",
            by=job.github_triggering_actor or job.github_actor,
            head=_sha(
                _field(job.event, "pull_request", "head", "sha")
                or _field(job.event, "workflow_run", "head_sha")
            ),
            subject=job.input_check_name,
        )
        intents = (*intents, rerun)
    return replace(work, intents=intents)


def earlier_head(job: Job) -> str:
    is_push = job.event.get("action") == "synchronize"
    return _sha(job.event.get("before")) if is_push else ""


def branch_of_run(job: Job) -> str:
    """As `owner:branch`, if the event is about a workflow's run."""
    owner = _field(job.event, "workflow_run", "head_repository", "owner", "login")
    branch = _field(job.event, "workflow_run", "head_branch")
    return f"{owner}:{branch}" if owner and branch else ""


def gets_no_secrets(job: Job) -> bool:
    """GitHub withholds secrets, and the right to write, from forks' and Dependabot's runs."""
    if job.github_event_name not in _PULL_EVENTS:
        return False
    source = _field(job.event, "pull_request", "head", "repo", "full_name")
    return str(source).casefold() != job.github_repository or job.github_actor == "dependabot[bot]"


def _mentioned_on(job: Job) -> int | None:
    """A mention starts a run, which displaces any that waits. So it does that one's work."""
    said = _field(job.event, "comment", "body") or _field(job.event, "review", "body")
    if not has_handle(str(said)):
        return None
    is_on_pull = _field(job.event, "issue", "pull_request") is not None
    number = _field(job.event, "issue" if is_on_pull else "pull_request", "number")
    return number if isinstance(number, int) else None


def _route(job: Job) -> Work | None:
    name, payload = job.github_event_name, job.event
    if name == "pull_request_target":
        name = "pull_request"
    elif name == "workflow_dispatch":
        name, payload = "issue_comment", _review_command(job)
    if name not in _WEBHOOK_EVENTS:
        return None
    # A run keeps its id when it is re-run, so its command is answered once.
    headers = {"X-GitHub-Event": name, "X-GitHub-Delivery": job.github_run_id}
    try:
        event = envelopes.from_webhook(headers, json.dumps(payload).encode())
        return next(iter(Router(None, declared_steps()).route(event)), None)
    except envelopes.Malformed as error:
        raise InvalidConfiguration(f"the job's event cannot be read: {error}") from None


def _review_command(job: Job) -> dict[str, Any]:
    if job.input_pr_number is None:
        raise InvalidConfiguration("a manual run needs the pr-number input")
    return {
        "action": "created",
        "repository": {"full_name": job.github_repository},
        "sender": {"login": job.github_actor},
        "issue": {"number": job.input_pr_number, "pull_request": {}},
        "comment": {"body": "@pullwarden review"},
    }


def _field(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _sha(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(SHA_PATTERN, value) else ""
