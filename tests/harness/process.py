"""The real `pullwarden` command in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import requests

COMMAND = str(Path(sys.executable).with_name("pullwarden"))


def bare_environment(directory, variables):
    """Nothing of the developer's own gets in: no credentials, proxy or kubeconfig."""
    return {"PATH": os.environ["PATH"], "HOME": str(directory), "LANG": "C.UTF-8", **variables}


def run(directory, *arguments, variables=None, command=COMMAND):
    environment = bare_environment(directory, variables or {})
    return subprocess.run(
        [command, *arguments], cwd=directory, env=environment, capture_output=True, text=True
    )


def eventually(condition, seconds=60, meanwhile=lambda: None):
    """Wait for something that another process does."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        meanwhile()
        time.sleep(pause)
        pause = min(1.2 * pause, 0.2)  # Asking can take more work than what is waited for.
    return result


def start(arguments, directory, environment):
    """The tests put a `Fork` in its place. The demo and the benchmarks use it as it is."""
    return subprocess.Popen(
        [COMMAND, *arguments], cwd=directory, env=environment, stderr=subprocess.PIPE, text=True
    )


class Server:
    def __init__(self, directory, variables, *options):
        self.lines = []
        self.process = start(["serve", *options], directory, bare_environment(directory, variables))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._http = requests.Session()
        self._http.trust_env = False

    def __enter__(self):
        try:
            eventually(lambda: self.logged("serving") or self.process.poll() is not None)
            assert self.logged("serving"), "".join(self.lines)
        except BaseException:
            self.kill()
            raise
        self.url = f"http://127.0.0.1:{self.logged('serving')[0]['port']}"
        self.admin_url = f"http://127.0.0.1:{self.logged('serving')[0]['admin_port']}"
        return self

    def __exit__(self, *_):
        self.kill()

    def logged(self, event):
        return [json.loads(line) for line in self.lines.copy() if f'"event": "{event}"' in line]

    def await_first_sweep(self):
        """Until then, the sweep might find a pull request whose event was lost."""
        eventually(lambda: any(it["key"] == "sweep:1" for it in self.logged("reconciled")))

    def send(self, delivery):
        url = f"{self.url}/webhooks/github"
        return self._http.post(url, data=delivery.body, headers=delivery.headers, timeout=30)

    def pass_on(self, github):
        """GitHub's webhooks, the echoes of our own writes too."""
        for delivery in github.take_deliveries():
            assert self.send(delivery).status_code == 202

    def relay(self, github, until):
        """Pass on webhooks until something is true."""
        return eventually(until, meanwhile=lambda: self.pass_on(github))

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self._http.close()

    def _read(self):
        with self.process.stderr as stream:
            for line in stream:
                self.lines.append(line)
