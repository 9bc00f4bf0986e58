"""PolicyWatch against a real API server, with a ServiceAccount that has the least rights."""

import asyncio
import json
import signal
import socket
import threading
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress

import pytest
import requests
from kopf._cogs.clients import watching
from structlog.testing import capture_logs

from controller.domain.errors import InvalidConfiguration, Transient
from controller.kube import watch
from controller.kube.resource import Status
from controller.kube.watch import Listener, PolicyWatch, WatchHooks
from tests.harness.environment import environment
from tests.harness.policies import document
from tests.harness.process import Server, eventually, run
from tests.kube.test_revisions import BASE, HEAD, misconfigured, unpriced

RBAC = "rbac.authorization.k8s.io/v1"
RULES = [
    {"apiGroups": [group], "resources": [resource], "verbs": verbs}
    for group, resource, verbs in [
        ("pullwarden.dev", "pullrequestpolicies", ["list", "watch"]),
        ("pullwarden.dev", "pullrequestpolicies/status", ["patch"]),
        ("", "events", ["create"]),
    ]
]


class Namespace:
    def __init__(self, cluster):
        self.cluster, self.name = cluster, cluster.namespace()
        self.kubectl("create", "serviceaccount", "warden")
        self.kubeconfig = cluster.kubeconfig_for(self.name, "warden")

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("-n", self.name, *arguments, **options).stdout

    def grant(self, rules=RULES):
        head = {"apiVersion": RBAC, "metadata": {"name": "warden"}}
        binding = {
            "roleRef": {"kind": "Role", "name": "warden"},
            "subjects": [{"kind": "ServiceAccount", "name": "warden"}],
        }
        role = json.dumps({**head, "kind": "Role", "rules": rules})
        text = role + json.dumps({**head, "kind": "RoleBinding", **binding})
        self.kubectl("apply", "--validate=false", "-f-", input=text)
        # The API server learns of a new Role through a watch of its own, a moment later.
        account = f"--as=system:serviceaccount:{self.name}:warden"
        asked = ("auth", "can-i", "list", "pullrequestpolicies.pullwarden.dev", account)
        eventually(lambda: self.kubectl(*asked, check=False).strip() == "yes")

    def apply(self, name, **spec):
        document = {**HEAD, "metadata": {"name": name}, "spec": spec}
        self.kubectl("apply", "--validate=false", "-f-", input=json.dumps(document))

    def get(self, name):
        return json.loads(self.kubectl("get", "prp", name, "-ojson"))

    def status(self, name, reason):
        def reported():
            body = self.get(name)
            status = Status.model_validate(body.get("status", {}))
            current = status.observed_generation == body["metadata"]["generation"]
            return current and status.ready.reason == reason and status

        return eventually(reported, seconds=20)

    def events(self):
        events = json.loads(self.kubectl("get", "events", "-ojson"))["items"]
        return sorted((event["type"], event["reason"]) for event in events)


class Replica:
    def __init__(self, namespace, model_problem=unpriced):
        self.spend = {"acme/api": 1_250_000, "acme/web": 500_000, "other/api": 9_000_000}
        self.changes, self.passes, self.store_is_down = [], 0, False
        hooks = WatchHooks(self._repositories, model_problem, self._on_change)
        self.watch = PolicyWatch(namespace.name, BASE, hooks)

    def policy(self):
        with suppress(Transient):
            return self.watch.layers().resolve("acme/api").policy

    def wait_for_passes(self, count):
        target = self.passes + count
        eventually(lambda: self.passes >= target)

    def _repositories(self):
        self.passes += 1
        if self.store_is_down:
            raise Transient("the store is down")
        return self.spend

    def _on_change(self, old, new):
        if self.store_is_down:
            raise Transient("the store is down")
        self.changes.append((len(old.policies), len(new.policies)))

    @contextmanager
    def running(self):
        loop = asyncio.new_event_loop()
        task = loop.create_task(self.watch.run())
        thread = threading.Thread(target=lambda: loop.run_until_complete(asyncio.wait([task])))
        thread.start()
        try:
            yield self
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()


