"""A review, a fixing push, and the follow-up."""

from tests.harness.scripts import BASE, FAULT, FAULTY, MENDED, finding, reporting, verifying

CHECK = "pullwarden/review"
FIX = f"{FAULT} if prices else 0"


def play(stage):
    repo = stage.github.repo("acme/shop", {"cart.py": BASE})
    stage.models.script = reporting(finding(suggestion=FIX))

    stage.narrate("Another pull request is labelled pullwarden/review.")
    body = "The cart page shows an average price."
    pr = repo.open_pull("feat: add a mean price", body, {"cart.py": FAULTY}, labels=[CHECK])
    run = stage.finished(pr, CHECK)
    for comment in pr.review_comments:
        stage.show(f"review comment · {comment.path}:{comment.line}", comment.body)
    stage.show_check(run)

    stage.narrate("The author pushes the fix. The follow-up verifies it, and posts no comment.")
    stage.models.script = verifying(FIX)
    pr.push({"cart.py": MENDED})
    stage.show_check(stage.finished(pr, CHECK))
