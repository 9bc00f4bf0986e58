"""`make soak`: the simulation, seed after seed on every core, until it has played enough events."""

import gc
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import structlog

from tests.standins.models import Models

from .simulation import simulate

STEPS = 600
MEMORY = Path("/dev/shm")  # A flush to disk would prove nothing here, since no machine stops.


def play(seed):
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))
    gc.set_threshold(50_000)  # The model SDKs make a large heap, which is slow to look through.
    with (
        Models() as models,
        tempfile.TemporaryDirectory(dir=MEMORY if MEMORY.is_dir() else None) as folder,
    ):
        return seed, simulate(seed, STEPS, models, Path(folder))


def main(events, first_seed):
    total = Counter()
    with multiprocessing.Pool(os.cpu_count()) as pool:
        for seed, counts in pool.imap(play, range(first_seed, first_seed + events)):
            total += counts
            print(f"seed {seed} passed: {total['events']:,} events so far", flush=True)
            if total["events"] >= events:
                break
    print(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in total.most_common()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
