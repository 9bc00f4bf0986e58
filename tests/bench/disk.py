"""What a pull request and a review add to the database. docs/performance.md sizes disks by it."""

import sqlite3
from contextlib import closing

from tests.harness.scripts import finding, reporting

from .quota import live
from .scaling import staged

PULLS = 12


def disk(directory):
    plain, _ = _growth(directory, "ready")
    reviewed, transcripts = _growth(directory)
    yield "Database, for a pull request's life", f"{plain:.0f} KB", "", True
    figure = f"{reviewed - plain:.0f} KB, of which {transcripts:.0f} KB are transcripts"
    yield "Database, for a small review", figure, "", True


def _growth(directory, *last_label):
    """In KB for each pull request: of the whole file, and of the transcripts in it."""
    with staged(directory, ENABLE_REVIEW=True) as (warden, repo):
        warden.models.script = reporting(finding(path="a.txt", line=1, quote="a"))
        sizes = []
        for count in (PULLS // 4, PULLS):  # The first ones fill each table's first page.
            for _ in range(count):
                live(repo, warden.settle, *last_label)
            with closing(sqlite3.connect(warden.directory / "pullwarden.db")) as database:
                [(text,)] = database.execute("SELECT total(length(content)) FROM transcripts")
                sizes.append((len(database.serialize()), text))
        return [(after - before) / PULLS / 1_000 for before, after in zip(*sizes, strict=True)]
