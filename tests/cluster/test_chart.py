"""What the real helm renders and refuses, and what the real API server makes of it."""

import json
import re
import subprocess

import pytest
from kubernetes.utils import parse_quantity
from ruamel.yaml import YAML

from controller.app.settings import Settings
from controller.app.wiring import declared_steps
from controller.domain.work import FIRST_STEP, NOTIFY, SWEEP
from controller.sandbox.run import Limits
from tests.harness.process import bare_environment, eventually
from tests.harness.requirements import ROOT, program
from tools import manifests

MINIMAL = {"github": {"appId": 4242, "existingSecret": "github"}}
DEFAULTS = YAML(typ="safe").load(manifests.CHART / "values.yaml")
OIDC = {"issuer": "https://issuer.example", "audience": "pullwarden", "subjects": ["a", "b"]}
PROMETHEUS = {"namespaceSelector": {"matchLabels": {"team": "monitoring"}}}
CLOUD_SQL = YAML(typ="safe").load(ROOT / "examples" / "cloud-sql-proxy.yaml")
SEED = {"name": "seed", "image": "seed", "volumeMounts": [{"name": "extra", "mountPath": "/out"}]}
EVERYTHING = {
    "github": MINIMAL["github"] | {"apiUrl": "https://github.example/api/v3"},
    "image": {"digest": f"sha256:{'0' * 64}", "pullSecrets": ["registry"]},
    "secrets": {name: {"enabled": True} for name in DEFAULTS["secrets"]},
    "octoSts": {"identity": "pullwarden", "url": "https://sts.example"},
    "oidc": OIDC | {"jwksConfigMap": "issuer"},
    "autofix": {"enabled": True},
    "review": {"enabled": True},
    "model": {"name": "claude-sonnet-4-5", "fallbacks": ["gemini-3.8-flash", "openai:local"]},
    "vertex": {"project": "acme", "serviceAccount": "pullwarden@acme.example"},
    "env": {"WORKERS": 16, "MODEL_PRICES": {"openai:local": {"input": 0, "output": 0}}},
    "retentionDays": 90,
    "caBundle": {"configMap": "authority"},
    "replicas": 3,
    "postgresql": {"existingSecret": "database"},
    "service": {"type": "LoadBalancer"},
    "ingress": {"enabled": True, "host": "pw.example", "className": "proxy", "tlsSecret": "tls"},
    "networkPolicy": {"enabled": True, "adminFrom": [PROMETHEUS], "egress": [{}]},
    "podDisruptionBudget": {"enabled": True},
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "alerts": {"enabled": True, "labels": {"release": "prometheus"}},
    "knativeTrigger": {"enabled": True},
    "podLabels": {"team": "platform"},
    "nodeSelector": {"kubernetes.io/os": "linux"},
    "tolerations": [{"operator": "Exists"}],
    "sidecars": CLOUD_SQL["sidecars"],
    "initContainers": [SEED],
    "extraVolumes": [{"name": "extra", "emptyDir": {}}],
    "extraVolumeMounts": [{"name": "extra", "mountPath": "/extra"}],
}
SPLIT = {"postgresql": {"existingSecret": "database"}, "modelSteps": {"enabled": True}}
NOT_SETTINGS = {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"}
OTHER_OPERATORS = {"ServiceMonitor", "PrometheusRule", "Trigger"}


@pytest.fixture
def template(tmp_path):
    def run(values, *arguments, namespace="tools"):
        command = [program("helm"), "template", "pw", manifests.CHART, "-n", namespace]
        return subprocess.run(
            [*command, "--values=-", *arguments],
            input=json.dumps(MINIMAL | values),
            env=bare_environment(tmp_path, {"KUBECONFIG": str(tmp_path / "no-kubeconfig")}),
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def render(template):
    def objects(*arguments, **options):
        result = template(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return parsed(result.stdout)

    return objects


def parsed(text):
    return list(filter(None, YAML(typ="safe").load_all(text)))


def one(objects, kind):
    [found] = [it for it in objects if it["kind"] == kind]
    return found


def pod(objects):
    return one(objects, "Deployment")["spec"]["template"]["spec"]


def variables(objects):
    return {it["name"]: it.get("value") for it in pod(objects)["containers"][0]["env"]}


def projected(objects):
    return pod(objects)["volumes"][0]["projected"]["sources"]


def test_the_dashboard_gets_a_service_without_the_metrics(render, template):
    dashboard = {"url": "https://pw.example", "operators": ["olga", "bob"]}
    github = MINIMAL["github"] | {"clientId": "Iv23liClient"}
    objects = render({"github": github, "dashboard": dashboard, "networkPolicy": {"enabled": True}})
    given = variables(objects)
    assert (given["DASHBOARD_OPERATORS"], given["GITHUB_CLIENT_ID"]) == ("olga,bob", "Iv23liClient")
    assert "GITHUB_CLIENT_SECRET_FILE" in given
    [service] = [it for it in objects if it["metadata"]["name"] == "pw-pullwarden-ui"]
    [port] = service["spec"]["ports"]
    ports = {it["name"]: it["containerPort"] for it in pod(objects)["containers"][0]["ports"]}
    assert str(ports[port["targetPort"]]) == given["DASHBOARD_PORT"] != given["ADMIN_PORT"]
    assert {"ports": [{"port": "dashboard"}]} in one(objects, "NetworkPolicy")["spec"]["ingress"]
    assert "needs dashboard.url" in template({"github": github}).stderr
    assert "needs a way in" in template({"dashboard": dashboard}).stderr


def test_two_values_are_a_complete_install_on_sqlite(render):
    objects = render({})
    assert {it["kind"] for it in objects} == {
        *("Deployment", "PersistentVolumeClaim", "Service"),
        *("ServiceAccount", "Role", "RoleBinding"),
    }
    assert one(objects, "Deployment")["spec"]["strategy"] == {"type": "Recreate"}
    assert variables(objects)["POLICY_NAMESPACE"] == "tools"
    keys = [it["secret"]["items"][0]["key"] for it in projected(objects)]
    assert keys == ["private-key", "webhook-secret"]


@pytest.mark.parametrize(
    ("in_file", "arguments"),
    [(123456789, []), ("123456789", []), (1, ["--set=github.appId=123456789"])],
)
def test_an_app_id_keeps_its_digits(render, in_file, arguments):
    objects = render({"github": MINIMAL["github"] | {"appId": in_file}}, *arguments)
    assert variables(objects)["GITHUB_APP_ID"] == "123456789"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"github": {"existingSecret": "github"}}, "set github.appId"),
        ({"github": {"appId": 4242}}, "set github.existingSecret"),
        ({"github": MINIMAL["github"] | {"appId": "my-app"}}, "appId"),
        ({"replicas": 2}, "SQLite serves one replica"),
        ({"modelSteps": {"enabled": True}}, "cannot share SQLite's file"),
        (SPLIT | {"env": {"STEPS": "review"}}, "modelSteps decides each Deployment's STEPS"),
        (SPLIT | {"modelSteps": {"enabled": True, "replicas": None}}, "--reset-then-reuse-values"),
        ({"retentionDays": 0}, "retentionDays"),
        ({"replicaCount": 2}, "replicaCount"),
        ({"secrets": {"webhookSecret": {"enable": False}}}, "enable"),
        ({"secrets": {"privateKey": {"enabled": False}}}, "octoSts.identity"),
        ({"env": {"PORT": 80}}, "PORT is set twice"),
        ({"extraEnv": [{"name": "DATABASE_URL_FILE", "value": "/x"}]}, "DATABASE_URL is set twice"),
        ({"review": {"enabled": True}}, "need vertex.project"),
        ({"sandbox": {"enabled": True, "namespace": "tools"}}, "must not be the release's"),
        ({"sandbox": {"enabled": True}, "env": {"SANDBOX": "off"}}, "SANDBOX is set twice"),
        ({"sandbox": {"memoryMegabytes": "2Gi"}}, "memoryMegabytes"),
        ({"oidc": OIDC | {"subjects": []}}, "oidc.subjects"),
        ({"knativeTrigger": {"enabled": True}}, "needs oidc.issuer"),
        ({"alerts": {"enabled": True}}, "need serviceMonitor.enabled"),
        ({"ingress": {"enabled": True}}, "set ingress.host"),
        ({"sidecars": [{"name": "proxy"}]}, "image"),
        ({"sidecars": [SEED], "initContainers": [SEED]}, "two containers are named seed"),
        ({"sidecars": [SEED | {"ports": [{"containerPort": 9090}]}]}, "needs another port"),
    ],
)
def test_values_that_cannot_work_are_refused(template, values, message):
    result = template(values)
    assert result.returncode != 0
    assert message in result.stderr


