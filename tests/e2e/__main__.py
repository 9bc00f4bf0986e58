"""`make e2e`: the chart and the image, in real pods. docs/end-to-end.md says how to run it."""

import argparse
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path

from . import scenarios
from .cluster import Cluster, Failure
from .release import Release, image_values

USAGE = "make e2e IMAGE=NAME:TAG KUBECONFIG=FILE [WAIT_SECONDS=600]"


def options():
    parser = argparse.ArgumentParser(prog="e2e", usage=USAGE)
    parser.add_argument("--image", default="")
    parser.add_argument("--kubeconfig", default="")
    parser.add_argument("--wait-seconds", type=int, default=600)
    given = parser.parse_args()
    if not (given.image and given.kubeconfig):
        parser.error("give both IMAGE and KUBECONFIG on the command line")
    if not image_values(given.image):
        parser.error(f"IMAGE needs a tag or a digest, and {given.image} has neither")
    if not Path(given.kubeconfig).is_file():
        parser.error(f"KUBECONFIG must name one file, and {given.kubeconfig} is none")
    if given.wait_seconds < 1:
        parser.error("WAIT_SECONDS must be at least 1")
    return given


def passes(scenario, release):
    print(f"  ...     {scenario.__doc__}", flush=True)
    try:
        scenario(release)
        release.stand_ins.assert_no_violation()
    except (AssertionError, Failure) as error:
        details = str(error) if isinstance(error, Failure) else traceback.format_exc()
        print(f"{release.describe()}\n\n  FAILED  {details}", flush=True)
        return False
    print("  passed", flush=True)
    return True


def run(cluster, image):
    """Yields whether each scenario passed. The first of a release sets it up for the others."""
    upgraded = [scenarios.upgrade]
    if os.environ.get(scenarios.POSTGRES_URL):
        upgraded.append(scenarios.split)
    else:
        print(f"The split into two Deployments is not checked: it needs {scenarios.POSTGRES_URL}.")
    fresh = [
        scenarios.install,
        scenarios.validation,
        scenarios.review,
        scenarios.proof,
        scenarios.deleted_pod,
    ]
    # The upgrade goes first, so that it meets v0.1's CRD.
    for first, *others in (upgraded, fresh):
        with Release(cluster, image) as release:
            print(f"In the namespace {release.namespace}:", flush=True)
            yield (is_set_up := passes(first, release))
            if is_set_up:
                yield from (passes(it, release) for it in others)


def main():
    given = options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it cleans up then too.
    kubeconfig = Path(given.kubeconfig).resolve()
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            Cluster(kubeconfig, Path(folder), given.wait_seconds) as cluster,
        ):
            results = list(run(cluster, given.image))
    except Failure as error:
        sys.exit(f"FAILED  {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    print(f"{results.count(True)} passed, {results.count(False)} failed.")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
