import pytest

from tests.harness.red_jobs import CART, CHANGED_CART
from tests.harness.scripts import GOOD_BODY

CHECK = "pullwarden/ci"


@pytest.fixture
def first_settings():
    return {"policy": "ci: {enabled: true}", "AGENT_MODEL": "none"}


@pytest.fixture
def repo(github):
    github.grant_ci()
    return github.repo("acme/api", {"shop/cart.py": CART})


@pytest.fixture
def open_pull(warden, repo):
    def open_one(files=None, **options):
        files = files or {"shop/cart.py": CHANGED_CART}
        pr = repo.open_pull("fix: count in words", GOOD_BODY, files, **options)
        warden.settle()
        return pr

    return open_one


@pytest.fixture
def pr(open_pull):
    """It changes line 20 of shop/cart.py."""
    return open_pull()


@pytest.fixture
def checked(warden, pr):
    """Our check, once all the news has been acted on."""

    def check():
        warden.settle()
        assert pr.check(CHECK).conclusion == "neutral"
        return pr.check(CHECK)

    return check