def test_agents_off_vertex_need_no_project(render):
    objects = render({"review": {"enabled": True}, "model": {"name": "gemini:gemini-3.8-flash"}})
    assert "GCP_PROJECT_ID" not in variables(objects)


def test_pullwarden_understands_every_variable(render, monkeypatch):
    given = variables(render(EVERYTHING))
    for name, value in given.items():
        if name.lower() in Settings.model_fields:
            monkeypatch.setenv(name, value)
        else:
            assert name in NOT_SETTINGS
    settings = Settings.load()
    assert (settings.workers, settings.oidc_subjects) == (16, ("a", "b"))
    assert (len(settings.fallback_models), settings.retention_days) == (2, 90)
    assert list(settings.model_prices) == ["openai:local"]


def test_the_sandbox_values_become_settings_and_a_quota(render, monkeypatch):
    sandbox = {"enabled": True, "runtimeClass": "gvisor", "pullSecrets": ["a", "b"], "cpus": 0.5}
    sandbox |= {"concurrentRuns": 2, "quota": {"limits.cpu": 8, "count/jobs.batch": 50}}
    objects = render(EVERYTHING | {"sandbox": sandbox})
    for name, value in variables(objects).items():
        if name.startswith("SANDBOX"):
            assert name.lower() in Settings.model_fields
            monkeypatch.setenv(name, value)
    settings = Settings.load()
    assert (settings.sandbox, settings.sandbox_namespace) == ("kubernetes", "tools-sandbox")
    assert settings.sandbox_canary_image == pod(objects)["containers"][0]["image"]
    assert (settings.sandbox_runtime_class, settings.sandbox_cpus) == ("gvisor", 0.5)
    assert settings.sandbox_pull_secrets == ("a", "b")
    assert settings.sandbox_limits() == Limits(concurrent_runs=2)
    hard = one(objects, "ResourceQuota")["spec"]["hard"]
    assert hard == {"pods": "18", "count/jobs.batch": "50", "limits.cpu": "8"}


