"""Where a model's test may go, and how its command is filled in."""

import subprocess

import pytest
from pydantic import ValidationError

from controller.domain.policy import SandboxPolicy
from controller.git.repository import SUBMODULE_MODE, Blob
from controller.reviewer.proofs.testfile import MAX_TEST_BYTES, TestFile
from tests.reviewer.changes import Link
from tests.reviewer.proofs.conftest import change, prover_for

GO = """package price

/*
func TestInComment(t *testing.T) {}
*/
const text = `
func TestInString(t *testing.T) {}
`

func Testify(t *testing.T) {}
func TestOne(t *testing.T) {}
func Test_two(
	t *testing.T,
) {}
"""


@pytest.fixture(scope="module")
def prover(repository):
    before = {"tests/test_deleted.py": "", "tests/Test_Kept.py": "", "src/shop/price.py": ""}
    after = {
        "tests/test_deleted.py": None,
        "tests/test_added.py": "",
        "notes": "",
        "linked": Link("tests"),
        "library": Blob(SUBMODULE_MODE, "1" * 40, 0),
        "data.sh/rows": "",
        "lib/cart/index.js": "",
    }
    with prover_for(None, repository, change(repository, before, after)) as made:
        yield made


REFUSED = {
    "must be a new file": (
        *("tests/test_added.py", "tests/test_deleted.py", "TESTS/test_kept.py", "data.sh"),
    ),
    "no folder": ("notes/test_a.py", "Linked/test_a.py", "library/deep/test_a.py"),
    "from the repository's root": (
        *("", "/tmp/test_a.py", "../test_a.py", "tests/../test_a.py", "./test_a.py", "a//b.py"),
        *("tests/", "tests\\test_a.py", "C:/test_a.py", "test_a.py\n", "a\0.py", "a\x1b.py"),
        *(".git/hooks/a.sh", ".GIT/a.sh", ".github/workflows/a.yml", "test/.mocharc.js"),
        *("-p.py", "tests/-p.py", "@args.py", "+a.py", "test_a.py::test_b", "test_a[1].py"),
        *("a b.py", "a;b.py", "$HOME.py", "`a`.py", "a'.py", 'a".py', "*.py", "~/a.py", "a=b.py"),
        *("{dir}.py", "a.../b_test.go", "conftest.py.", "tеst_cyrillic.py", "a\u202e.py"),
    ),
    "longer than": ("a" * 200 + ".py",),
    "extension": ("Makefile", "tests/Rakefile"),
    "configuration": (
        *("conftest.py", "tests/ConfTest.py", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg"),
        *("pyproject.toml", "sitecustomize.py", "a.pth", "tests/__init__.py", "pytest_cov.py"),
        *("package.json", "tsconfig.json", "jest.config.js", "vitest.config.mts", "karma.conf.js"),
        *("vitest.workspace.ts", "src/setupTests.ts", "test/mocha.opts", "go.mod", "go.work"),
        *("spec/spec_helper.rb", "build.rs", "action.yml"),
    ),
    "is loaded from": ("node_modules/a/a.test.js", "a.dist-info/entry_points.txt", "vendor/a.sh"),
    "in place of a module": (
        *("pytest.py", "pluggy.py", "tests/json.py", "shop.py", "tests/price.py", "lib/cart.js"),
    ),
    "_test.go": ("price/check.go", "price/none_test.go"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_path_is_refused(prover, reason):
    problems = {path: prover.problem_with(path, "assert False") for path in REFUSED[reason]}
    assert {path: it for path, it in problems.items() if reason not in (it or "")} == {}


def test_ordinary_paths_are_accepted(prover):
    paths = (
        *("tests/test_price.py", "test_json.py", "tests/new/price_test.py", "tests/proof.py"),
        *("lib/cart.test.js", "src/__tests__/app.config.spec.ts", "test/cart.js", "check.sh"),
        *("price/price_test.go", "c++/v1.2/a-b@2.sh", "notes2/test_a.py"),
    )
    assert {path: it for path in paths if (it := prover.problem_with(path, GO))} == {}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", "empty"),
        ("a\0", "NUL"),
        ("\ud800", "UTF-8"),
        ("é" * (MAX_TEST_BYTES // 2 + 1), "larger than"),
        (GO + "func TestMain(m *testing.M) {}", "TestMain"),
    ],
    ids=range(5),
)
def test_a_text_is_refused(prover, text, reason):
    assert reason in prover.problem_with("a_test.go", text)


@pytest.mark.parametrize(
    "quoted", ["{}", "'{}'", '"{}"', '"$(echo {})"', "\"$(echo '{}')\"", '$(: "it\'s"){}', "''{}"]
)
def test_each_placeholder_is_one_argument_however_it_is_quoted(quoted):
    words = (quoted.format(it) for it in ("{path}", "{dir}", "{tests}"))
    command = TestFile("a/b_test.go", GO).command("printf '%s\\n' " + " ".join(words) + " {other}")
    printed = subprocess.run(["sh", "-c", command], capture_output=True, text=True).stdout
    assert printed.splitlines() == ["a/b_test.go", "./a", "^(TestOne|Test_two)$", "{other}"]


def test_the_roots_folder_is_a_dot():
    assert TestFile("a_test.go", GO).command("go test -v {dir}") == "go test -v ."


@pytest.mark.parametrize(
    ("command", "advice"),
    [("pytest", "pytest {path}"), ("pytest {file}", "pytest {path}"), ("pytest ${path}", "no $")],
)
def test_a_policy_must_say_where_the_test_goes(command, advice):
    with pytest.raises(ValidationError) as refused:
        SandboxPolicy(test=command)
    assert advice in refused.value.errors()[0]["msg"]
