"""The environment, read once."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from controller.domain.documents import describe
from controller.domain.errors import InvalidConfiguration
from controller.domain.model_name import ModelName, canonical
from controller.domain.pace import SecondaryLimits
from controller.domain.policy import LIFETIME_FIX_ATTEMPTS, AutofixPolicy, Policy, ReviewPolicy
from controller.domain.policy_layers import PolicyLayers, parse_policies
from controller.domain.policy_values import AnyCase, OffOrAnyCase
from controller.domain.work import FIRST_STEP
from controller.llm.access import Price
from controller.sandbox.run import Limits

ENV_FILE_VARIABLE = "PULLWARDEN_ENV_FILE"
_WAY_ROUND = f"If that file is not for pullwarden, set {ENV_FILE_VARIABLE} to another, or to none."


def env_file() -> Path | None:
    """The file of settings. Only the environment can choose it."""
    name = os.environ.get(ENV_FILE_VARIABLE, "").strip()
    if not name:
        return Path(".env")
    if name.casefold() == "none":
        return None
    path = _expanded(name)
    if not os.access(path, os.F_OK) or path.is_dir():
        raise InvalidConfiguration(f"{ENV_FILE_VARIABLE} names {name}, which is not a file")
    return path


def _expanded(path: Path | str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for an unknown user)


def _split(value: object) -> object:
    if not isinstance(value, str):
        return value
    return tuple(filter(None, (item.strip() for item in value.split(","))))


def _model_name(name: str) -> str:
    return str(ModelName.parse(name))


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("should start with https:// or http://")
    return url.rstrip("/")


def _with_host(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or parts.port == 0:  # Reading a port that is no number raises too.
        raise ValueError("should look like https://HOST")
    return url


def _logins(given: tuple[str, ...]) -> tuple[str, ...]:
    logins = tuple(word.removeprefix("@").lower() for item in given for word in item.split())
    if not all(re.fullmatch(r"[\w-]+", login, re.ASCII) for login in logins):
        raise ValueError("should be GitHub logins, such as alice,bob, and not teams or addresses")
    return logins


Commas = BeforeValidator(_split)
Model = Annotated[str, AfterValidator(_model_name)]
Url = Annotated[str, AfterValidator(_web_address)]
Port = Annotated[int, Field(ge=0, le=65_535)]
Seconds = Annotated[float, Field(ge=1, allow_inf_nan=False)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        frozen=True, extra="ignore", env_file_encoding="utf-8-sig", env_ignore_empty=True
    )

    github_app_id: int | None = None
    """The GitHub App's id."""
    github_app_private_key: SecretStr | None = None
    """The App's PEM private key."""
    github_app_private_key_file: Path | None = None
    github_client_id: str = ""
    """The App's client id. With its secret and `DASHBOARD_URL`, people sign in with GitHub."""
    github_client_secret: SecretStr | None = None
    """A client secret of the App."""
    github_client_secret_file: Path | None = None
    github_token: SecretStr | None = None
    """An Actions or installation token, for one-shot commands. A personal one can only read."""
    github_token_file: Path | None = None
    github_api_url: Url = "https://api.github.com"
    """For Enterprise Server, `https://HOST/api/v3`."""
    github_webhook_secret: SecretStr | None = None
    """Turns on `/webhooks/github`."""
    github_webhook_secret_file: Path | None = None
    github_webhook_secret_previous: SecretStr | None = None
    """A second secret that is accepted too, while the first is rotated."""
    github_webhook_secret_previous_file: Path | None = None
    cloudevents_token: SecretStr | None = None
    """Turns on `/cloudevents`, for senders with this bearer token."""
    cloudevents_token_file: Path | None = None
    oidc_issuer: Url | None = None
    """Turns on `/cloudevents` for this issuer's OIDC tokens, such as `https://accounts.google.com`."""
    oidc_audience: str = ""
    """The audience that those tokens must have."""
    oidc_subjects: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    """The subjects, or verified email addresses, that may send events."""
    oidc_jwks_url: Url | None = None
    """The issuer's keys. Unset, they are found by OIDC discovery."""
    oidc_jwks_file: Path | None = None
    """The issuer's keys, for one that serves them only to callers who sign in."""
    nats_url: SecretStr | None = None
    """Turns on the JetStream consumer: `nats://[USER:PASSWORD@]HOST:4222`, or `tls://…`."""
    nats_url_file: Path | None = None
    nats_stream: str = "GITHUB"
    """The stream of CloudEvents to consume. It must exist."""
    nats_consumer: str = "pullwarden"
    """The durable consumer that all replicas share."""
    octo_sts_identity: str = ""
    """Gets tokens from Octo STS under this trust policy, in place of a private key."""
    octo_sts_url: Url = "https://octo-sts.dev"
    """The Octo STS service."""
    octo_sts_token: SecretStr | None = None
    """The workload's OIDC token for Octo STS. Use the `_FILE` form, since it expires."""
    octo_sts_token_file: Path | None = None
    marker_secret: SecretStr | None = None
    """Signs our markers where others share our App. Octo STS requires it."""
    marker_secret_file: Path | None = None

    database_url: SecretStr | None = None
    """`sqlite:///FILE` or `postgresql://…`. Unset, it is SQLite in the user's data folder."""
    database_url_file: Path | None = None
    host: str = "127.0.0.1"
    """The address to listen on. `::` is every IPv6 and IPv4 address."""
    port: Port = 8080
    """The port for events and probes."""
    admin_port: Port = 9090
    """The port for metrics and the dashboard. Keep it off the internet."""
    dashboard_token: SecretStr | None = None
    """Turns on the dashboard on `ADMIN_PORT`, for operators who sign in with this."""
    dashboard_token_file: Path | None = None
    dashboard_url: Annotated[Url, AfterValidator(_with_host)] | None = None
    """The address at which people open the dashboard, such as `https://pullwarden.example.com`."""
    dashboard_port: Port | None = None
    """A port that serves the dashboard without the metrics, for you to expose."""
    dashboard_operators: Annotated[tuple[str, ...], NoDecode, Commas, AfterValidator(_logins)] = ()
    """The GitHub logins that may see every repository and the fleet's pages, and act on them."""
    notify_url: SecretStr | None = None
    """Gets a CloudEvent for each new held item, and each warning about a monthly cap."""
    notify_url_file: Path | None = None
    transcript_days: float = Field(default=30, ge=0, le=36_500)
    """How long prompts and replies are kept."""
    retention_days: float | None = Field(default=None, ge=1, le=36_500)
    """Prunes a closed PR's records and trail after this many quiet days. Unset, they are kept."""
    forget_after_days: float | None = Field(default=None, ge=0, le=36_500)
    """Forgets a repository this long after the App is removed from it. Unset, that is never."""
    policy_namespace: str = ""
    """Watches the `PullRequestPolicy` objects in this Kubernetes namespace."""
    policy_file: Path | None = None
    """A file of `PullRequestPolicy` documents, read at start."""

    enable_autofix: bool = False
    """The master switch for autofix. No policy overrides a `false`."""
    autofix_label: Annotated[tuple[str, ...], NoDecode, Commas, Field(min_length=1)] = (
        AutofixPolicy().labels
    )
    """Any of these labels lets autofix edit a PR."""
    max_fix_attempts: int = Field(default=2, ge=0, le=LIFETIME_FIX_ATTEMPTS)
    """Agent runs for one head, title and description."""

    enable_review: bool = False
    """The master switch for reviews. No policy overrides a `false`."""
    review_label: Annotated[tuple[str, ...], NoDecode, Commas, Field(min_length=1)] = (
        ReviewPolicy().labels
    )
    """Any of these labels asks for reviews."""
    cache_dir: Path | None = None
    """Holds repositories, their index and saved reviews. Unset, it is the user's cache folder."""
    cache_megabytes: int = Field(default=5_000, ge=0)
    """The most kept of repositories. The index may take a fifth as much, and saved reviews 1%."""
    embeddings: Annotated[Literal["off", "local", "vertex"], AnyCase] = "off"
    """Accepted, and has no effect: retrieval uses no embeddings."""

    agent_model: Annotated[str, AfterValidator(canonical)] = "gemini-3.8-flash"
    """`gemini-*` or `claude-*` on Vertex AI; `gemini:`, `anthropic:` or `openai:NAME`; `none`."""
    fallback_models: Annotated[tuple[Model, ...], NoDecode, Commas] = ()
    """Models to try next, in order."""
    model_prices: Annotated[
        dict[Model, Price],
        NoDecode,
        BeforeValidator(lambda it: from_json(it) if isinstance(it, str) else it),
    ] = {}
    """Dollars per million tokens, as JSON: `{"openai:local": {"input": 0, "output": 0}}`."""
    model_timeout_seconds: Seconds = 120
    """How long one model request may take. It limits a review's requests only when it is set."""
    sandbox_github_token: SecretStr | None = None
    """A read-only token for the managed agent, where ours cannot be narrowed to one."""
    sandbox_github_token_file: Path | None = None
    gcp_project_id: str = ""
    """Required when an enabled agent uses Vertex AI."""
    gcp_region: str = "global"
    """The Vertex AI location."""
    vertex_base_url: Url | None = None
    """The origin of a gateway in front of Vertex AI."""
    vertex_access_token: SecretStr | None = None
    """Used in place of Google's default credentials."""
    vertex_access_token_file: Path | None = None
    gemini_api_key: SecretStr | None = None
    """For `gemini:` models."""
    gemini_api_key_file: Path | None = None
    gemini_base_url: Url | None = None
    """A gateway for `gemini:` models."""
    anthropic_api_key: SecretStr | None = None
    """For `anthropic:` models."""
    anthropic_api_key_file: Path | None = None
    anthropic_base_url: Url | None = None
    """A gateway for `anthropic:` models."""
    openai_api_key: SecretStr | None = None
    """For `openai:` models."""
    openai_api_key_file: Path | None = None
    openai_base_url: Url | None = None
    """A compatible server for `openai:` models, with its `/v1`."""

    sandbox: Annotated[Literal["off", "bubblewrap", "kubernetes"], OffOrAnyCase] = "off"
    """Where a repository's tests may run, to prove findings. With `off`, none runs."""
    sandbox_venv: Path | None = None
    """A Python virtual environment that bubblewrap mounts read-only, with its interpreter."""
    sandbox_node_modules: Path | None = None
    """A `node_modules` folder that bubblewrap mounts read-only."""
    sandbox_folders: Annotated[tuple[Path, ...], NoDecode, Commas] = ()
    """More folders that bubblewrap mounts read-only, such as a Go root. Each `bin` joins `PATH`."""
    sandbox_memory_megabytes: int = Field(default=Limits.memory_megabytes, ge=32, le=1_000_000)
    """The memory of one run. Under bubblewrap, it is that of each process."""
    sandbox_disk_megabytes: int = Field(default=Limits.disk_megabytes, ge=1, le=1_000_000)
    """The room for one run's tree and temporary files."""
    sandbox_processes: int = Field(default=Limits.processes, ge=16, le=100_000)
    """How many processes and threads one run may have."""
    sandbox_concurrent_runs: int = Field(default=Limits.concurrent_runs, ge=1, le=256)
    """How many runs one pullwarden process makes at once. The others wait."""
    sandbox_namespace: str = Field(default="", pattern=r"^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)?$")
    """The namespace of the sandbox's Jobs, which nothing else may use. Kubernetes requires it."""
    sandbox_canary_image: str = ""
    """An image with `python3`, to verify that the Jobs have no network. Kubernetes requires it."""
    sandbox_runtime_class: str = ""
    """The RuntimeClass of the sandbox's Jobs, such as `gvisor`."""
    sandbox_pull_secrets: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    """The names of image pull Secrets in `SANDBOX_NAMESPACE`."""
    sandbox_cpus: float = Field(default=1, ge=0.1, le=256)
    """The CPUs of one Job."""
    sandbox_start_seconds: Seconds = 180
    """How long a Job's pod may take to get a node, its image and the tree."""

    steps: Annotated[tuple[Annotated[str, AnyCase], ...], NoDecode, Commas] = ()
    """The steps that this `serve` works on, such as `validate,review`. Unset, it is all of them."""
    workers: int = Field(default=8, ge=1, le=256)
    """How many PRs each step works on at once."""
    resync_seconds: Seconds = 900
    """How often every open PR is compared with its checks."""
    github_secondary_limits: Annotated[SecondaryLimits, AnyCase] = SecondaryLimits.STRICT
    """What background work keeps under: `strict`, `checks-exempt` if Check Runs do not count
    towards 500 creations an hour, or `off` if your server has no limits. See [quota](quota.md)."""
    lease_seconds: Seconds = 60
    """How long a dead worker's key waits before another takes it."""
    shutdown_seconds: Seconds = 25
    """How long running work may take to finish after SIGTERM."""
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"
    """The least level that `serve` logs."""

    _source_file: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _trimmed(cls, values: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: it.strip() if isinstance(it, str) else it for name, it in values.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        file = overrides.pop("_env_file") if "_env_file" in overrides else env_file()
        try:
            settings = cls(_env_file=file, **overrides)
        except ValidationError as error:
            names = (str(it["loc"][0]) for it in error.errors() if it["loc"])
            problem = describe(error, spelling=str.upper)
            raise InvalidConfiguration(problem + _origin(names, file)) from None
        except UnicodeError:
            problem = f"{file} is not UTF-8; save it in that encoding"
            raise InvalidConfiguration(f"{problem}. {_WAY_ROUND}") from None
        except OSError as error:  # `setup` writes it for its own user alone.
            raise InvalidConfiguration(
                f"cannot read {file}: {error.strerror}. {_WAY_ROUND}"
            ) from None
        settings._source_file = file
        return settings

    @property
    def uses_agents(self) -> bool:
        return self.enable_autofix or self.enable_review

    @property
    def only_validates(self) -> bool:
        """Then `serve` calls no model, clones nothing and runs no repository's code."""
        return set(self.steps) == {FIRST_STEP}

    def secret(self, name: str) -> Callable[[], str] | None:
        """Reads the variable, or its `_FILE` form afresh at each use, so files can be rotated."""
        value: SecretStr | None = getattr(self, name)
        file: Path | None = getattr(self, f"{name}_file")
        variable = name.upper()
        if value and file:
            origin = _origin([name, f"{name}_file"], self._source_file)
            raise InvalidConfiguration(f"set {variable} or {variable}_FILE, not both{origin}")
        if file is None:
            return value.get_secret_value if value else None
        read = partial(_read_secret, _expanded(file), f"{variable}_FILE")
        try:
            read()
        except InvalidConfiguration as error:
            origin = _origin([f"{name}_file"], self._source_file)
            raise InvalidConfiguration(f"{error}{origin}") from None
        return read

    def secrets(self) -> list[Callable[[], str]]:
        names = [
            name for name, field in Settings.model_fields.items() if is_secret(field.annotation)
        ]
        return list(filter(None, map(self.secret, names)))

    def secret_files(self) -> dict[Path, str]:
        """The files that settings were read from, each with the variable that names it."""
        files = {
            name: getattr(self, name) for name in Settings.model_fields if name.endswith("_file")
        }
        named = {_expanded(file): name.upper() for name, file in files.items() if file}
        return named | ({self._source_file: "the settings"} if self._source_file else {})

    def sandbox_limits(self) -> Limits:
        return Limits(
            self.sandbox_memory_megabytes,
            self.sandbox_disk_megabytes,
            self.sandbox_processes,
            self.sandbox_concurrent_runs,
        )

    def database(self) -> str:
        url = self.secret("database_url")
        return url() if url else f"sqlite:///{user_data_path('pullwarden') / 'pullwarden.db'}"

    def policy_layers(self, file: Path | None = None) -> PolicyLayers:
        autofix = {
            "enabled": self.enable_autofix,
            "labels": self.autofix_label,
            "maxAttempts": self.max_fix_attempts,
        }
        review = {"enabled": self.enable_review, "labels": self.review_label}
        environment = Policy.model_validate({"autofix": autofix, "review": review})
        origin = "" if file else _origin(["policy_file"], self._source_file)
        if (file := file or self.policy_file) is None:
            return PolicyLayers(environment)
        try:
            return PolicyLayers(
                environment, parse_policies(_expanded(file).read_bytes(), str(file))
            )
        except OSError as error:
            problem = f"cannot read the policy {file}: {error.strerror}"
            raise InvalidConfiguration(problem + origin) from None


def is_secret(annotation: object) -> bool:
    return annotation == SecretStr | None


def _origin(names: Iterable[str], file: Path | None) -> str:
    """The end of a message about bad values. Any that the environment lacks came from the file."""
    in_environment = {name.upper() for name, value in os.environ.items() if value}
    from_file = sorted({name.upper() for name in names} - in_environment)
    if file is None or not from_file:
        return ""
    verb = "comes" if len(from_file) == 1 else "come"
    return f". {', '.join(from_file)} {verb} from {file.absolute()}. {_WAY_ROUND}"


def _read_secret(file: Path, variable: str) -> str:
    try:
        secret = file.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        # The path is left out: people paste the secret itself here by mistake.
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InvalidConfiguration(
            f"cannot read the file that {variable} names: {reason}"
        ) from None
    if not secret:
        raise InvalidConfiguration(f"the file that {variable} names is empty")
    return secret
