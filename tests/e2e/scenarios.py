"""What `make e2e` checks. Each function's docstring is the line that it prints."""

import os

from controller.sandbox.kubernetes.canary import OPEN
from tests.bench.release import V0_1
from tests.harness.requirements import ROOT
from tests.harness.scripts import BASE, FAULTY, GOOD_TITLE, RIGHT_AREA, WRONG_AREA
from tools.manifests import CHART

from .cluster import CRD, Failure
from .release import NAME

POSTGRES_URL = "E2E_POSTGRES_URL"
VALIDATE, REVIEW = "pullwarden/validate", "pullwarden/review"
FINDING = "An empty cart divides by zero"
V0_1_FORMATS = ROOT / "tests" / "formats" / "v0.1"

# A rootless node reports no disk, so a pod that requests some is never scheduled there.
_NO_DISK = {"resources": {"requests": {"ephemeral-storage": "0"}}}
_LOAD_DATABASE = """
import sqlite3, sys
sqlite3.connect("pullwarden.db").executescript(sys.stdin.read())
"""
_COUNT_SAVED_SKILLS = """
import json, sqlite3, sys
database = sqlite3.connect("/var/lib/pullwarden/pullwarden.db")
query = "SELECT payload FROM records WHERE step = 'review' AND repository_id = ?"
records = [json.loads(it) for it, in database.execute(query, [int(sys.argv[1])])]
print(sum(len(it.get("review", {}).get("finished_skills", [])) for it in records))
"""


def install(release):
    """The chart installs at the `restricted` level, and its pod passes its probes."""
    start_seconds = min(release.cluster.wait_seconds, 3600)
    sandbox = {"enabled": True, "cpus": 0.25, "memoryMegabytes": 500, "startSeconds": start_seconds}
    values = release.start_stand_ins() | {"sandbox": sandbox, "shutdownSeconds": 1}
    release.helm("install", values | _NO_DISK)
    release.await_rollout()


def validation(release):
    """A bad title fails its check, and an edit turns the check green."""
    release.stand_ins.open_pull("acme/titles", "login", None, None, [])
    _await_check(release, "acme/titles", VALIDATE, "failure")
    release.stand_ins.retitle("acme/titles", GOOD_TITLE)
    _await_check(release, "acme/titles", VALIDATE, "success")


def review(release):
    """A review fetches the change, runs the analysers, and posts the model's finding."""
    release.stand_ins.script("finding", {})
    _open_faulty_pull(release, "acme/shop")
    seen = _await_one_review(release, "acme/shop")
    assert all(it in seen["checks"][REVIEW]["text"] for it in ("ruff", "pylint")), seen


def proof(release):
    """A finding's test runs in Jobs, and the comment says that it was reproduced."""
    sandbox = {"image": release.image, "test": "sh {path}"}
    release.apply_policy("rooms", {"repositories": ["acme/rooms"], "sandbox": sandbox})
    release.stand_ins.script("wrong_area", {"confidence": 0.3})  # Too unsure without its proof.
    files = {"area.sh": RIGHT_AREA}, {"area.sh": WRONG_AREA}
    release.stand_ins.open_pull("acme/rooms", GOOD_TITLE, *files, [REVIEW])
    seen = _await_check(release, "acme/rooms", REVIEW)
    if OPEN.partition(":")[0] in seen["checks"][REVIEW]["text"]:
        raise Failure(
            "This cluster does not enforce NetworkPolicy. pullwarden noticed, and rightly ran no"
            " test, so no proof can be checked here. Use a network plugin that enforces it."
        )
    assert len(seen["comments"]) == 1, seen
    assert "Reproduced" in seen["comments"][0] and "got 5" in seen["comments"][0], seen
    left = ("--namespace", release.sandbox_namespace, "jobs,pods")
    release.cluster.wait_for("the Jobs to be deleted", lambda: not release.cluster.get(*left))


def deleted_pod(release):
    """The pod is deleted in mid-review. Its successor buys only what was not saved."""
    stand_ins, pod = release.stand_ins, release.await_rollout()
    stand_ins.script("finding", {}, "security-review")
    repository_id = _open_faulty_pull(release, "acme/restarts")

    def is_half_done():
        assert stand_ins.look_at("acme/restarts")["reviews"] == 0
        count = ("exec", pod, "--", "python", "-c", _COUNT_SAVED_SKILLS, repository_id)
        return "security-review" in stand_ins.skills_asked() and int(release.kubectl(*count)) == 1

    release.cluster.wait_for("one skill's answer to be saved", is_half_done)
    before = stand_ins.skills_asked()
    release.kubectl("delete", "pod", pod)
    stand_ins.release()
    assert release.await_rollout() != pod
    _await_one_review(release, "acme/restarts")
    asked_again = stand_ins.skills_asked()[len(before) :]
    assert set(asked_again) == {"security-review"}, (before, asked_again)


