"""Starts the real `serve` between the two stand-ins, and prints what an author would see."""

import re
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel

from tests.harness.environment import environment
from tests.harness.process import Server, run
from tests.standins.github import GitHub
from tests.standins.models import Models

COLOURS = {"success": "green", "failure": "red"}


@dataclass
class Stage:
    github: GitHub
    models: Models
    server: Server
    console: Console
    run: Callable  # Runs a `pullwarden` command on the same database.

    def stay(self):
        """Goes on passing webhooks, so that what a visitor decides has its usual effects."""
        with suppress(KeyboardInterrupt):
            self.console.print("Press Ctrl-C to stop.")
            while self.server.process.poll() is None:
                self.server.pass_on(self.github)
                time.sleep(0.2)

    def narrate(self, text):
        self.console.print(f"\n[bold]▸ {text}")

    def until(self, condition):
        return self.server.relay(self.github, condition)

    def finished(self, pr, name):
        self.until(lambda: pr.check(name) and pr.check(name).conclusion)
        return pr.check(name)

    def show(self, heading, markdown, colour="blue"):
        markdown = re.sub(r"</?(details|summary|sub|br)>", "", markdown)  # A terminal has no HTML.
        text = Markdown(markdown, hyperlinks=False, code_theme="ansi_dark")
        self.console.print(Panel(text, title=heading, title_align="left", border_style=colour))

    def show_check(self, run):
        heading = f"{run.name} · {run.conclusion} · {run.title}"
        self.show(heading, run.summary, COLOURS.get(run.conclusion, "yellow"))


@contextmanager
def staged(directory, settings, policies, ways_in=None):
    """`policies` join any file that the settings name. `ways_in` gives the dashboard's settings."""
    policy_file = settings.get("POLICY_FILE", directory / "policy.yaml")
    with policy_file.open("a") as file:
        file.write(policies)
    with GitHub(directory) as github, Models() as models:
        settings = settings | {"POLICY_FILE": policy_file} | (ways_in(github) if ways_in else {})
        command = partial(_run, directory, environment(github, models, directory, USER="operator"))
        with Server(directory, environment(github, models, directory, **settings)) as server:
            yield Stage(github, models, server, Console(width=100, highlight=False), command)


def _run(directory, variables, *arguments):
    result = run(directory, *arguments, variables=variables)
    assert result.returncode == 0, result.stderr
    return result