def test_the_sandbox_can_use_a_namespace_that_exists(render):
    objects = render({"sandbox": {"enabled": True, "namespace": "runs", "createNamespace": False}})
    assert "Namespace" not in {it["kind"] for it in objects}
    assert one(objects, "ResourceQuota")["metadata"]["namespace"] == "runs"


def test_values_reused_from_a_release_without_the_newer_ones_render_the_same(render):
    assert render({"sandbox": None, "modelSteps": None}) == render({})


def test_every_file_that_a_variable_names_is_mounted(render):
    objects = render(EVERYTHING)
    sources = [source for it in projected(objects) for source in it.values()]
    mounted = {f"/etc/pullwarden/{it['path']}" for s in sources for it in s.get("items", [s])}
    assert {it for it in variables(objects).values() if it.startswith("/etc/")} == mounted


def test_a_secret_can_be_left_out_or_come_from_elsewhere(render):
    secrets = {"webhookSecret": {"enabled": False}, "privateKey": {"name": "vault", "key": "pem"}}
    objects = render({"github": {"appId": 4242}, "secrets": secrets})
    [source] = projected(objects)
    assert (source["secret"]["name"], source["secret"]["items"][0]["key"]) == ("vault", "pem")
    assert "GITHUB_WEBHOOK_SECRET_FILE" not in variables(objects)


