"""`make demo`."""

import tempfile
from pathlib import Path

from . import autofix
from .stage import staged

with tempfile.TemporaryDirectory() as folder, staged(Path(folder), ENABLE_AUTOFIX=True) as stage:
    stage.console.print(
        "This is the real `pullwarden serve`, fed signed webhooks by a stand-in for GitHub.\n"
        "The model is scripted: the demo shows the loop, not any model's judgement."
    )
    autofix.play(stage)
