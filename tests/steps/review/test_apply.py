import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.domain.proof import Proof
from controller.git.repository import Repository
from controller.reviewer.suggestions import Patch, applied, obstacle
from tests.harness.scripts import FAULT, FAULTY, MENDED, finding, reporting
from tests.reviewer.test_aggregate import report
from tests.standins.github.bare import git

from .conftest import CHECK, last_results

FIX = f"{FAULT} if prices else 0"


@pytest.fixture(autouse=True)
def allowed(warden, github, enabled, models):
    warden.restart("review: {allowApply: true}")
    github.permissions["contents"] = "write"
    models.script = reporting(finding(suggestion=FIX))


def content(pr, path):
    return git(pr.repo.path, "show", f"{pr.head_sha}:{path}").decode()


def suggesting(path, line, quote, suggestion, name, **fields):
    words = {"title": f"{name}a", "rationale": f"{name}b"}
    return finding(path=path, line=line, quote=quote, suggestion=suggestion, **words, **fields)


def test_the_button_makes_one_commit_and_no_cycle_follows(warden, pr, models):
    warden.settle()
    models.script = reporting(
        finding(quote=FIX, suggestion=f"{FAULT} or 1", title="Anew", rationale="More")
    )
    pr.press(CHECK, "apply")
    warden.assert_at_rest()
    assert (content(pr, "cart.py"), len(pr.commits)) == (MENDED, 2)
    assert "Committed 1 suggestion" in pr.check(CHECK).summary
    pr.comment("@pullwarden apply")
    warden.settle()
    assert (len(pr.commits), "ours already" in pr.check(CHECK).summary) == (2, True)


def test_unsafe_suggestions_are_named_and_left_out_and_bytes_survive(
    warden, repo, open_pull, models
):
    files = {
        "a.go": "package a\n\nfunc F() {}\n",
        "b.json": '{"a": 1}\n',
        "c.py": "x = 1\n",
        "dos.txt": "one\r\ntwo\r\nthree",
        ".github/pullwarden.yaml": "validation: {}\n",
    }
    models.script = reporting(
        suggesting("a.go", 3, "func F() {}", "func F( {", "go"),
        suggesting("b.json", 1, '{"a": 1}', '{"a": }', "json"),
        suggesting("c.py", 1, "x = 1", "x = missing", "py"),
        suggesting("dos.txt", 2, "two", "2\n2.5", "first", severity="critical"),
        suggesting("dos.txt", 3, "two\nthree", "other", "second", start_line=2),
        suggesting(".github/pullwarden.yaml", 1, "validation: {}", "{}", "own"),
    )
    pr = open_pull(files)
    repo.git.write("read-tree", pr.head_sha)
    blob = repo.git.resolve(f"{pr.head_sha}:dos.txt")
    repo.git.write("update-index", "--cacheinfo", f"100755,{blob},dos.txt")
    tree = repo.git.write("write-tree")
    pr.synchronize(
        repo.git.commit([pr.head_sha], {}, "Make it run", "alice", start_from=tree), "alice"
    )
    warden.settle()
    told = str(last_results(models))
    models.script = reporting()
    pr.comment("@pullwarden apply")
    warden.settle()
    assert {path: content(pr, path) for path in files} == files | {
        "dos.txt": "one\r\n2\r\n2.5\r\nthree"
    }
    assert {it.path: it.mode for it in repo.git.entries(pr.head_sha)}["dos.txt"] == "100755"
    summary = pr.check(CHECK).summary
    assert [it for it in ("overlaps", "its own policy") if it not in summary] == []
    assert (told.count("no longer parse"), told.count("diagnostic F821")) == (2, 1)


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.py", "old\r\n", None),
        ("a.py", "old \n", "its code has changed"),
        ("a.py", "", "its code has changed"),
        (".GitHub/Workflows/ci.yml", "old\n", "never changes"),
        (".github/actions/build/run.sh", "old\n", "never changes"),
        ("action.yml", "old\n", "never changes"),
        ("ci/build/action.yaml", "old\n", "never changes"),
        ("transaction.yml", "old\n", None),
        (".github/pullwarden/skills/billing/SKILL.md", "old\n", "never changes"),
        (".github/chainguard/ci.sts.yaml", "old\n", "never changes"),
    ],
)
def test_a_suggestion_needs_its_exact_quote_in_a_file_that_steers_nothing(path, text, reason):
    found = obstacle(report("s", "t", line=1).changed(path=path, quote="old"), text, [])
    assert reason in found if reason else found is None


@pytest.mark.parametrize(
    ("suggestion", "reason"),
    [
        ("new()", "indentation"),
        ("  before()\n  new()", "repeats"),
        ("if (a) {\n  before()\n  new()", "indentation"),
        ("  new()\n  after()\n}", "repeats"),
        ("```js\n  new()\n```", "fence"),
        ("  ~~~\n  new()\n  ~~~\n", "fence"),
        ("null", "not code"),
        ("  None", "not code"),
        ("  new(`a`, '```')", None),
        ("  if (b) {\n    new()\n  }", None),
        ("", None),
    ],
)
def test_a_suggestion_must_fit_its_place(suggestion, reason):
    it = report("s", "t", line=3).changed(path="a.js", quote="  old()", suggestion=suggestion)
    found = obstacle(it, "if (a) {\n  before()\n  old()\n  after()\n}\n", [])
    assert reason in found if reason else found is None