def test_octo_sts_swaps_the_private_key_for_a_token_and_a_marker_secret(render):
    objects = render({"github": {"existingSecret": "github"}, "octoSts": {"identity": "pw"}})
    assert "GITHUB_APP_PRIVATE_KEY_FILE" not in variables(objects)
    assert {"OCTO_STS_TOKEN_FILE", "MARKER_SECRET_FILE"} <= variables(objects).keys()
    assert projected(objects)[-1]["serviceAccountToken"]["audience"] == "octo-sts.dev"


def test_postgresql_rolls_its_replicas_and_needs_no_volume(render):
    objects = render({"replicas": 3, "postgresql": {"existingSecret": "database"}})
    spec = one(objects, "Deployment")["spec"]
    assert (spec["replicas"], spec["strategy"]["type"]) == (3, "RollingUpdate")
    assert "PersistentVolumeClaim" not in {it["kind"] for it in objects}
    assert "DATABASE_URL" not in variables(objects)


def named(objects, kind):
    return {it["metadata"]["name"]: it for it in objects if it["kind"] == kind}


def test_a_split_runs_every_step_once_and_sizes_its_deployments_apart(render):
    sized = {"replicas": 5, "env": {"WORKERS": 2}, "nodeSelector": {"pool": "large"}}
    sized |= {"enabled": True, "resources": {"limits": {"memory": "6Gi"}}}
    objects = render(EVERYTHING | {"modelSteps": sized, "sandbox": {"enabled": True}})
    deployments = named(objects, "Deployment")
    first, second = ([deployments[it]] for it in ("pw-pullwarden", "pw-pullwarden-models"))

    def size(it):
        memory = pod(it)["containers"][0]["resources"]["limits"]["memory"]
        return it[0]["spec"]["replicas"], memory, variables(it)["WORKERS"], pod(it)["nodeSelector"]

    assert size(first) == (3, "2Gi", "16", EVERYTHING["nodeSelector"])
    assert size(second) == (5, "6Gi", "2", {"pool": "large"})
    assert variables(first)["STEPS"] == FIRST_STEP
    steps = [FIRST_STEP, *variables(second)["STEPS"].split(",")]
    assert steps == [it.name for it in declared_steps()]
    assert dict(variables(first).items() ^ variables(second).items()).keys() == {"STEPS", "WORKERS"}
    for field in ("serviceAccountName", "tolerations", "initContainers", "volumes"):
        assert pod(first)[field] == pod(second)[field]
    assert one(objects, "ResourceQuota")["spec"]["hard"]["pods"] == "50"


def test_a_split_keeps_the_released_selector_and_each_object_finds_its_own_pods(render):
    objects = render(EVERYTHING | SPLIT)
    first, second = "pw-pullwarden", "pw-pullwarden-models"
    deployments = {name: it["spec"] for name, it in named(objects, "Deployment").items()}
    released = {"app.kubernetes.io/name": "pullwarden", "app.kubernetes.io/instance": "pw"}
    assert deployments[first]["selector"] == {"matchLabels": released}

    def selected(selector, among):
        wanted = selector.get("matchLabels", selector).items()
        return [name for name, it in among.items() if wanted <= it["metadata"]["labels"].items()]

    def pods_of(kind, field="selector"):
        pods = {name: it["template"] for name, it in deployments.items()}
        return {
            name: selected(it["spec"][field], pods) for name, it in named(objects, kind).items()
        }

    own = {first: [first], second: [second]}
    assert pods_of("Deployment") == pods_of("PodDisruptionBudget") == own
    assert pods_of("NetworkPolicy", "podSelector") == own
    assert pods_of("Service") == own | {f"{first}-admin": [first]}
    policy = named(objects, "NetworkPolicy")[second]["spec"]
    assert policy["ingress"] == [{"ports": [{"port": "admin"}], "from": [PROMETHEUS]}]
    assert policy["egress"] == [{}]

    monitor = one(objects, "ServiceMonitor")["spec"]
    scraped = selected(monitor["selector"], named(objects, "Service"))
    assert sorted(scraped) == [f"{first}-admin", second]
    assert monitor["endpoints"][0]["relabelings"][0]["replacement"] == f"{first}-admin"
    rules = one(objects, "PrometheusRule")["spec"]["groups"][0]["rules"]
    watched = {it["alert"]: re.findall(r'service="(.*?)"', it["expr"]) for it in rules}
    assert watched["PullwardenDown"] == [f"{first}-admin"]
    assert watched["PullwardenModelStepsDown"] == [second]


