import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from controller.domain.lessons import LESSONS_FILE
from tests.harness.process import run
from tests.harness.scripts import (
    FAULTY,
    GOOD_BODY,
    INJECTABLE,
    finding,
    naming_lesson,
    reporting,
    vulnerability,
)
from tests.standins.loopback import LoopbackServer, Response

LABEL = "pullwarden/review"


@pytest.fixture
def pr(warden, repo, models):
    warden.restart("review: {}", ENABLE_REVIEW=True)
    models.script = reporting(vulnerability(), finding(confidence=0.4))
    return repo.open_pull("feat: x", GOOD_BODY, {"users.py": INJECTABLE, "cart.py": FAULTY})


def test_explain_tells_the_whole_story_and_repeats_nothing(cli, variables, warden, pr):
    def explain(*options):
        return cli("explain", "acme/api#1", *options, env=variables()).stdout

    warden.settle()
    pr.label(LABEL)
    warden.settle()
    [item] = json.loads(cli("held", "--format", "json", env=variables()).stdout)["held"]
    assert "pasted into the SQL" in cli("held", "show", item["id"], env=variables()).stdout
    assert cli("held", "publish", item["id"], "--finding", "absent", env=variables()).exit_code == 2
    assert cli("held", "publish", item["id"], "--reason", "Agreed", env=variables()).exit_code == 0
    assert "pending until GitHub has" in cli("held", "show", item["id"], env=variables()).stdout
    warden.settle()
    assert "1 finding. GitHub has the" in cli("held", "show", item["id"], env=variables()).stdout
    late = cli("held", "dismiss", item["id"], "--reason", "No", env=variables())
    assert (late.exit_code, "already decided to publish 1 finding" in late.stderr) == (2, True)

    story = json.loads(explain("--format", "json"))
    assert {it["path"]: it["fate"] for it in story["findings"]} == {
        "users.py": "posted",
        "cart.py": "withheld",
    }
    assert (story["policy"]["sources"], story["cost_usd"]) == (["test"], warden.spent())
    kinds = {"delivery", "decision", "model-call", "tool-call", "finding", "write", "human"}
    assert {entry["kind"] for entry in story["timeline"]} == kinds
    calls = [it["details"] for it in story["timeline"] if it["kind"] == "model-call"]
    assert (len(calls), len({call["prompt_version"] for call in calls})) == (3, 2)
    told = (
        "pull_request.labeled from alice",
        "No review ran: no review was asked for",
        "Autofix is off",
        "Agreed",
    )
    assert [part for part in told if part not in explain()] == []
    assert "+def mean" in explain("--transcripts")

    warden.assert_at_rest(times=3)
    assert json.loads(explain("--format", "json")) == story


def test_explain_says_so_when_it_knows_nothing(cli, variables):
    result = cli("explain", "acme/api#1", env=variables())
    assert (result.exit_code, "no record of acme/api#1" in result.stderr) == (2, True)


def test_traces_are_exported_over_otlp_and_hold_no_text(tmp_path, variables, pr):
    bodies = []
    collector = LoopbackServer(lambda request: bodies.append(request.content) or Response(200, b""))
    collector.start()
    pr.label(LABEL)
    otel = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.origin}
    run(tmp_path, "reconcile", "acme/api#1", variables=variables(ENABLE_REVIEW=True, **otel))
    collector.stop()
    batches = [
        it for body in bodies for it in ExportTraceServiceRequest.FromString(body).resource_spans
    ]
    spans = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    [review] = [span for span in spans if span.name == "review"]
    children = {span.name for span in spans if span.parent_span_id == review.span_id}
    assert {"github GET", "github POST", "model request"} <= children
    assert b"pasted" not in b"".join(bodies)


def test_explain_gives_the_lesson_that_left_a_finding_out(cli, variables, warden, repo, pr, models):
    repo.commit({LESSONS_FILE: "- A cart is never empty.\n"})
    models.script = naming_lesson("A cart", finding())
    pr.label(LABEL)
    warden.settle()
    told = cli("explain", "acme/api#1", env=variables()).stdout
    assert ("excused: An empty" in told, "\n  Lesson: A cart is never" in told) == (True, True)


def test_a_script_that_names_what_to_publish_needs_no_reason(cli, variables, warden, models, pr):
    models.script = reporting(vulnerability(), finding())
    pr.label(LABEL)
    warden.settle()
    [item] = warden.store.held.listed()
    [lesser] = (it.id for it in item.hold.open_findings if it.severity != "critical")
    assert cli("held", "publish", item.hold.id, "--finding", lesser, env=variables()).exit_code == 0
    warden.settle()
    assert [it.path for it in pr.review_comments] == ["cart.py"]
