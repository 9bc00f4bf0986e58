"""`make demo`, and with `--stay`, `make dashboard`."""

import secrets
import sys
import tempfile
from pathlib import Path

from . import autofix, held, proofs, red_ci, review
from .stage import staged

TOKEN = secrets.token_urlsafe(12)
SWITCHES = {"DASHBOARD_TOKEN": TOKEN, "ENABLE_AUTOFIX": True, "ENABLE_REVIEW": True}

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    problem = proofs.why_not(folder)
    settings = red_ci.with_policy(folder, {} if problem else proofs.settings(folder))
    with staged(folder, **SWITCHES, **settings) as stage:
        stage.console.print(
            "This is the real `pullwarden serve`, fed signed webhooks by a stand-in for GitHub.\n"
            "The model is scripted: the demo shows the loop, not any model's judgement."
        )
        autofix.play(stage)
        review.play(stage)
        held.play(stage)
        red_ci.play(stage)
        # Last, so that it is what stays on the screen.
        if problem:
            stage.narrate("The last scene, in which a test proves a finding, needs a sandbox.")
            stage.console.print(problem, markup=False)
        else:
            proofs.play(stage)
        if "--stay" in sys.argv:
            stage.narrate(f"The dashboard is at {stage.server.admin_url}\nSign in with: {TOKEN}")
            stage.stay()