def test_the_autoscaling_example_fits_the_values_that_it_names(render):
    text = (ROOT / "examples" / "autoscaling.yaml").read_text()
    values = YAML(typ="safe").load("\n".join(re.findall(r"^#   (.*)", text, re.MULTILINE)))
    example = YAML(typ="safe").load(text)["spec"]
    objects = render(values, namespace="pullwarden")
    deployment = named(objects, "Deployment")[example["scaleTargetRef"]["name"]]
    assert "replicas" not in deployment["spec"]
    assert example["maxReplicaCount"] == values["modelSteps"]["replicas"]
    query = example["triggers"][0]["metadata"]["query"]
    [relabeling] = one(objects, "ServiceMonitor")["spec"]["endpoints"][0]["relabelings"]
    assert f'job="{relabeling["replacement"]}"' in query
    assert f'step!~"{FIRST_STEP}|{SWEEP}|{NOTIFY}"' in query


def test_nothing_is_pruned_unless_asked_and_env_can_still_ask(render):
    assert "RETENTION_DAYS" not in variables(render({}))
    assert variables(render({"env": {"RETENTION_DAYS": 30}}))["RETENTION_DAYS"] == "30"


def test_the_grace_period_outlasts_the_drain(render):
    objects = render({"shutdownSeconds": 300})
    assert variables(objects)["SHUTDOWN_SECONDS"] == "300"
    assert pod(objects)["terminationGracePeriodSeconds"] > 300


def test_sidecars_start_first_and_outlive_the_controller(render):
    own = {"runAsUser": 1000}
    other = {"name": "other", "image": "other", "securityContext": own}
    containers = pod(render(EVERYTHING | {"initContainers": [SEED, other]}))["initContainers"]
    assert [(it["name"], it.get("restartPolicy"), it["securityContext"]) for it in containers] == [
        ("cloud-sql-proxy", "Always", DEFAULTS["securityContext"]),
        ("seed", None, DEFAULTS["securityContext"]),
        ("other", None, own),
    ]


def test_the_cloud_sql_proxy_is_probed_where_it_listens():
    [proxy] = CLOUD_SQL["sidecars"]
    [port] = {proxy[probe]["httpGet"]["port"] for probe in ("startupProbe", "livenessProbe")}
    assert {"--health-check", "--http-address=0.0.0.0", f"--http-port={port}"} <= set(proxy["args"])
    assert [it["containerPort"] for it in proxy["ports"]] == [port]


def test_exposing_events_does_not_expose_the_admin_port(render):
    objects = render(EVERYTHING)
    services = [it["spec"] for it in objects if it["kind"] == "Service"]
    types = {port["targetPort"]: it.get("type") for it in services for port in it["ports"]}
    assert types == {"http": "LoadBalancer", "admin": None}
    paths = one(objects, "Ingress")["spec"]["rules"][0]["http"]["paths"]
    assert [it["path"] for it in paths] == ["/webhooks/github", "/cloudevents"]
    closed = one(render({"networkPolicy": {"enabled": True}}), "NetworkPolicy")
    assert closed["spec"]["ingress"] == [{"ports": [{"port": "http"}]}]


@pytest.mark.parametrize(
    ("policy", "monitor", "is_warned"),
    [
        ({"enabled": True}, True, True),
        ({"enabled": True, "adminFrom": [PROMETHEUS]}, True, False),
        ({"enabled": True}, False, False),
        ({"enabled": False}, True, False),
    ],
)
def test_the_notes_warn_of_a_policy_that_blocks_scraping(tmp_path, policy, monitor, is_warned):
    values = MINIMAL | {"networkPolicy": policy, "serviceMonitor": {"enabled": monitor}}
    printed = subprocess.check_output(
        [program("helm"), "install", "pw", manifests.CHART, "--dry-run=client", "--values=-"],
        input=json.dumps(values),
        env=bare_environment(tmp_path, {"KUBECONFIG": str(tmp_path / "no-kubeconfig")}),
        text=True,
    )
    notes = printed.partition("\nNOTES:\n")[2]
    assert "pullwarden doctor" in notes
    assert ("WARNING" in notes, "networkPolicy.adminFrom" in notes) == (is_warned, is_warned)


