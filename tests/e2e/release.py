"""One Helm release, in a namespace of its own at the `restricted` level, beside its stand-ins."""

import json
import re
import secrets
from contextlib import suppress

from ruamel.yaml import YAML

from tools.manifests import CHART

from .cluster import Failure
from .remote import RemoteStandIns

NAME = "pw-pullwarden"
_DEFAULTS = YAML(typ="safe").load(CHART / "values.yaml")
_IMAGE = re.compile(r"(?P<repository>[^@]+?)(:(?P<tag>[\w.-]+))?(@(?P<digest>sha256:\w+))?")


def image_values(image):
    """The chart's `image`, or None if the name would leave the version to a default."""
    parts = _IMAGE.fullmatch(image)
    return parts.groupdict("") if parts and (parts["tag"] or parts["digest"]) else None


class Release:
    def __init__(self, cluster, image):
        self.cluster, self.image = cluster, image
        self.namespace = f"pullwarden-e2e-{secrets.token_hex(3)}"
        self.sandbox_namespace = f"{self.namespace}-sandbox"
        self.stand_ins = RemoteStandIns(self)

    def __enter__(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.create("Namespace", {"name": self.namespace, "labels": labels})
        return self

    def __exit__(self, *_):
        self.stand_ins.stop()
        print(f"Deleting the namespace {self.namespace}.", flush=True)
        namespaces = self.namespace, self.sandbox_namespace
        self.cluster.run("kubectl", "delete", "namespaces", *namespaces, "--ignore-not-found")

    def kubectl(self, *arguments, given=None):
        return self.cluster.run("kubectl", "-n", self.namespace, *arguments, given=given)

    def get(self, *arguments):
        return self.cluster.get("-n", self.namespace, *arguments)

    def create(self, kind, metadata, **fields):
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}
        self.kubectl("create", "--filename=-", given=manifest)

    def helm(self, verb, values, *options, chart=CHART):
        command = ("helm", verb, "pw", chart, "--namespace", self.namespace, "--values=-")
        self.cluster.run(*command, *options, given=values)

    def start_pod(self, name, volume):
        """A pod of the image that only waits, with `volume` at /work."""
        container = {
            "name": name,
            "image": self.image,
            "imagePullPolicy": _DEFAULTS["image"]["pullPolicy"],
            "command": ["tini", "--", "sleep", "infinity"],
            "workingDir": "/work",
            "env": [{"name": "TMPDIR", "value": "/work"}],
            "securityContext": _DEFAULTS["securityContext"],
            "volumeMounts": [{"name": "work", "mountPath": "/work"}],
        }
        spec = {
            "automountServiceAccountToken": False,
            "securityContext": _DEFAULTS["podSecurityContext"],
            "containers": [container],
            "volumes": [{"name": "work", **volume}],
        }

        def address():
            [pod] = self.get("pods", f"--field-selector=metadata.name={name}")
            for status in pod["status"].get("containerStatuses", []):
                if "ErrImage" in (reason := status["state"].get("waiting", {}).get("reason", "")):
                    raise Failure(f"The cluster cannot get the image {self.image}: {reason}.")
            return pod["status"]["phase"] == "Running" and pod["status"].get("podIP")

        self.cluster.wait_for("a ServiceAccount", lambda: self.get("serviceaccounts"))
        self.create("Pod", {"name": name}, spec=spec)
        return self.cluster.wait_for(f"the pod {name} to start", address)

    def start_stand_ins(self):
        """Returns the values that point the chart at them, all of which v0.1's chart has too."""
        it = self.stand_ins.start()
        keys = {key: it[key] for key in ("private-key", "webhook-secret", "model-token")}
        self.create("Secret", {"name": "stand-ins"}, stringData=keys)
        token = {"secretKeyRef": {"name": "stand-ins", "key": "model-token"}}
        return {
            "image": image_values(self.image),
            "github": {"appId": it["app"], "existingSecret": "stand-ins", "apiUrl": it["github"]},
            "review": {"enabled": True},
            "vertex": {"project": it["project"]},
            "env": {"VERTEX_BASE_URL": it["models"]},
            # With a token given, Google's libraries look for no other credentials.
            "extraEnv": [{"name": "VERTEX_ACCESS_TOKEN", "valueFrom": token}],
        }

    def endpoints(self, service):
        """The ready pods behind a Service, by name. Their addresses need no DNS or proxy."""
        slices = self.get("endpointslices", f"--selector=kubernetes.io/service-name={service}")
        return {
            it["targetRef"]["name"]: it["addresses"][0]
            for found in slices
            for it in found["endpoints"] or []
            if it["conditions"].get("ready")
        }

    def await_rollout(self, name=NAME):
        """Returns its one pod's name, once the Service of the same name leads there alone."""

        def only_pod():
            [deployment] = self.get("deployments", f"--field-selector=metadata.name={name}")
            status, generation = deployment.get("status", {}), deployment["metadata"]["generation"]
            counts = {status.get(it) for it in ("replicas", "updatedReplicas", "readyReplicas")}
            is_done = status.get("observedGeneration") == generation and counts == {1}
            return is_done and len(pods := self.endpoints(name)) == 1 and pods

        [(pod, address)] = self.cluster.wait_for(f"{name} to be ready", only_pod).items()
        if name == NAME:
            self.stand_ins.send_webhooks_to(address)
        return pod

    def apply_policy(self, name, spec):
        policy = {"apiVersion": "pullwarden.dev/v1alpha1", "kind": "PullRequestPolicy"}
        self.kubectl("apply", "-f-", given=policy | {"metadata": {"name": name}, "spec": spec})
        self.await_policy(name)

    def await_policy(self, name):
        self.kubectl("wait", "--for=condition=Ready", f"prp/{name}", "--timeout=-1s")

    def pullwarden(self, *arguments):
        """Runs a command in the controller's pod, and returns its JSON."""
        command = ("pullwarden", *arguments, "--format=json")
        return json.loads(self.kubectl("exec", f"deployment/{NAME}", "--", *command))

    def describe(self):
        """What there is to know about a failure, since the namespace is about to go."""
        parts = []
        for command in (
            ("get", "pods,persistentvolumeclaims,prp", "--output=wide"),
            ("get", "events", "--field-selector=type=Warning"),
            ("logs", "--selector=app.kubernetes.io/instance=pw", "--prefix", "--tail=30"),
        ):
            with suppress(Failure):
                parts.append(f"$ kubectl {' '.join(command)}\n{self.kubectl(*command)}")
        return "\n".join(parts)
