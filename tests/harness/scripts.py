"""Scripted models. They prove the plumbing, and say nothing of any real model's quality."""

from tests.standins.models import Call

GOOD_TITLE = "fix(auth): refresh expired sessions"
GOOD_BODY = "Sessions are now refreshed shortly before they expire."


def proposing(title=GOOD_TITLE, description=GOOD_BODY, reasoning="The diff mends a fault."):
    """Proposes whatever the prompt lists as failing, once, and then finishes."""

    def script(turn):
        if turn.results:
            return Call("final_result", reasoning=reasoning)
        calls = [Call("update_pr_title", title=title)] * ("- title:" in turn.prompt)
        return calls + [Call("update_pr_description", description=description)] * (
            "- description:" in turn.prompt
        )

    return script
