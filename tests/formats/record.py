"""Writes a release's stored formats as fixtures: `python -m tests.formats.record FOLDER`.

Run it once for each release that changes a format. Never rewrite an existing folder.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from controller.domain.pause import Pause
from tests.faults import crashes
from tests.faults.test_mend_crashes import explaining, suggesting
from tests.harness.clock import Clock
from tests.harness.scripts import GOOD_BODY, finding, proposing, reporting
from tests.harness.warden import Warden
from tests.standins.github import GitHub
from tests.standins.models import Models

LABELS = ["pullwarden/autofix", "pullwarden/review"]


@contextmanager
def recording(database_file, markers_file, *policy, **variables):
    """Yields a controller, and a list for the pull requests whose markers are to be kept."""
    clock, kept = Clock(), []
    with (
        tempfile.TemporaryDirectory() as name,
        GitHub(name, clock=clock) as github,
        Models() as models,
    ):
        variables |= {"ENABLE_REVIEW": True, "TRANSCRIPT_DAYS": 0}
        with closing(Warden(github, models, clock, Path(name), *policy, **variables)) as warden:
            yield warden, kept
        with closing(sqlite3.connect(Path(name, "pullwarden.db"))) as database:
            dump = "\n".join(database.iterdump()).replace(github.origin, "https://github.example")
        database_file.write_text(f"{dump}\n")
        markers = {
            run.name: run.text for pr in kept for run in pr.repo.check_runs(pr.head_sha) if run.text
        }
        markers_file.write_text(json.dumps(markers, indent=2) + "\n")


def first_steps(warden, kept):
    repo = warden.github.repo("acme/api")
    for title, confidence in (("stuff", 0.9), ("fix: unsure", 0.65)):
        review = reporting(finding(path="a.txt", line=1, quote="bad", confidence=confidence))
        warden.models.script = lambda turn, it=review: (
            it if "report_finding" in turn.tools else proposing()
        )(turn)
        pr = repo.open_pull(title, GOOD_BODY, {"a.txt": "bad\n"}, labels=LABELS)
        warden.sweep()
    warden.restart("validation: {mode: warn}")
    warden.sweep()
    incident = Pause(pattern="other/*", by="dana", reason="An incident", at=warden.clock())
    warden.store.pauses.pause(incident)
    pr.comment("@pullwarden review full")
    warden.deliver()
    kept.append(repo.pulls[0])


def later_steps(warden, kept):
    """Each scenario has a repository of its own, which is named after it."""
    warden.github.permissions["contents"] = "write"
    for scenario in (crashes.lesson, crashes.answer, explaining, suggesting, crashes.proof):
        warden.restart(ENABLE_REVIEW=True)
        pr = scenario(warden, warden.github.repo(f"acme/{scenario.__name__}"))
        warden.settle()
        kept.append(pr)


target = Path(sys.argv[1])
target.mkdir()
with recording(target / "database.sql", target / "markers.json", ENABLE_AUTOFIX=True) as it:
    first_steps(*it)
with recording(target / "steps.sql", target / "steps-markers.json", crashes.POLICY) as it:
    later_steps(*it)
