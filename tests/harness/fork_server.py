"""Imports the analysers' libraries once, then runs each script that it is sent in a fork.

A request is a line of JSON: the folder and the command line. The reply is the status and output.
"""

import gc
import json
import os
import runpy
import sys
import tempfile


def run(folder, command, output):
    os.chdir(folder)
    os.dup2(output.fileno(), sys.stdout.fileno())
    os.environ.update(HOME=folder, TMPDIR=folder)
    sys.argv = command
    status = 1
    try:
        runpy.run_path(command[0], run_name="__main__")
        status = 0
    except SystemExit as stop:
        status = int(stop.code or 0)
    finally:
        sys.stdout.flush()
        os._exit(status)


def serve():
    for request in sys.stdin:
        with tempfile.TemporaryFile() as output:
            if os.fork() == 0:
                run(*json.loads(request), output)
            status = os.waitstatus_to_exitcode(os.wait()[1])
            output.seek(0)
            print(json.dumps([status, output.read().decode(errors="replace")]), flush=True)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    import astroid
    import isort  # noqa: F401
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from pylint import checkers, lint

    get_mapping_from_secret_type_to_class()
    checkers.initialize(lint.PyLinter())
    astroid.parse("")
    gc.freeze()  # A collection in a fork would copy every page that it looked at.
    serve()
