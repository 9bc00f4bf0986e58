"""The stand-in as tests see it: the App, its repositories, the logs and the faults."""

import itertools
import random
import tempfile
import threading
import time
import uuid
from pathlib import Path

from ..loopback import LoopbackServer
from . import auth, shapes, webhooks
from .faults import Fault, Interruption, Slowdown
from .gateway import Gateway
from .limits import Limits
from .log_storage import LogStorage
from .oauth import OAuth
from .records import Installation
from .repository import Repository

PERMISSIONS = {
    "checks": "write",
    "contents": "read",
    "issues": "write",
    "merge_queues": "read",
    "metadata": "read",
    "pull_requests": "write",
}
EVENTS = [
    "check_run",
    "check_suite",
    "issue_comment",
    "issues",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_review_thread",
    "push",
    "repository",
]


class GitHub:
    """Serves inside a `with` block. `api_prefix="/api/v3"` makes it an Enterprise Server."""

    app_id = 4242
    slug = "pullwarden"
    webhook_secret = webhooks.SECRET

    def __init__(self, tmp_dir, *, api_prefix="", clock=time.time):
        Path(tmp_dir).mkdir(parents=True, exist_ok=True)
        self.directory = Path(tempfile.mkdtemp(prefix="github-", dir=tmp_dir)).resolve()
        self.api_prefix = api_prefix
        self.clock = clock
        self.latency = 0.0
        self.permissions = dict(PERMISSIONS)
        self.events = list(EVENTS)
        self.installations = {1: Installation(1, "acme", clock())}
        self.repositories = {}  # By id.
        self.names = {}  # By every name that a repository has had, casefolded.
        self.requests = []
        self.git_requests = []
        self.faults = []
        self.interruptions = []
        self.slowdowns = []
        self.limits = Limits(clock)
        self.credentials = auth.Credentials(self)
        self.oauth = OAuth(self)
        self.log_storage = LogStorage(clock)
        self.lock = threading.RLock()
        self._ids = itertools.count(1001)
        self._outbox = []

    def __enter__(self):
        self.server = LoopbackServer(Gateway(self).respond)
        self.origin = self.server.origin
        self.url = self.origin + self.api_prefix
        self.server.start()
        return self

    def __exit__(self, *_):
        self.log_storage.stop()
        self.server.stop()

    @property
    def private_key(self):
        return auth.app_key_pem()

    @property
    def bot(self):
        return f"{self.slug}[bot]"

    @property
    def writes(self):
        """The API calls that tried to change something, whether or not they succeeded."""
        with self.lock:
            return [exchange for exchange in self.requests if exchange.is_write]

    def repo(self, full_name, files=None, installation=1, private=False):
        files = {"README.md": f"# {full_name}\n"} if files is None else files
        with self.lock:
            repo = Repository(self, full_name, files, installation, private)
            self.repositories[repo.id] = self.names[full_name.casefold()] = repo
            if installation is not None:
                fresh = Installation(installation, repo.owner, self.clock())
                self.installations.setdefault(installation, fresh)
            return repo

    def uninstall(self, installation, by="alice"):
        with self.lock:
            shape = shapes.installation(self, self.installations.pop(installation))
            fields = ("id", "node_id", "name", "full_name", "private")
            repositories = [
                {name: shapes.repository(repo)[name] for name in fields}
                for repo in self.repositories.values()
                if repo.installation == installation
            ]
            payload = {"action": "deleted", "installation": shape, "repositories": repositories}
            self.deliver("installation", by, payload)

    def granted(self, installation):
        record = self.installations.get(installation)
        return (record and record.approved) or self.permissions

    def grant_ci(self):
        """Add the optional permissions and events that `setup --ci` asks for."""
        self.permissions = {"actions": "read", "statuses": "read"} | self.permissions
        self.events += ["status", "workflow_run"]

    def installation_token(self, installation=1):
        with self.lock:
            return self.credentials.for_installation(installation)

    def personal_token(self, login="alice"):
        with self.lock:
            return self.credentials.for_person(login)

    def expire_tokens(self):
        with self.lock:
            self.credentials.expire_installation_tokens()

    def take_deliveries(self):
        """The webhooks due since the last call, oldest first."""
        with self.lock:
            deliveries, self._outbox = self._outbox, []
        return deliveries

    def fail(
        self,
        method,
        path_regex,
        status=502,
        times=1,
        after_effect=False,
        headers=None,
        message="Server Error",
        installation=None,
    ):
        """Answer matching requests with an error, or hang up if `status` is None.

        With `after_effect` the request is carried out first, so the client cannot tell that it
        worked. `path_regex` is searched for in the path, less the API prefix and the query.
        """
        answer = (status, after_effect, headers or {}, message)
        fault = Fault(method, path_regex, times, installation, *answer)
        self.faults.append(fault)
        return fault

    def slow(self, method, path_regex, pace, times=1, installation=None):
        """Carry out matching requests, git's too, and send their replies at this `Pace`."""
        slowdown = Slowdown(method, path_regex, times, installation, pace)
        self.slowdowns.append(slowdown)
        return slowdown

    def before(self, method, path_regex, callback, times=1):
        """Run `callback()` ahead of matching requests. Others are served while it blocks."""
        interruption = Interruption(method, path_regex, times, None, callback)
        self.interruptions.append(interruption)
        return interruption

    def next_id(self):
        return next(self._ids)

    def deliver(self, event, by, payload):
        payload["sender"] = shapes.user(self, by)
        name = uuid.UUID(int=random.getrandbits(128), version=4)  # So that a seed can repeat it.
        self._outbox.append(webhooks.Delivery(str(name), event, payload, self.webhook_secret))
