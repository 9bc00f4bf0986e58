"""`make bench`: prints the table in docs/performance.md. Name measures to run only those."""

import sys
import tempfile
from pathlib import Path

import structlog

from . import ci_logs, cpu, disk, peak, policies, quota, sandbox, scaling, serving

MEASURES = [
    *(serving.acknowledgements, serving.latency, scaling.requests),
    *(serving.memory, scaling.growth, serving.start_up, policies.resolution, sandbox.sandbox),
    cpu.cpu,
    ci_logs.ci_logs,
    peak.peak,
    *(quota.life, quota.capacity, disk.disk),
]

structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))
print("| Measure | Figure | Target | Met |\n|---|---|---|---|")
missed = False
for measure in (it for it in MEASURES if it.__name__ in sys.argv or len(sys.argv) == 1):
    with tempfile.TemporaryDirectory() as folder:
        for what, figure, target, is_met in measure(Path(folder)):
            print(f"| {what} | {figure} | {target} | {'yes' if is_met else '**no**'} |", flush=True)
            missed |= not is_met
sys.exit(missed)
