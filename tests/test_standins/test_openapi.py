import math

import github
import graphql
import pytest
import requests

from tests.harness.requirements import npm_package
from tests.standins.github import Submodule, Symlink, failed, graph
from tests.standins.github.routes.routing import API_VERSION, REPOSITORY_PATH, ROUTES
from tests.standins.openapi import disagreements, graphql_schema

from .conftest import Api

EVERYTHING = """
fragment File on Blob { oid text byteSize isBinary isTruncated }
{ repository(owner: "acme", name: "api") {
  file: object(expression: "main:src/app.py") { ...File }
  root: object(expression: "main:") { ... on Tree { entries { name type object { ...File } } } }
  ref(qualifiedName: "refs/heads/main") { target { oid } }
  issue(number: 2) { title }
  pullRequest(number: 1) {
    closingIssuesReferences(first: 5) { nodes { number repository { nameWithOwner } } }
    reviews(first: 5) { pageInfo { endCursor } nodes { url author { login } commit { oid } } }
    reviewThreads(first: 5) { nodes { id comments(first: 1) { nodes { viewerDidAuthor } } } }
    commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 5) { nodes {
      ... on CheckRun { name status conclusion } ... on StatusContext { context state }
    } } } } } }
} } }"""
RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"


pytestmark = pytest.mark.usefixtures("descriptions")


@pytest.fixture
def descriptions():
    npm_package("@octokit/openapi")


def test_every_route_agrees_with_githubs_description(gh, api, repo, pr):
    app = Api(gh, github.Auth.AppAuth(gh.app_id, gh.private_key).token)
    for path in ("/app", "/app/installations", "/app/installations/1", "~/installation"):
        app("GET", path)
    narrowed = {"permissions": {"contents": "read"}, "repositories": ["api"]}
    app("POST", "/app/installations/1/access_tokens", **narrowed)

    repo.commit({"link": Symlink("src/app.py"), "out": Symlink("/x"), "lib": Submodule("1" * 40)})
    repo.issue("Numbers are hard to read")
    pr.comment("Looks fine")
    gh.permissions["contents"] = "write"
    entry = {"path": "new.txt", "mode": "100644", "type": "blob", "content": "New"}
    tree = api("POST", "~/git/trees", base_tree=pr.commits[-1].tree, tree=[entry]).json()["sha"]
    commit = api("POST", "~/git/commits", message="Add", tree=tree, parents=[pr.head_sha]).json()
    api("PATCH", f"~/git/refs/heads/{pr.branch}", sha=commit["sha"])
    api("PATCH", "~/pulls/1", body="Fixes #2")
    comments = [{"path": "src/app.py", "line": 10, "start_line": 9, "body": "Why?"}]
    api("POST", "~/pulls/1/reviews", event="COMMENT", body="Notes", comments=comments)
    api("POST", "~/pulls/1/comments", body="Because.", in_reply_to=pr.review_comments[0].id)
    api("POST", "~/issues/1/comments", body="Thanks.")
    api("GET", f"~/pulls/1/reviews/{pr.reviews[0].id}")
    pr.push({"src/app.py": None, "logo.png": b"\0"})
    run = api("POST", "~/check-runs", name="lint", head_sha=pr.head_sha).json()["id"]
    note = {"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice"}
    output = {"title": "A", "summary": "B", "annotations": [note | {"message": "C"}]}
    api("PATCH", f"~/check-runs/{run}", conclusion="success", output=output)
    gh.permissions["statuses"] = "write"
    api("POST", f"~/statuses/{pr.head_sha}", state="success", context="lint")
    api("GET", f"~/commits/{pr.head_sha}/status")
    api("POST", "~/git/refs", ref="refs/heads/other", sha=pr.head_sha)
    api("POST", "~/pulls", title="Another", head="other", base="main")
    gh.grant_ci()
    ci = repo.workflow_run(pr, {"test": failed("boom")})
    reaction = api("POST", "~/issues/1/reactions", content="eyes").json()["id"]
    blob = api("GET", "~/contents/link?ref=main").json()["sha"]
    reads = f"""
        /installation/repositories /orgs/acme/repos ~ ~/collaborators/alice/permission
        ~/pulls?state=all ~/pulls/1 ~/pulls/1/files ~/pulls/1/commits ~/pulls/1/reviews
        ~/pulls/1/comments ~/issues/1 ~/issues/1/comments ~/issues/1/reactions
        ~/issues/1/events ~/git/ref/heads/other ~/compare/{pr.base_sha}...{pr.head_sha}
        ~/actions/runs ~/actions/workflows/{ci.workflow_id}/runs ~/actions/runs/{ci.id}/jobs
        ~/contents/src ~/contents/out ~/contents/lib ~/git/trees/main?recursive=1 ~/git/blobs/{blob}
        ~/git/commits/{pr.head_sha} ~/check-runs/{run}/annotations
        ~/check-runs/{run} ~/commits/{pr.head_sha}/check-runs?filter=all&app_id=4242"""
    for path in reads.split():
        api("GET", path)
    api("GET", f"~/actions/jobs/{ci.all_jobs[0].id}/logs")
    api("DELETE", f"~/issues/1/reactions/{reaction}")
    Api(gh, gh.installation_token())("DELETE", "/installation/token")
    gh.repo("alice/notes")
    for path in ("/users/alice/repos", "/user/repos"):
        Api(gh, gh.personal_token())("GET", path)

    token = gh.credentials.for_user("alice", math.inf)
    for path in ("/user", "/user/installations", "/user/installations/1/repositories"):
        Api(gh, token)("GET", path)
    requests.delete(
        f"{gh.url}/applications/{gh.oauth.client_id}/token",
        json={"access_token": token},
        auth=(gh.oauth.client_id, gh.oauth.client_secret),
        headers={"X-GitHub-Api-Version": API_VERSION},
    )

    assert [exchange for exchange in gh.requests if exchange.status > 302] == []
    assert routes_missing_from(gh.requests) == []
    assert "errors" not in api.graphql(EVERYTHING)
    gh.permissions["contents"] = "read"
    assert api.graphql(RESOLVE, id=pr.threads[0].id)["errors"][0]["type"] == "FORBIDDEN"
    gh.permissions["contents"] = "write"
    api.graphql(RESOLVE, id=pr.threads[0].id)
    assert pr.threads[0].resolved
    assert disagreements(gh.requests) == []


