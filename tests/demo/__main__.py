"""`make demo`."""

import tempfile
from pathlib import Path

from . import autofix, review
from .stage import staged

SWITCHES = {"ENABLE_AUTOFIX": True, "ENABLE_REVIEW": True}

with tempfile.TemporaryDirectory() as folder, staged(Path(folder), **SWITCHES) as stage:
    stage.console.print(
        "This is the real `pullwarden serve`, fed signed webhooks by a stand-in for GitHub.\n"
        "The model is scripted: the demo shows the loop, not any model's judgement."
    )
    autofix.play(stage)
    review.play(stage)
