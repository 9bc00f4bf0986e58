import pytest

from tests.harness.scripts import BASE, FAULTY, GOOD_BODY, finding, reporting

LABEL = "pullwarden/review"
CHECK = "pullwarden/review"


@pytest.fixture
def first_settings():
    return {"ENABLE_REVIEW": True}


@pytest.fixture(autouse=True)
def enabled(warden, models):
    models.script = reporting(finding())


@pytest.fixture
def repo(github):
    return github.repo("acme/api", {"cart.py": BASE})


@pytest.fixture
def open_pull(repo):
    def open_one(files=None, body=GOOD_BODY, labels=(LABEL,), **options):
        files = files or {"cart.py": FAULTY}
        return repo.open_pull("feat: add a mean", body, files, labels=labels, **options)

    return open_one


@pytest.fixture
def pr(open_pull):
    return open_pull()


def reviews_run(models):
    return sum(turn.number == 1 and "skill: correctness" in turn.prompt for turn in models.requests)


def last_results(models):
    return max((turn.results for turn in models.requests), key=len)
