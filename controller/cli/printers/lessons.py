"""The result of `lessons`."""

from dataclasses import asdict
from datetime import UTC, datetime

from controller.cli.terminal import Format, say, say_json
from controller.domain.lessons import LESSONS_FILE, with_added
from controller.store.lessons import Proposal, State, by_state

_COLOURS = {State.WAITING: "yellow", State.PROPOSED: "blue", State.ADOPTED: "green"}


def print_lessons(proposals: list[Proposal], output: Format) -> None:
    waiting = [it.lesson for it in proposals if it.state is State.WAITING]
    file = with_added("", waiting) if waiting else None
    if output is Format.JSON:
        say_json({"lessons": list(map(_as_json, by_state(proposals))), "file": file})
        return
    if not proposals:
        say("No lessons have been proposed. To propose one, comment `@pullwarden remember: rule`.")
    for index, proposal in enumerate(by_state(proposals)):
        if index:
            say()
        _print_proposal(proposal)
    if file:
        say(f"\nTo adopt the waiting ones, add this to {LESSONS_FILE}:\n")
        say(file.rstrip("\n"))


def _print_proposal(proposal: Proposal) -> None:
    say(f"{proposal.state:<10}{proposal.lesson.text}", _COLOURS.get(proposal.state))
    details = [f"For {', '.join(proposal.paths) or 'the whole repository'}"]
    details += [f"Said by {source.by} at {source.url}" for source in proposal.sources]
    if proposal.progress.pull_url:
        details.append(f"In {proposal.progress.pull_url}")
    for line in details:
        say(f"{'':<10}{line}")


def _as_json(proposal: Proposal) -> dict[str, object]:
    return {
        "id": proposal.id,
        "state": proposal.state,
        "text": proposal.lesson.text,
        "paths": proposal.lesson.paths,
        "pull_request": proposal.progress.pull_url or None,
        "sources": [
            asdict(it) | {"at": datetime.fromtimestamp(it.at, UTC).isoformat(timespec="seconds")}
            for it in proposal.sources
        ],
    }
