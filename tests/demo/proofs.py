"""A real fault is reproduced, and a false finding is withdrawn, by pytest in the real sandbox."""

from controller.domain.errors import InvalidConfiguration
from controller.sandbox.bubblewrap import Bubblewrap
from controller.sandbox.run import Limits, Run
from controller.sandbox.toolchain import Toolchain
from tests.harness.environment import policy_file
from tests.harness.sandbox import VENV, archive
from tests.harness.scripts import finding, reporting

from .review import CHECK

PYTEST = "python -m pytest -q --tb=short --disable-plugin-autoload {path}"
POLICY = f"review: {{allowApply: true}}, sandbox: {{test: '{PYTEST}'}}"
BEFORE = '''\
def shipping(total):
    """Orders of 50 or more ship free."""
    return 0 if total >= 50 else 5
'''
AFTER = '''\
FREE_FROM = 50
FLAT_RATE = 5


def shipping(total):
    """Orders of 50 or more ship free."""
    if total > FREE_FROM:
        return 0
    return FLAT_RATE
'''


def _testing(name, assertion):
    test = f"from shipping import shipping\n\n\ndef test_{name}():\n    assert {assertion}\n"
    return {"path": "shipping.py", "test_path": f"tests/test_{name}.py", "test": test}


TRUE = finding(
    line=7,
    quote="    if total > FREE_FROM:",
    title="An order of exactly 50 is now charged for shipping",
    rationale="The refactor turned `>=` into `>`, so the threshold itself no longer ships free.",
    suggestion="    if total >= FREE_FROM:",
    **_testing("free_at_50", "shipping(50) == 0"),
)
FALSE = finding(
    line=9,
    quote="    return FLAT_RATE",
    confidence=0.95,
    title="Small baskets pay nothing",
    rationale="The early return skips the flat rate, so a basket worth 10 is never billed.",
    **_testing("small_basket", "shipping(10) == 5"),
)


def why_not(folder):
    """What keeps the sandbox from working on this machine, with the remedy."""
    try:
        sandbox = Bubblewrap(Toolchain.find(VENV), Limits())
    except InvalidConfiguration as error:
        return str(error)
    result = sandbox.run(Run(archive(folder / "empty.tar", {}), "python -c pass", timeout=60))
    return "" if result.status == 0 else result.problem or result.output or result.ending


def settings(folder):
    policy = policy_file(folder, POLICY)
    return {"SANDBOX": "bubblewrap", "SANDBOX_VENV": VENV, "POLICY_FILE": policy}


def reviewed(stage):
    """The pull request, once its review has ended."""
    stage.github.permissions["contents"] = "write"
    stage.models.script = reporting(TRUE, FALSE)
    repo = stage.github.repo("acme/checkout", {"shipping.py": BEFORE})
    title, body = "refactor: name the shipping constants", "No behaviour is meant to change."
    pr = repo.open_pull(title, body, {"shipping.py": AFTER}, labels=[CHECK])
    stage.finished(pr, CHECK)
    return pr


def play(stage):
    stage.narrate(
        "A refactor is reviewed. The model reports two faults, each with a test, and is surer of"
        " the false one. pullwarden runs both tests with pytest, in a bubblewrap sandbox."
    )
    pr = reviewed(stage)
    for comment in pr.review_comments:
        stage.show(f"review comment · {comment.path}:{comment.line}", comment.body)
    stage.show_check(pr.check(CHECK))

    stage.narrate("A maintainer comments: @pullwarden apply with tests")
    stage.models.script = reporting()
    pr.comment("@pullwarden apply with tests")
    stage.until(lambda: len(pr.commits) > 1)
    stage.show_check(stage.finished(pr, CHECK))
