import pytest
import requests

from tests.standins.github import GitHub

SOURCE = "".join(f"line {number}\n" for number in range(1, 41))


class Api:
    """A bare HTTP client, so that these tests see exactly what the stand-in sends."""

    def __init__(self, gh, token):
        self._gh = gh
        self._headers = {"Authorization": f"Bearer {token}", "X-GitHub-Api-Version": "2022-11-28"}

    def __call__(self, method, path, headers=None, **body):
        url = self._gh.url + path.replace("~", "/repos/acme/api")
        headers = self._headers | (headers or {})
        return requests.request(
            method, url, json=body or None, headers=headers, allow_redirects=False, timeout=30
        )

    def graphql(self, query, **variables):
        return self("POST", "/graphql", query=query, variables=variables).json()


@pytest.fixture
def gh(tmp_path):
    with GitHub(tmp_path) as hub:
        yield hub


@pytest.fixture
def repo(gh):
    return gh.repo("acme/api", files={"src/app.py": SOURCE})


@pytest.fixture
def pr(repo):
    """Changes lines 10 and 30, so its hunks span lines 7 to 13 and 27 to 33."""
    changed = SOURCE.replace("line 10\n", "ten\n").replace("line 30\n", "thirty\n")
    return repo.open_pull("feat: spell numbers", files={"src/app.py": changed}, labels=["ready"])


@pytest.fixture
def api(gh):
    return Api(gh, gh.installation_token())
