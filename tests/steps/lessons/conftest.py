import pytest

from controller.domain.lessons import LESSONS_FILE, parse
from tests.harness.scripts import GOOD_BODY


@pytest.fixture
def first_settings():
    return {"ENABLE_REVIEW": True}


@pytest.fixture
def repo(github):
    github.permissions["contents"] = "write"
    return github.repo("acme/api")


@pytest.fixture
def pr(repo):
    return repo.open_pull("fix: round prices", GOOD_BODY)


@pytest.fixture
def remember(warden, pr):
    def say(rule, on=pr, **options):
        comment = on.comment(f"@pullwarden remember: {rule}", **options)
        warden.settle()
        return comment

    return say


def our_pulls(repo):
    return [it for it in repo.pulls if it.author.endswith("[bot]")]


def file_at(repo, commit):
    return repo.git.read("show", f"{commit}:{LESSONS_FILE}").decode()


def texts_in(pull):
    return [it.text for it in parse(file_at(pull.repo, pull.head_sha)).lessons]


def states(warden, repo):
    return {it.lesson.text: it.state for it in warden.store.lessons.of(repo.id)}


def replies(pr):
    return [it.body for it in pr.comments if it.author.endswith("[bot]")]