def test_the_disk_that_is_requested_holds_a_full_cache(render):
    requested = pod(render({}))["containers"][0]["resources"]["requests"]["ephemeral-storage"]
    cache = Settings.model_fields["cache_megabytes"].default * 2**20
    # The index may take a fifth as much again. GKE Autopilot refuses more than 10Gi.
    assert cache * 1.2 < parse_quantity(requested) <= parse_quantity("10Gi")


def test_the_pod_keeps_the_images_entrypoint_and_so_its_init(render):
    for values in ({}, EVERYTHING):
        [container] = pod(render(values))["containers"]
        assert (container.get("command"), container["args"]) == (None, ["serve"])


def test_every_alert_reads_this_release_and_has_a_remedy(render):
    rules = one(render(EVERYTHING | SPLIT), "PrometheusRule")["spec"]["groups"][0]["rules"]
    runbook = (ROOT / "docs" / "operations.md").read_text()
    assert len(rules) == 11
    for rule in rules:
        assert '{namespace="tools", job="pw-pullwarden-admin"' in rule["expr"]
        assert rule["alert"] in runbook


@pytest.mark.parametrize(
    "values", [{}, EVERYTHING, CLOUD_SQL], ids=["default", "everything", "cloud-sql"]
)
def test_the_api_server_admits_it_at_the_restricted_level(render, cluster, values):
    namespace = cluster.namespace()
    cluster.kubectl("label", "ns", namespace, "pod-security.kubernetes.io/enforce=restricted")
    objects = render(values, namespace=namespace)

    def create(*items):
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        return cluster.kubectl("create", "-n", namespace, "-f-", input=text, check=False)

    def create_pod(name, spec):
        return create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})

    assert create(*(it for it in objects if it["kind"] not in OTHER_OPERATORS)).stderr == ""
    # The level is enforced on pods only, and no controller runs here to make one.
    assert create_pod("ours", pod(objects)).stderr == ""
    lax = pod(objects) | {"securityContext": {}}
    assert "violates PodSecurity" in create_pod("lax", lax).stderr


def test_the_plain_manifests_are_current():
    generated = manifests.generated(program("helm"))
    stale = [path.name for path, content in generated.items() if path.read_text() != content]
    assert stale == [], "run `python -m tools.manifests`"


def test_the_api_server_takes_the_plain_manifests_and_examples(cluster):
    assert "PodSecurity" not in cluster.kubectl("apply", "-k", manifests.DEPLOY).stderr
    eventually(lambda: cluster.kubectl("get", "prp", check=False).returncode == 0)
    cluster.kubectl("apply", "-n", "pullwarden", "-f", manifests.DEPLOY / "examples")


def test_an_overlay_moves_the_watch_with_the_namespace(tmp_path):
    (tmp_path / "base").symlink_to(manifests.DEPLOY)
    (tmp_path / "kustomization.yaml").write_text("namespace: tools\nresources: [base]\n")
    environment = bare_environment(tmp_path, {"KUBECONFIG": str(tmp_path / "no-kubeconfig")})
    command = [program("kubectl"), "kustomize", tmp_path]
    objects = parsed(subprocess.check_output(command, env=environment, text=True))
    assert one(objects, "RoleBinding")["subjects"][0]["namespace"] == "tools"
    own = {"fieldRef": {"fieldPath": "metadata.namespace"}}
    assert {"name": "POLICY_NAMESPACE", "valueFrom": own} in pod(objects)["containers"][0]["env"]


def test_an_ipv6_cluster_can_choose_the_address(template):
    result = template({"env": {"HOST": "::"}}, "--show-only=templates/deployment.yaml")
    [container] = YAML(typ="safe").load(result.stdout)["spec"]["template"]["spec"]["containers"]
    assert [it["value"] for it in container["env"] if it["name"] == "HOST"] == ["::"]
