"""The Job back end on a real API server and Job controller. The tests play the kubelet."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
from kubernetes.client import ApiClient, Configuration

from controller.app.settings import Settings
from controller.app.wiring import build_sandbox
from controller.domain.errors import InvalidConfiguration
from controller.sandbox.kubernetes import canary, job
from controller.sandbox.kubernetes.api import FULL_QUOTA, Api, Stopped
from controller.sandbox.kubernetes.canary import ALLOWED_PORT, DENIED_PORT, ROLE, Canary
from controller.sandbox.kubernetes.job import remove_orphans, started
from controller.sandbox.kubernetes.manifest import JobOptions, job_manifest
from controller.sandbox.kubernetes.sandbox import KubernetesSandbox
from controller.sandbox.run import Ending, Output, Run
from controller.sandbox.slots import Slots
from tests.harness.jobs import SandboxRelease
from tests.harness.process import eventually
from tests.harness.sandbox import archive

OPTIONS = JobOptions(canary_image="canary:1")


def container(**state):
    return {"containerStatuses": [{"name": "sandbox", "state": state}]}


RUNNING = {"phase": "Running", "podIPs": [{"ip": "127.0.0.2"}]} | container(running={})
NOT_PULLED = container(waiting={"reason": "ErrImagePull", "message": "not found"})
EVICTED = {"phase": "Failed", "reason": "Evicted"}


class WithKubelet(Api):
    """Gives each pod a status just before it is read, as a node would have."""

    def __init__(self, release, cluster):
        super().__init__(release.log_in, release.namespace)
        self.status, self.jobs = RUNNING, []
        login = Configuration(host=cluster.url, ssl_ca_cert=str(cluster.certificate))
        self._admin, self._cluster = ApiClient(login), cluster

    def create_job(self, manifest):
        self.jobs.append(manifest)
        super().create_job(manifest)

    def list(self, resource, **selectors):
        for pod in super().list(resource, **selectors).items if resource == "pods" else ():
            path = "api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
            headers = self._cluster.admin_headers | {"Content-Type": "application/merge-patch+json"}
            url, body = f"{self._cluster.url}/{path}", {"status": self.status}
            response = self._admin.call_api("PATCH", url, headers, body)
            assert response.read() and response.status == 200, response.data
        return super().list(resource, **selectors)


@pytest.fixture(scope="module")
def release(cluster, tmp_path_factory):
    with cluster.controllers("job", "garbagecollector", "serviceaccount", "resourcequota"):
        yield SandboxRelease(
            cluster.kubeconfig, tmp_path_factory.mktemp("helm"), quota={"pods": 50}
        )


@pytest.fixture
def api(release, cluster):
    api = WithKubelet(release, cluster)
    yield api
    assert api.list("jobs").items == [], "a Job was left behind"


@pytest.fixture
def run(tmp_path):
    return Run(archive(tmp_path / "tree.tar", {"a": ""}), "true", 60, image="project:1")


@contextmanager
def added(release, kind, spec, group="v1"):
    manifest = {"apiVersion": group, "kind": kind, "metadata": {"name": "added"}, "spec": spec}
    release.kubectl("create", "-f-", given=manifest)
    try:
        yield
    finally:
        release.kubectl("delete", kind, "added")


def stop_of(api, manifest=None, seconds=60):
    with (
        pytest.raises(Stopped) as raised,
        started(api, manifest or job_manifest(OPTIONS, "project:1", 60), seconds),
    ):
        pass
    return raised.value


def test_the_pod_is_admitted_with_nothing_but_its_limits_and_goes_with_its_job(api):
    with started(api, job_manifest(OPTIONS, "project:1", 60), 60) as running:
        [stored] = api.list("jobs").items
    pod = running.pod["spec"]
    assert (pod["automountServiceAccountToken"], pod["enableServiceLinks"]) == (False, False)
    assert pod["volumes"] == [{"name": "tmp", "emptyDir": {"medium": "Memory", "sizeLimit": "1G"}}]
    [only] = pod["containers"]
    assert (only["image"], only["securityContext"]["readOnlyRootFilesystem"]) == ("project:1", True)
    assert only["resources"]["limits"] == {"cpu": "1", "memory": "2G", "ephemeral-storage": "64Mi"}
    assert only["resources"]["requests"] == {"cpu": "1", "memory": "2G", "ephemeral-storage": "0"}
    assert (stored["spec"]["backoffLimit"], stored["spec"]["ttlSecondsAfterFinished"]) == (0, 60)
    assert stored["spec"]["activeDeadlineSeconds"] == pod["activeDeadlineSeconds"] == 180 + 60 + 30
    eventually(lambda: not Api.list(api, "pods").items)


def test_the_namespace_refuses_a_pod_below_the_restricted_level(api):
    lax = job_manifest(OPTIONS, "project:1", 60)
    del lax["spec"]["template"]["spec"]["securityContext"]["seccompProfile"]
    stopped = stop_of(api, lax)
    assert "admission rules" in stopped.problem
    assert 'violates PodSecurity "restricted' in stopped.detail


def test_a_runtime_class_is_used_and_a_missing_one_is_named(api, release):
    options = replace(OPTIONS, runtime_class=release.home, pull_secrets=["registry"])
    assert "SANDBOX_RUNTIME_CLASS" in stop_of(api, job_manifest(options, "project:1", 60)).problem
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "runsc"}
    release.kubectl("create", "-f-", given=runtime | {"metadata": {"name": release.home}})
    with started(api, job_manifest(options, "project:1", 60), 60) as running:
        assert running.pod["spec"]["runtimeClassName"] == release.home
        assert running.pod["spec"]["imagePullSecrets"] == [{"name": "registry"}]


@pytest.mark.parametrize("resource", ["pods", "count/jobs.batch"])
def test_a_full_quota_is_named(api, release, monkeypatch, resource):
    monkeypatch.setattr(job, "QUOTA_SECONDS", 0)
    with added(release, "ResourceQuota", {"hard": {resource: "0"}}):
        eventually(lambda: all(it["status"].get("used") for it in release.get("resourcequotas")))
        assert stop_of(api).problem == FULL_QUOTA


@pytest.mark.parametrize(
    ("status", "remedy"),
    [
        (NOT_PULLED, "project:1 cannot be pulled"),
        (container(terminated={"reason": "StartError", "exitCode": 128}), "needs sh, tar"),
        (container(terminated={"reason": "Error", "exitCode": 127}), "needs sh, tar"),
        (container(terminated={"reason": "Error", "exitCode": 1}), "ended early"),
    ],
)
def test_a_pod_that_cannot_start_is_a_fault_with_a_remedy(api, status, remedy):
    api.status = status
    stopped = stop_of(api)
    assert stopped.ending == Ending.FAULT
    assert remedy in stopped.problem


def test_a_pod_that_no_node_takes_is_given_up(api):
    api.status = {"conditions": [{"type": "PodScheduled", "status": "False", "message": "0/3"}]}
    manifest = job_manifest(OPTIONS, "project:1", 60)
    name = manifest["metadata"]["name"]
    api.create_job(manifest)
    eventually(lambda: api.list("pods", labelSelector=f"job-name={name}").items)
    with pytest.raises(Stopped, match="No node takes it") as raised:
        job.Job(api, name).await_pod(0)
    api.delete_job(name)
    assert raised.value.detail == "0/3"


@pytest.mark.parametrize(
    ("status", "ending", "remedy"),
    [
        (
            container(terminated={"reason": "OOMKilled", "exitCode": 137}),
            Ending.KILLED,
            "SANDBOX_MEMORY_MEGABYTES",
        ),
        (
            EVICTED | {"message": 'Usage of EmptyDir volume "tmp" exceeds the limit "1G". '},
            Ending.KILLED,
            "SANDBOX_DISK_MEGABYTES",
        ),
        (EVICTED | {"message": "The node was low on resource: memory. "}, Ending.FAULT, "evicted"),
        ({"conditions": [{"type": "DisruptionTarget", "status": "True"}]}, Ending.FAULT, "evicted"),
        # The Role let this one through: it is refused only for having no node.
        (RUNNING, Ending.FAULT, "HTTP 400"),
    ],
)
def test_a_pod_that_dies_under_a_command_gives_its_cause(api, status, ending, remedy):
    with started(api, job_manifest(OPTIONS, "project:1", 60), 60) as running:
        api.status = status
        with pytest.raises(Stopped, match=remedy) as raised:
            running.exec(["true"], 60, Output())
    assert raised.value.ending == ending


def test_only_our_jobs_that_are_past_their_deadline_are_orphans(api):
    orphan, live, foreign = jobs = [job_manifest(OPTIONS, "project:1", 60) for _ in range(3)]
    orphan["spec"]["activeDeadlineSeconds"] = foreign["spec"]["activeDeadlineSeconds"] = 0
    foreign["metadata"]["labels"] = {"app.kubernetes.io/name": "another"}
    for manifest in reversed(jobs):
        api.create_job(manifest)

    def left():
        remove_orphans(api)
        return {it["metadata"]["name"] for it in api.list("jobs").items}

    eventually(lambda: orphan["metadata"]["name"] not in left())
    assert left() == {live["metadata"]["name"], foreign["metadata"]["name"]}
    for name in left():
        api.delete_job(name)


def test_the_service_account_can_do_no_more(release):
    def rights(account, namespace):
        user = f"--as=system:serviceaccount:{release.home}:{account}"
        table = release.kubectl("auth", "can-i", "--list", "-n", namespace, user)
        return {" ".join(row.split()) for row in table.splitlines()}

    anyones = rights("unbound", "default")
    assert rights(release.account, "default") == anyones
    assert not any("job" in it or "pods" in it for it in rights(release.account, release.home))
    assert rights(release.account, release.namespace) - anyones == {
        "jobs.batch [] [] [create list delete]",
        "pods [] [] [list]",
        "events [] [] [list]",
        "pods/exec [] [] [get create]",
        "networkpolicies.networking.k8s.io [] [] [list]",
    }


def test_the_charts_policies_open_only_the_canarys_ports(release):
    policies = {it["metadata"]["name"]: it["spec"] for it in release.get("networkpolicies")}
    target, probe = ({"matchLabels": {ROLE: it}} for it in ("target", "probe"))
    allowed, denied = ({"port": it, "protocol": "TCP"} for it in (ALLOWED_PORT, DENIED_PORT))
    assert policies == {
        "pw-pullwarden-deny-all": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]},
        "pw-pullwarden-canary-target": {
            "podSelector": target,
            "policyTypes": ["Ingress"],
            "ingress": [{"ports": [allowed, denied]}],
        },
        "pw-pullwarden-canary-probe": {
            "podSelector": probe,
            "policyTypes": ["Egress"],
            "egress": [{"to": [{"podSelector": target}], "ports": [allowed]}],
        },
    }


def test_a_policy_that_opens_the_network_refuses_runs(release, run):
    dns = {"podSelector": {}, "policyTypes": ["Egress"], "egress": [{"ports": [{"port": 53}]}]}
    with added(release, "NetworkPolicy", dns, "networking.k8s.io/v1"):
        result = release.sandbox().run(run)
    assert result.ending == Ending.FAULT
    assert "The NetworkPolicy added opens" in result.problem


@pytest.mark.parametrize(
    "specs",
    [
        [],
        [{"podSelector": {}, "policyTypes": ["Ingress"]}],
        [{"podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}],
    ],
)
def test_a_namespace_that_does_not_deny_all_refuses_runs(specs):
    with pytest.raises(Stopped, match="no NetworkPolicy that denies all"):
        canary.check_policies([{"metadata": {"name": "it"}, "spec": it} for it in specs])


def answering(api, *answers):
    """Scripts the canary's programs: listen, denied, allowed, denied, and the target's own try."""
    left = list(answers)

    def execute(pod, container, command, seconds, output, given):
        answer = left.pop(0)
        output.add(answer.encode())
        return 127 if "not found" in answer else 0

    api.exec = execute
    return left


CLOSED = ("listening", "blocked", "reached", "blocked", "reached")


@pytest.mark.parametrize(
    ("answers", "problem"),
    [
        (["listening", "reached"], "network is open"),
        (["listening", "blocked", "reached", "reached"], "network is open"),
        (["listening", "blocked", "blocked"], "could not tell.*port that is allowed"),
        ([*CLOSED[:-1], "blocked"], "could not tell.*stopped listening"),
        (["listening", "python3: not found"], "could not tell.*needs python3"),
        (["listening", ""], "could not tell"),
    ],
)
def test_the_canary_refuses_a_network_that_is_open_or_unknown(api, monkeypatch, answers, problem):
    monkeypatch.setattr(canary, "polls", lambda seconds: [0])
    left = answering(api, *answers)
    with pytest.raises(Stopped, match=problem):
        Canary(api, OPTIONS, lambda: 0).require_closed()
    assert left == []


def test_each_verdict_is_kept_for_its_time_and_shared_between_threads(api):
    now = 0
    check = Canary(api, OPTIONS, lambda: now).require_closed
    answering(api, *CLOSED, "listening", "reached", *CLOSED)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: check(), range(3)))
    now = 599
    check()
    assert len(api.jobs) == 2
    for now in (600, 629):  # noqa: B007 (the clock reads it)
        with pytest.raises(Stopped, match="network is open"):
            check()
    assert len(api.jobs) == 4
    now = 630
    check()
    assert len(api.jobs) == 6


def test_no_run_starts_while_the_canary_cannot(api, run):
    api.status = NOT_PULLED
    result = KubernetesSandbox(api, OPTIONS).run(run)
    assert (result.ending, result.output) == (Ending.FAULT, "not found")
    assert "could not tell" in result.problem and "canary:1 cannot be pulled" in result.problem
    [target] = api.jobs
    assert target["spec"]["template"]["metadata"]["labels"][ROLE] == "target"


def test_a_policy_with_no_image_and_a_namespace_with_no_role_are_named(release, run):
    assert "Set `sandbox.image`" in release.sandbox().run(replace(run, image="")).problem
    result = release.sandbox(namespace="default").run(run)
    assert result.ending == Ending.FAULT
    assert "HTTP 403" in result.problem and "SANDBOX_NAMESPACE" in result.problem


def test_a_run_that_gets_no_turn_ends_as_a_fault(release, run, monkeypatch):
    monkeypatch.setattr("controller.sandbox.slots.WAIT_SECONDS", 0)
    sandbox = release.sandbox()
    sandbox._slots = Slots(0)
    result = sandbox.run(run)
    assert result.ending is Ending.FAULT and "SANDBOX_CONCURRENT_RUNS" in result.problem


def test_an_api_server_that_never_answers_is_given_up(run):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        login = Configuration(host=f"http://127.0.0.1:{silent.getsockname()[1]}", retries=0)
        api = Api(lambda: login, "runs", timeout=0.05)
        result = KubernetesSandbox(api, OPTIONS).run(run)
        with pytest.raises(Stopped, match="did not answer"):
            api.exec("pod", "sandbox", ["true"], 60, Output())
    assert result.ending == Ending.FAULT
    assert "did not answer" in result.problem


def test_missing_settings_and_a_missing_login_are_named(monkeypatch):
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(InvalidConfiguration, match="needs SANDBOX_NAMESPACE and SANDBOX_CANARY"):
        build_sandbox(Settings.load(sandbox="kubernetes"))
    named = {"sandbox_namespace": "runs", "sandbox_canary_image": "canary:1"}
    with pytest.raises(InvalidConfiguration, match="SANDBOX=kubernetes needs a Kubernetes login"):
        build_sandbox(Settings.load(sandbox="kubernetes", **named))