@contextmanager
def relay(to_port, port=0):
    """A way to the API server. Leaving the block cuts it, open connections too."""
    listener = socket.create_server(("127.0.0.1", port))
    sockets = []

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                pair = listener.accept()[0], socket.create_connection(("127.0.0.1", to_port))
                sockets.extend(pair)
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    acceptor = threading.Thread(target=accept, daemon=True)
    acceptor.start()
    try:
        yield listener.getsockname()[1]
    finally:
        with listener:
            listener.shutdown(socket.SHUT_RDWR)
            acceptor.join()  # Or a connection that it is just making would survive the cut.
        for each in sockets:
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def namespace(cluster, policy_resource, monkeypatch):
    namespace = Namespace(cluster)
    monkeypatch.setenv("KUBECONFIG", str(namespace.kubeconfig))
    monkeypatch.setattr(watch, "REFRESH_SECONDS", 0.2)
    monkeypatch.setattr(watch, "FIRST_RETRY_SECONDS", 0.1)
    yield namespace
    eventually(lambda: not any(it.name.startswith("policy-") for it in threading.enumerate()))


@pytest.fixture
def start(namespace):
    with ExitStack() as replicas:
        yield lambda **options: replicas.enter_context(Replica(namespace, **options).running())


def test_edits_arrive_through_the_watch_and_are_reported(namespace, start, monkeypatch):
    monkeypatch.setattr(watch, "REFRESH_SECONDS", 600)
    monkeypatch.setattr(watch, "FIRST_RETRY_SECONDS", 600)
    namespace.grant()
    replica = start()
    eventually(replica.policy)

    namespace.apply("services", repositories=["acme/*"])
    namespace.kubectl("wait", "--for=condition=Ready", "prp/services", "--timeout=20s")
    row = namespace.kubectl("get", "prp", "--no-headers").split()
    assert row[:5] == ["services", "True", "Accepted", "2", "1.75"]
    assert namespace.status("services", "Accepted").repositories == ("acme/api", "acme/web")
    assert replica.policy().validation.min_description_length == 5

    # 20 is the default, which is a change only because the environment says otherwise.
    namespace.apply("services", repositories=["acme/*"], validation={"minDescriptionLength": 20})
    eventually(lambda: replica.policy().validation.min_description_length == 20)
    namespace.kubectl("delete", "prp", "services")
    eventually(lambda: replica.changes == [(0, 1), (1, 1), (1, 0)])


def test_an_unusable_policy_keeps_its_last_good_form_across_a_restart(namespace, start):
    namespace.grant()
    namespace.apply("all", validation={"types": ["feat"]})
    with Replica(namespace).running() as replica:
        namespace.status("all", "Accepted")
        namespace.apply("all", validation={"prefix": "(?=x)"})
        message = namespace.status("all", "InvalidSpec").ready.message
        assert "spec.validation.prefix" in message
        assert "generation 1, stays in force" in message
        assert replica.changes == []

    namespace.apply("all", review={"model": "gemini-0"})
    replica = start()
    assert eventually(replica.policy).validation.types == ("feat",)
    assert namespace.status("all", "UnusableModel").ready.status == "False"

    namespace.apply("all", review={"model": "gemini-1"})
    assert namespace.status("all", "Accepted").last_good_spec == {"review": {"model": "gemini-1"}}


def test_replicas_write_once_and_a_conflict_ends_with_its_cause(namespace, start):
    namespace.grant()
    replicas = [start(), start()]
    namespace.apply("older", repositories=["acme/*"])
    namespace.status("older", "Accepted")
    namespace.apply("newer", repositories=["ACME/*"])
    status = namespace.status("newer", "Conflict")
    assert "policy older already claims acme/*" in status.ready.message
    assert status.matched_repositories == 0

    namespace.kubectl("delete", "prp", "older")
    since = namespace.status("newer", "Accepted").ready.last_transition_time
    for replica in replicas:
        replica.spend = {f"acme/r{number}": 10_000 for number in range(300)}
    eventually(lambda: namespace.get("newer")["status"]["spendTodayUsd"] == "3.00")
    settled = namespace.get("newer")
    for replica in replicas:
        replica.wait_for_passes(2)
    assert namespace.get("newer") == settled
    assert len(settled["status"]["repositories"]) == 20
    assert settled["status"]["conditions"][0]["lastTransitionTime"] == since
    assert namespace.events() == [("Normal", "Accepted")] * 2 + [("Warning", "Conflict")]


def test_a_blocking_policy_is_warned_of_what_repositories_may_set(namespace, start):
    namespace.grant()
    start()
    namespace.apply("all", review={"mode": "blocking"})
    ready = namespace.status("all", "Accepted").ready
    assert (ready.status, "review.ignore and review.skills" in ready.message) == ("True", True)
    namespace.apply("all", review={"mode": "blocking"}, repositoryOverrides=["validation"])
    assert namespace.status("all", "Accepted").ready.message == "Generation 2 is in force."