def routes_missing_from(exchanges):
    served = [(it.method, REPOSITORY_PATH.sub(r"~\3", it.path)) for it in exchanges]
    return [
        route.handler.__name__
        for route in ROUTES
        if not any(how == route.method and route.pattern.fullmatch(path) for how, path in served)
    ]


def test_wrong_requests_and_responses_are_caught(gh, api, pr):
    api("GET", "~/pullz")
    api("GET", "~/pulls?colour=red")
    api("PATCH", "~/pulls/1", title=5, titel="typo")
    api.graphql("{ nonsense }")
    api("GET", "~/pulls/1")
    del gh.requests[-1].response["head"]["sha"]

    expected = ["no such route", "colour", "$.title", "titel", "nonsense", "response $.head"]
    for fragment, problem in zip(expected, disagreements(gh.requests), strict=True):
        assert fragment in problem


def test_the_graphql_schema_is_a_subset_of_githubs():
    for name, ours in graph.schema().type_map.items():
        theirs = graphql_schema().type_map[name]
        for field_name, field in getattr(ours, "fields", {}).items():
            real = theirs.fields[field_name]
            assert str(field.type) == str(real.type), f"{name}.{field_name}"
            for argument, definition in getattr(field, "args", {}).items():
                assert str(definition.type) == str(real.args[argument].type)
        if graphql.is_enum_type(ours):
            assert ours.values.keys() == theirs.values.keys()