def upgrade(release):
    """A v0.1 release upgrades in place, with its values, its policy and its database."""
    cluster, stand_ins = release.cluster, release.stand_ins
    # With no replica, v0.1's image is not needed. What it stored is loaded onto its volume.
    values = release.start_stand_ins() | {"replicas": 0}
    release.helm("install", values, chart=_v0_1_chart(cluster))
    release.kubectl("wait", "--for=condition=Established", f"crd/{CRD}")
    release.kubectl("apply", "--filename", V0_1_FORMATS / "policy.yaml")
    release.start_pod("loader", {"persistentVolumeClaim": {"claimName": NAME}})
    dump = (V0_1_FORMATS / "database.sql").read_bytes()
    release.kubectl("exec", "-i", "loader", "--", "python", "-c", _LOAD_DATABASE, given=dump)
    release.kubectl("delete", "pod", "loader")
    # The pull request that this database has reviewed.
    stand_ins.open_pull("acme/api", GOOD_TITLE, None, {"a.txt": "bad\n"}, [REVIEW])

    if cluster.owns_crd:
        release.kubectl("apply", "--server-side", "--force-conflicts", "-f", CHART / "crds")
    release.helm("upgrade", {"replicas": 1}, "--reuse-values")
    release.await_rollout()
    release.await_policy("every-field")
    _await_check(release, "acme/api", VALIDATE, "success")
    seen = _await_check(release, "acme/api", REVIEW)
    assert FINDING in seen["checks"][REVIEW]["text"], seen
    assert (seen["reviews"], stand_ins.skills_asked()) == (0, []), "it was reviewed again"
    trail = str(release.pullwarden("explain", "acme/api#1"))
    assert "Edited the title" in trail, trail

    stand_ins.script("finding", {})
    _open_faulty_pull(release, "acme/shop")
    _await_one_review(release, "acme/shop")


def split(release):
    """That release splits in place. A review waits in the queue until the model steps scale up."""
    stand_ins, models = release.stand_ins, f"{NAME}-models"
    release.create("Secret", {"name": "database"}, stringData={"url": os.environ[POSTGRES_URL]})
    values = {
        "postgresql": {"existingSecret": "database"},
        "modelSteps": {"enabled": True, "replicas": 0} | _NO_DISK,
    }
    release.helm("upgrade", values | _NO_DISK, "--reset-then-reuse-values")
    validator = release.await_rollout()
    stand_ins.script("finding", {})
    _open_faulty_pull(release, "acme/split")
    _await_check(release, "acme/split", VALIDATE, "success")

    def is_waiting():
        metrics = stand_ins.get(f"http://{release.endpoints(NAME)[validator]}:9090/metrics")
        [depth] = (it for it in metrics.splitlines() if 'queue_depth{step="review"}' in it)
        return float(depth.split()[-1]) > 0

    release.cluster.wait_for("the queue's depth to show the review", is_waiting)
    assert stand_ins.skills_asked() == []
    release.kubectl("scale", f"deployment/{models}", "--replicas=1")
    release.await_rollout(models)
    _await_one_review(release, "acme/split")
    assert list(release.endpoints(NAME)) == [validator], "events must reach only validation"


def _open_faulty_pull(release, name):
    files = {"cart.py": BASE}, {"cart.py": FAULTY}
    return release.stand_ins.open_pull(name, GOOD_TITLE, *files, [REVIEW])


def _await_check(release, name, check, conclusion=None):
    """Returns the pull request once the check has this conclusion, or with None, any."""

    def concluded():
        seen = release.stand_ins.look_at(name)
        found = seen["checks"].get(check, {}).get("conclusion")
        return found and conclusion in (None, found) and seen

    return release.cluster.wait_for(
        f"{check} on {name} to end in {conclusion or 'any way'}", concluded
    )


def _await_one_review(release, name):
    seen = _await_check(release, name, REVIEW)
    assert seen["checks"][REVIEW]["text"].startswith("1 open finding"), seen
    assert (seen["reviews"], [FINDING in it for it in seen["comments"]]) == (1, [True]), seen
    return seen


def _v0_1_chart(cluster):
    archive = cluster.folder / "v0.1.tgz"
    try:
        cluster.run("git", "-C", ROOT, "archive", f"--output={archive}", f"{V0_1}:charts")
    except Failure as error:
        raise Failure(f"v0.1's chart needs a clone with commit {V0_1}. {error}") from None
    return archive
