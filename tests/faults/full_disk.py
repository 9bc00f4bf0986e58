"""Fills the database's disk, and prints what the commands say. It must be given a small one."""

import json
import shutil
import sys
from contextlib import closing, suppress
from pathlib import Path

from typer.testing import CliRunner

from controller.app import doctor, wiring
from controller.app.settings import Settings
from controller.cli.app import app
from controller.domain.work import PullKey, Work
from controller.store.database import StoreUnavailable


def said():
    status = CliRunner().invoke(app, ["status"])
    notes = {it.level: it.message for it in doctor.diagnose(Settings.load(), "store")}
    return {"exit": status.exit_code, "status": status.output, **notes}


filler, seen = Path(sys.argv[1], "filler"), {}
with closing(wiring.open_store(Settings.load())) as store:  # As a running `serve` holds it open.
    filler.write_bytes(bytes(shutil.disk_usage(filler.parent).free - 300_000))
    seen["low"] = said()
    with suppress(StoreUnavailable):
        for number in range(1, 1_000):
            store.queue.enqueue([Work(PullKey("acme/api", number))])
    seen["full"] = said()
    filler.unlink()
    seen["roomy"] = said()
print(json.dumps(seen))
