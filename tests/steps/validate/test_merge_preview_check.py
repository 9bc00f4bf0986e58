import pytest

from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing

BY_COMMIT = {"squashMergeCommitTitle": "COMMIT_OR_PR_TITLE"}
NO_SQUASH = {"squashMergeAllowed": False}


@pytest.mark.parametrize(
    ("title", "effect"),
    [
        ("feat!: x", "**major**"),
        ("feat: x", "**minor**"),
        ("fix: x", "**patch**"),
        ("docs: x", "no"),
    ],
)
def test_a_repository_that_only_squashes_reads_no_commits(warden, github, repo, title, effect):
    pr = repo.open_pull(title, GOOD_BODY, commit_message="wip\n\nBREAKING CHANGE: all")
    warden.settle()
    assert (
        f"Squash: `{title} (#1)`, which makes {'a ' * (effect != 'no')}{effect} release"
        in pr.check().summary
    )
    assert "Warning" not in pr.check().summary
    assert not any(request.path.endswith("/commits") for request in github.requests)


def test_a_lone_commits_subject_lands_and_merges_do_not_count(warden, repo):
    repo.merge_settings |= BY_COMMIT
    pr = repo.open_pull("fix: x", GOOD_BODY, commit_message="wip")
    pr.synchronize(repo.git.merge(pr.head_sha, repo.commit({"b": "c"}), "Merge main"), "alice")
    warden.settle()
    assert "**Warning:** `wip (#1)` will land" in pr.check().summary
    assert pr.check().conclusion == "success"
    pr.push({"d": "e"})
    warden.settle()
    assert "Warning" not in pr.check().summary


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ({"rebaseMergeAllowed": True}, "Rebase: `feat: y`, which makes a **major**"),
        (
            {"mergeCommitAllowed": True},
            "`Merge pull request #1 from acme/change-1` and 1 more commit",
        ),
    ],
)
def test_other_ways_of_merging_and_a_breaking_commit(warden, github, repo, settings, line):
    repo.merge_settings |= NO_SQUASH | settings
    pr = repo.open_pull("fix: x", GOOD_BODY, commit_message="feat: y\n\nBREAKING CHANGE: all")
    warden.settle()
    assert (line in pr.check().summary, pr.check().summary.count("**Warning:**")) == (True, 2)
    before = len(github.requests)
    repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    assert len(github.requests) - before == 3


def test_unknown_merge_settings_stop_nothing(warden, github, repo):
    github.fail("POST", "/graphql", 403, message="Not accessible", times=None)
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    assert (pr.check().conclusion, "What will land" in pr.check().summary) == ("success", False)


@pytest.fixture
def repaired(warden, repo, models):
    warden.restart(ENABLE_AUTOFIX=True)
    models.script = proposing()
    pr = repo.open_pull("stuff", "Fixes #9", author="bob", labels=["pullwarden/autofix"])
    warden.settle()
    return pr


def test_undo_restores_the_text_byte_for_byte_and_ends_autofix(warden, repaired):
    repaired.comment("@pullwarden undo", by="stranger")
    warden.settle()
    assert repaired.title == GOOD_TITLE
    repaired.comment("@pullwarden undo", by="bob")
    warden.assert_at_rest()
    assert (repaired.title, repaired.body, len(repaired.edits)) == ("stuff", "Fixes #9", 2)


def test_undo_keeps_what_people_wrote_since(warden, repaired):
    body = repaired.body.replace(GOOD_BODY, f"{GOOD_BODY}\nInside.") + "\nAfter."
    repaired.edit(title="feat: my own", body=body.replace("\n", "\r\n"))
    repaired.comment("@pullwarden undo")
    warden.settle()
    assert (repaired.title, repaired.body) == ("feat: my own", "Fixes #9\r\n\r\nInside.\r\nAfter.")


def test_the_check_gives_the_whole_of_a_title_that_github_cut(warden, repo):
    pr = repo.open_pull("fix: keep the ca…", f"…rt\n\n{GOOD_BODY}")
    warden.settle()
    assert pr.check().title == "Title and description pass, with a warning"
    assert "`fix: keep the cart`" in pr.check().summary
