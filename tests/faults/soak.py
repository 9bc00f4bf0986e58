"""`make soak`: the simulation, seed after seed, until it has played this many events."""

import itertools
import sys
import tempfile
from pathlib import Path

import structlog

from tests.standins.models import Models

from .simulation import simulate

structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))
wanted, first_seed, events = int(sys.argv[1]), int(sys.argv[2]), 0
with Models() as models:
    for seed in itertools.count(first_seed):
        with tempfile.TemporaryDirectory() as folder:
            events += simulate(seed, 500, models, Path(folder))
        print(f"seed {seed} passed: {events:,} events so far", flush=True)
        if events >= wanted:
            break
