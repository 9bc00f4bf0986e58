"""`make demo`, and with `--stay`, `make dashboard`."""

import signal
import sys
import tempfile
from pathlib import Path

from . import autofix, fleet, held, proofs, red_ci, review, visitors
from .stage import staged

SWITCHES = {"ENABLE_AUTOFIX": True, "ENABLE_REVIEW": True}
STAYS = "--stay" in sys.argv

signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped too.
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    problem = proofs.why_not(folder)
    settings = SWITCHES | ({} if problem else proofs.settings(folder))
    policies = red_ci.POLICY + (fleet.POLICIES if STAYS else "")
    with staged(folder, settings, policies, visitors.settings if STAYS else None) as stage:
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
        if STAYS:
            fleet.play(stage)
            visitors.invite(stage)
            stage.stay()
