"""`make demo`, and with `--stay`, `make dashboard`."""

import secrets
import sys
import tempfile
from pathlib import Path

from . import autofix, held, review
from .stage import staged

TOKEN = secrets.token_urlsafe(12)
SWITCHES = {"DASHBOARD_TOKEN": TOKEN, "ENABLE_AUTOFIX": True, "ENABLE_REVIEW": True}

with tempfile.TemporaryDirectory() as folder, staged(Path(folder), **SWITCHES) as stage:
    stage.console.print(
        "This is the real `pullwarden serve`, fed signed webhooks by a stand-in for GitHub.\n"
        "The model is scripted: the demo shows the loop, not any model's judgement."
    )
    autofix.play(stage)
    review.play(stage)
    held.play(stage)
    if "--stay" in sys.argv:
        stage.narrate(f"The dashboard is at {stage.server.admin_url}\nSign in with: {TOKEN}")
        stage.stay()