def test_layers_and_locks_are_reported_and_shown(namespace, start, tmp_path):
    namespace.grant()
    replica = start()
    namespace.apply("org", repositories=["acme/*"], team="core", locked=["team"])
    spec = "repositories: [acme/api], inherit: true, team: mine, validation: {mode: off}"
    namespace.kubectl("apply", "-f-", input=document("api", spec))
    ready = namespace.status("api", "Accepted").ready
    assert ready.message == "Generation 1 is in force. Ignored: team is locked by policy org."
    assert (replica.policy().team, replica.policy().validation.mode) == ("core", "off")

    namespace.apply("org", repositories=["acme/*"], team="new", locked=["teem"])
    message = namespace.status("org", "InvalidSpec").ready.message
    assert "spec.locked.0: there is no field or section 'teem'" in message
    assert replica.policy().team == "core"

    namespace.apply("org", repositories=["acme/*"], team="new", review={"model": "gemini-0"})
    namespace.status("org", "UnusableModel")
    variables = {"POLICY_NAMESPACE": namespace.name, "KUBECONFIG": str(namespace.kubeconfig)}
    shown = run(tmp_path, "policy", "show", "acme/api", "--format=json", variables=variables)
    team = {"value": "core", "source": "policy org", "locked_by": "org"}
    assert json.loads(shown.stdout)["team"] == team
    assert "latest edit of policy org is not in force" in shown.stderr

    namespace.apply("org", repositories=["acme/*"])
    eventually(lambda: "Ignored" not in namespace.status("api", "Accepted").ready.message)
    assert replica.policy().team == "mine"


def test_doctor_examines_the_clusters_policies(namespace, tmp_path):
    namespace.grant()
    namespace.apply("strict", review={"mode": "blocking"})
    variables = {"POLICY_NAMESPACE": namespace.name, "KUBECONFIG": str(namespace.kubeconfig)}
    assert "in strict, repositoryOverrides" in run(tmp_path, "doctor", variables=variables).stdout


def test_replicas_that_disagree_do_not_fight(namespace, start):
    namespace.grant()
    namespace.apply("all")
    first = start()
    namespace.status("all", "Accepted")
    second = start(model_problem=lambda _: misconfigured("no credentials"))
    namespace.status("all", "UnusableModel")
    for replica in (first, second):
        replica.wait_for_passes(3)
    assert namespace.events() == [("Normal", "Accepted"), ("Warning", "UnusableModel")]


def test_a_replica_that_cannot_check_models_follows_one_that_can(namespace, start):
    namespace.grant()
    namespace.apply("all", validation={"types": ["feat"]})
    with Replica(namespace).running():
        namespace.status("all", "Accepted")
        namespace.apply("all", validation={"types": ["fix"]}, review={"model": "gemini-0"})
        namespace.status("all", "UnusableModel")

    follower = start(model_problem=None)
    assert eventually(follower.policy).validation.types == ("feat",)
    for name in ("docs", "test"):  # The second shows that the first one's pass has ended.
        namespace.apply("all", validation={"types": [name]})
        eventually(lambda: follower.policy().validation.types == (name,))  # noqa: B023
    assert namespace.get("all")["status"]["observedGeneration"] == 2


def test_a_change_is_announced_once_the_store_is_back(namespace, start):
    namespace.grant()
    replica = start()
    eventually(replica.policy)
    replica.store_is_down = True
    namespace.apply("all", suspend=True)
    assert namespace.status("all", "Suspended").matched_repositories is None
    namespace.kubectl("delete", "prp", "all")
    eventually(lambda: not replica.policy().suspend)
    replica.store_is_down = False
    eventually(lambda: replica.changes == [(0, 1), (1, 0)])


def test_it_outlives_refusals_and_outages_and_sees_what_it_missed(
    cluster, namespace, start, monkeypatch
):
    def retries(logs, text):
        return [it for it in logs if "retry" in it["event"] and text in it.get("error", "")]

    namespace.apply("all", suspend=True)
    with capture_logs() as logs:
        with relay(cluster.port) as port:
            login = namespace.kubeconfig.read_text()
            namespace.kubeconfig.write_text(login.replace(cluster.url, f"https://127.0.0.1:{port}"))
            replica = start()
            eventually(lambda: retries(logs, "403"))
            with pytest.raises(Transient, match="not been listed"):
                replica.watch.layers()
            namespace.grant()
            namespace.status("all", "Suspended")

        eventually(lambda: retries(logs, "refused"))
        namespace.kubectl("delete", "prp", "all")
        assert replica.policy().suspend

    monkeypatch.setattr(watch, "REFRESH_SECONDS", 600)
    with relay(cluster.port, port):
        eventually(lambda: replica.changes == [(1, 0)])
        for name in ("one", "two"):  # Without a refresh, only a new watch can see both.
            namespace.apply(name, repositories=[f"acme/{name}"])
            namespace.status(name, "Accepted")


