"""A review, a question about it, a fixing push, and the follow-up."""

from tests.harness.scripts import (
    BASE,
    FAULT,
    FAULTY,
    MENDED,
    answering,
    citation,
    finding,
    reporting,
    verifying,
)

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

    question = "@pullwarden would `total` not fail first?"
    stage.narrate(f"The author asks in that thread: {question}")
    total = citation(start_line=1, line=2, quote=BASE)
    stage.models.script = answering(total, answer="No. It gives 0 for no prices, so 0 / 0 follows.")
    pr.reply(pr.threads[0], question)
    stage.until(lambda: len(pr.review_comments) == 3)
    stage.show("reply", pr.review_comments[-1].body)

    stage.narrate("The author pushes the fix. The follow-up verifies it, and posts no comment.")
    stage.models.script = verifying(FIX)
    pr.push({"cart.py": MENDED})
    stage.show_check(stage.finished(pr, CHECK))
