"""`helm install`, then the real controller with only what the installed Deployment gives it."""

import base64
import json
import subprocess

import pytest
import requests

from tests.harness.process import Server, bare_environment, eventually
from tests.harness.requirements import program
from tests.harness.scripts import GOOD_BODY
from tests.harness.traffic import Traffic
from tools.manifests import CHART

POLICY = """
apiVersion: pullwarden.dev/v1alpha1
kind: PullRequestPolicy
metadata: {name: features-only}
spec: {repositories: ["acme/*"], validation: {types: [feat]}}
"""


class Release:
    """Does the kubelet's part, with a folder for the container's file system."""

    def __init__(self, cluster, directory):
        self.cluster, self.directory = cluster, directory
        self.namespace = cluster.namespace()

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("-n", self.namespace, *arguments, **options)

    def get(self, name):
        return json.loads(self.kubectl("get", name, "-o", "json").stdout)

    def helm(self, verb, *options):
        result = subprocess.run(
            [program("helm"), verb, "pw", CHART, "-n", self.namespace, *options],
            env=bare_environment(self.directory, {"KUBECONFIG": str(self.cluster.kubeconfig)}),
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr

    def install(self, values):
        self.helm("install", "--set", values)
        self.pod = self.get("deployment/pw-pullwarden")["spec"]["template"]["spec"]
        [self.container] = self.pod["containers"]

    def mount_volumes(self):
        volumes = {it["name"]: it for it in self.pod["volumes"]}
        for mount in self.container["volumeMounts"]:
            folder = self.directory / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            for source in volumes[mount["name"]].get("projected", {}).get("sources", []):
                data = self.get(f"secret/{source['secret']['name']}")["data"]
                for item in source["secret"]["items"]:
                    (folder / item["path"]).write_bytes(base64.b64decode(data[item["key"]]))

    def environment(self):
        variables = {it["name"]: self._local(it["value"]) for it in self.container["env"]}
        login = self.cluster.kubeconfig_for(self.namespace, self.pod["serviceAccountName"])
        listeners = {"HOST": "127.0.0.1", "PORT": "0", "ADMIN_PORT": "0"}
        unpaced = {"GITHUB_SECONDARY_LIMITS": "off"}  # Or a new policy takes minutes to reach all.
        return variables | listeners | unpaced | {"KUBECONFIG": str(login)}

    def _local(self, value):
        scheme = "sqlite:///" if value.startswith("sqlite:") else ""
        path = value.removeprefix(scheme)
        if not path.startswith("/"):
            return value
        assert path.startswith(tuple(it["mountPath"] for it in self.container["volumeMounts"]))
        return f"{scheme}{self.directory}{path}"


@pytest.fixture
def release(cluster, github, tmp_path):
    release = Release(cluster, tmp_path / "container")
    release.kubectl(
        *("create", "secret", "generic", "github"),
        f"--from-literal=private-key={github.private_key}",
        f"--from-literal=webhook-secret={github.webhook_secret}",
    )
    release.install(
        f"github.appId={github.app_id},github.existingSecret=github,github.apiUrl={github.url}"
    )
    release.mount_volumes()
    return release


def test_a_policy_changes_a_verdict_and_deleting_it_changes_it_back(release, github, repo):
    def passes(probe):
        with requests.Session() as http:
            http.trust_env = False
            return http.get(server.url + release.container[probe]["httpGet"]["path"], timeout=5).ok

    def verdict():
        return (check := pr.check()) and check.conclusion

    with Server(release.directory, release.environment()) as server:
        assert passes("startupProbe") and passes("livenessProbe")
        eventually(lambda: passes("readinessProbe"))
        pr = repo.open_pull("fix: close the socket", GOOD_BODY)
        server.relay(github, until=lambda: verdict() == "success")

        # No webhook is sent from here on, and the next sweep is minutes away.
        release.kubectl("apply", "-f-", input=POLICY)
        eventually(lambda: verdict() == "failure")
        release.kubectl("wait", "--for=condition=Ready", "prp/features-only")
        eventually(lambda: "features-only" in release.kubectl("get", "events").stdout)

        release.kubectl("delete", "prp/features-only")
        eventually(lambda: verdict() == "success")


def test_the_api_server_restarts_while_webhooks_arrive(cluster, release, github, repo):
    def verdicts():
        return {pr.check().conclusion for pr in traffic.acknowledged}

    with Server(release.directory, release.environment()) as server:
        server.await_first_sweep()
        eventually(lambda: server.logged("policies in force"))
        with Traffic(github, repo, lambda it: server.send(it).status_code == 202) as traffic:
            traffic.wait_for(5)
            with cluster.api_server_down():
                traffic.wait_for(5)
                eventually(traffic.acknowledged[-1].check)
        assert traffic.refused == []
        traffic.assert_each_is_checked_once()
        assert verdicts() == {"success"}

        release.kubectl("apply", "-f-", input=POLICY)
        eventually(lambda: verdicts() == {"failure"})
        release.kubectl("wait", "--for=condition=Ready", "prp/features-only")


def test_a_release_splits_in_place_and_joins_again(release):
    def upgrade(values):
        release.helm("upgrade", "--reset-then-reuse-values", "--set", values)
        return {it["metadata"]["name"]: it for it in release.get("deployments")["items"]}

    first, models = "pw-pullwarden", "pw-pullwarden-models"
    uid = release.get(f"deployment/{first}")["metadata"]["uid"]
    split = upgrade(
        "postgresql.existingSecret=db,modelSteps.enabled=true,modelSteps.autoscaled=true"
    )
    assert list(split) == [first, models]
    assert split[first]["metadata"]["uid"] == uid

    release.kubectl("scale", f"deployment/{models}", "--replicas=4")  # As an autoscaler does.
    assert upgrade("modelSteps.replicas=6")[models]["spec"]["replicas"] == 4

    [joined] = upgrade("modelSteps.enabled=false").values()
    [container] = joined["spec"]["template"]["spec"]["containers"]
    assert "STEPS" not in [it["name"] for it in container["env"]]


def test_the_service_account_can_do_no_more(release):
    def rights(account, namespace):
        user = f"--as=system:serviceaccount:{release.namespace}:{account}"
        table = release.cluster.kubectl("auth", "can-i", "--list", "-n", namespace, user).stdout
        return {" ".join(row.split()) for row in table.splitlines()}

    account = release.pod["serviceAccountName"]
    assert rights(account, "default") == rights("unbound", "default")
    assert rights(account, release.namespace) - rights("unbound", release.namespace) == {
        "pullrequestpolicies.pullwarden.dev [] [] [list watch]",
        "pullrequestpolicies.pullwarden.dev/status [] [] [patch]",
        "events [] [] [create]",
    }