def test_a_suggestion_follows_its_code_through_a_push(warden, pr, models):
    warden.settle()
    models.script = reporting()
    pr.push({"cart.py": f"# Sums.\n{FAULTY}"})
    warden.settle()
    pr.comment("@pullwarden apply")
    warden.settle()
    assert content(pr, "cart.py") == f"# Sums.\n{MENDED}"


@pytest.mark.parametrize(
    ("method", "path"), [("POST", "/git/trees"), ("POST", "/git/commits"), ("PATCH", "/git/refs")]
)
def test_a_refusal_is_reported_and_ends_the_request(warden, github, pr, method, path):
    warden.settle()
    github.fail(method, path, 422)
    pr.comment("@pullwarden apply")
    warden.assert_at_rest()
    assert (len(pr.commits), "GitHub refused the commit" in pr.check(CHECK).summary) == (1, True)


@pytest.mark.parametrize(("method", "path"), [("POST", "/git/commits"), ("PATCH", "/git/refs")])
def test_a_push_that_races_it_wins(warden, github, pr, method, path):
    warden.settle()
    github.before(method, path, lambda: pr.push({"b.txt": "mine\n"}, message="Mine"))
    pr.comment("@pullwarden apply")
    warden.assert_at_rest()
    assert (pr.commits[-1].message, content(pr, "cart.py")) == ("Mine", FAULTY)
    assert "the branch had moved on" in pr.check(CHECK).summary


@pytest.mark.parametrize("arrives", [True, False])
def test_a_lost_reply_still_makes_one_commit(warden, github, pr, arrives):
    warden.settle()
    github.fail("PATCH", "/git/refs", after_effect=arrives)
    pr.comment("@pullwarden apply")
    warden.settle()
    warden.wait(2)
    assert (len(pr.commits), "Committed 1" in pr.check(CHECK).summary) == (2, True)


@pytest.mark.parametrize(
    ("obstacle", "said"),
    [
        ("policy", "does not allow"),
        ("fork", "in a fork"),
        ("app", "Contents: write"),
        ("person", ""),
    ],
)
def test_who_may_not(warden, github, open_pull, obstacle, said):
    warden.restart(f"review: {{allowApply: {obstacle != 'policy'}}}")
    github.permissions["contents"] = "read" if obstacle == "app" else "write"
    pr = open_pull(fork=obstacle == "fork")
    warden.settle()
    pr.comment("@pullwarden apply", by="stranger" if obstacle == "person" else "alice")
    warden.assert_at_rest()
    assert (len(pr.commits), said in pr.check(CHECK).summary) == (1, True)


@given(
    st.integers(1, 4),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
    st.sampled_from(["", "x", "x\ny"]),
)
def test_only_the_quoted_lines_change(line, newline, ends_in_newline, suggestion):
    def text(lines):
        return newline.join(lines) + newline * ends_in_newline

    before, new = list("abcd"), suggestion.splitlines()
    result, written = applied(text(before), [report("s", "t", line=line, suggestion=suggestion)])
    assert result == text(before[: line - 1] + new + before[line:])
    assert written == set(range(line, line + len(new)))


TEST = "from cart import mean\r\n\r\nassert mean([]) == 0\r\n"


def proof_of(path="tests/test_mean.py", **fields):
    given = {"status": "reproduced", "test": TEST, "suggestion_passes": True} | fields
    return Proof(test_path=path, **given)


def test_only_a_test_that_passed_with_its_fix_is_added_and_only_at_a_free_path(repo):
    proofs = [
        (proof_of(), None),
        (proof_of("tests/test_other.py", status="demonstrated"), None),
        (proof_of("Tests/Test_Mean.py", test="second"), "taken"),
        (proof_of("tests/test_mean.py/test_a.py"), "taken"),
        (proof_of("old/test_a.py"), "taken"),
        (proof_of("old"), "taken"),
        (proof_of("cart.py/test_a.py"), "taken"),
        (proof_of(".github/workflows/test_a.yml"), "never changes"),
        (proof_of("test_b.py", suggestion_passes=False), "not seen to pass"),
        (proof_of("test_c.py", suggestion_passes=None), "not seen to pass"),
        (proof_of("test_d.py", test=""), "too large"),
        (proof_of("test_e.py", test="# \u202e\n"), "could not show"),
        (proof_of("test_f.py", status="inconclusive"), None),
    ]
    head = repo.open_pull("fix: x", "", {"old/test_a.py": "x\n"}).head_sha
    accepted = [report("s", "t").changed(id=str(n), proof=it) for n, (it, _) in enumerate(proofs)]
    patch = Patch(Repository(repo.path), f"{head}~", head, accepted=accepted)
    patch.add_tests()
    assert patch.tests == ["tests/test_mean.py", "tests/test_other.py"]
    assert patch.files == dict.fromkeys(patch.tests, ("100644", TEST))
    reasons = {str(n): reason for n, (_, reason) in enumerate(proofs) if reason}
    assert patch.tests_left_out.keys() == reasons.keys()
    assert [n for n, reason in reasons.items() if reason not in patch.tests_left_out[n]] == []