def test_a_watch_that_cannot_connect_pauses_between_tries(cluster, namespace, caplog):
    """On the Listener alone: PolicyWatch stops it as soon as one of its own lists fails."""

    def failures():
        return [it.created for it in caplog.records if "watch=true" in it.getMessage()]

    namespace.grant()
    edits = threading.Semaphore(0)
    with ExitStack() as stack:
        with relay(cluster.port) as port:
            login = namespace.kubeconfig.read_text()
            namespace.kubeconfig.write_text(login.replace(cluster.url, f"https://127.0.0.1:{port}"))
            stack.callback(Listener(namespace.name, edits.release).stop)
            for name in ("one", "two"):  # The first may come with kopf's list; the second cannot.
                namespace.apply(name, repositories=[f"acme/{name}"])
                assert edits.acquire(timeout=60)
        eventually(lambda: len(failures()) >= 3)
    assert failures()[2] - failures()[0] >= 0.9


def test_a_listener_stops_though_kopf_loses_the_cancellation(namespace, monkeypatch):
    """kopf does when the stop comes just as a stream ends, which no test could time."""
    block, has_edit = watching.streaming_block, threading.Event()

    @asynccontextmanager
    async def losing_it(**options):
        monkeypatch.setattr(watching, "streaming_block", block)
        with suppress(asyncio.CancelledError):
            async with block(**options) as waiter:
                yield waiter

    monkeypatch.setattr(watching, "streaming_block", losing_it)
    namespace.grant()
    namespace.apply("all")
    listener = Listener(namespace.name, has_edit.set)
    assert has_edit.wait(60)
    listener.stop()
    eventually(lambda: not listener.running, seconds=20)


def test_without_the_right_to_watch_edits_arrive_with_the_refresh(namespace, start):
    namespace.grant([{**RULES[0], "verbs": ["list"]}, *RULES[1:]])
    replica = start()
    eventually(replica.policy)
    namespace.apply("all", suspend=True)
    eventually(lambda: replica.policy().suspend)


def test_a_healthy_start_logs_no_warning(namespace, github, models, repo, tmp_path):
    namespace.grant()
    in_a_pod = {"POLICY_NAMESPACE": namespace.name, "KUBECONFIG": namespace.kubeconfig}
    variables = environment(github, models, tmp_path, ENABLE_REVIEW=True, **in_a_pod)
    with Server(tmp_path, variables) as server, requests.Session() as kubelet:
        kubelet.trust_env = False
        eventually(lambda: kubelet.get(f"{server.url}/readyz").ok)
        server.await_first_sweep()
        for name in ("one", "two"):
            namespace.apply(name, repositories=[f"acme/{name}"])
            namespace.status(name, "Accepted")
        server.terminate()
        assert server.process.wait() == 0
    assert [it for it in server.lines if '"level": "info"' not in it] == []


async def test_it_leaves_signals_and_other_tasks_alone(namespace):
    namespace.grant()
    handler = signal.getsignal(signal.SIGTERM)
    replica = Replica(namespace)
    running = asyncio.create_task(replica.watch.run())
    namespace.apply("all")
    await asyncio.to_thread(replica.wait_for_passes, 3)
    younger = asyncio.create_task(asyncio.Event().wait())
    assert signal.getsignal(signal.SIGTERM) == handler

    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled()
    assert younger.cancel()
    eventually(lambda: not any(it.name.startswith("policy-") for it in threading.enumerate()))


@pytest.mark.parametrize("content", [None, "", "{}", "[1]", "token: [hunter2"])
def test_an_unusable_login_is_invalid_configuration(content, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    if content is not None:
        (tmp_path / "config").write_text(content)
    with pytest.raises(InvalidConfiguration, match="KUBECONFIG") as refusal:
        PolicyWatch("team", BASE, WatchHooks(dict, unpriced, print))
    assert "hunter2" not in str(refusal.value)
