"""The results of `status`, `pause`, `resume`, `forget`, `queue`, `explain` and `held`."""

from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from textwrap import indent

from controller.app.operations import Status
from controller.cli.printers.review import finding_as_json, print_finding, print_proof
from controller.cli.terminal import Format, say, say_json
from controller.domain.audit import Kind
from controller.domain.budget import in_dollars
from controller.domain.decision import Decision, Outcome
from controller.domain.finding import Finding, FindingState
from controller.domain.health import Health, State
from controller.domain.pause import Pause
from controller.domain.proof import Proof
from controller.domain.text import counted, duration
from controller.domain.work import PullKey
from controller.store.audit import Story
from controller.store.dead_letters import DeadLetter
from controller.store.forget import Erasure, Scope
from controller.store.held import HeldItem
from controller.store.overview import SetAside
from controller.store.previews import Forecast

_ROWS_SHOWN = 15
_STATE_COLOURS = {State.HEALTHY: "green", State.DEGRADED: "yellow", State.FAILING: "red"}
_COLOURS: dict[str, str] = {Kind.DELIVERY: "blue", Kind.FINDING: "yellow", Kind.HUMAN: "magenta"}


def print_status(status: Status, output: Format) -> None:
    swept = status.last_sweep and _when(status.last_sweep)
    if output is Format.JSON:
        say_json(
            {
                "health": _health_as_json(status.health),
                "queue": {step: asdict(backlog) for step, backlog in status.backlogs.items()},
                "paused_installations": status.rate_limited,
                "pauses": [it.model_dump() | {"at": _when(it.at)} for it in status.pauses],
                "suspended_policies": status.suspended_policies,
                "if_enforced": {it.check: _forecast_as_json(it) for it in status.forecasts},
                "open_pull_requests": status.open_pulls,
                "spent_today_usd": status.spent_today / 1_000_000,
                "budget_warnings": [it.as_json() for it in status.budget_warnings],
                "last_sweep": swept,
                "missing_models": status.missing_models,
                "database_bytes": status.disk.database_bytes,
                "disk_free_ratio": status.disk.free_share,
            }
        )
        return
    _print_health(status.health)
    say(f"\n{'STEP':<10}{'WAITING':>9}{'RUNNING':>9}{'DEFERRED':>10}{'DEAD':>6}{'OLDEST':>9}")
    for step, it in status.backlogs.items():
        counts = f"{it.waiting:>9}{it.running:>9}{it.deferred:>10}{it.dead:>6}"
        say(f"{step:<10}{counts}{it.oldest_seconds:>8.0f}s")
    watched = counted(status.open_pulls, "open pull request")
    say(f"\nWatching {watched}. Spent today: {in_dollars(status.spent_today)}.")
    say(f"Last sweep: {swept or 'never'}.")
    causes = [problem.cause for problem in status.health.problems]
    for warning in status.budget_warnings:
        if warning.text not in causes:  # The verdict has only the last day's.
            say(warning.text, "yellow")
    for forecast in status.forecasts:
        _print_forecast(forecast)


def _print_health(health: Health) -> None:
    say(f"{health.summary}.", _STATE_COLOURS[health.state])
    for it in health.problems:
        say(f"\n{it.state.upper()} ({it.area}): {it.cause}", _STATE_COLOURS[it.state])
        say(f"  Affects:   {it.who}")
        for label, moment in (
            ("Since", it.since),
            ("Last seen", it.last_seen),
            ("Ends", it.ends_at),
        ):
            if moment is not None:
                span = duration(round(abs(health.at - moment)))
                relative = f"in {span}" if moment > health.at else f"{span} ago"
                say(f"  {label + ':':<11}{_when(moment)} ({relative})")
        if it.is_unconfirmed:
            say(f"  {'':<11}Nothing has tried since, so it may be over.")
        say(f"  Remedy:    {it.remedy}")


def _health_as_json(health: Health) -> dict[str, object]:
    problems = [
        {
            "area": it.area,
            "state": it.state,
            "cause": it.cause,
            "affected": it.affected,
            "since": it.since and _when(it.since),
            "last_seen": it.last_seen and _when(it.last_seen),
            "ends_at": it.ends_at and _when(it.ends_at),
            "unconfirmed": it.is_unconfirmed,
            "remedy": it.remedy,
        }
        for it in health.problems
    ]
    return {"state": health.state, "problems": problems}


def _print_forecast(forecast: Forecast) -> None:
    say(f"\n{forecast.sentence}")
    _print_counts("RULE", forecast.by_rule)
    _print_counts("REPOSITORY", forecast.by_repository)


def _print_counts(heading: str, counts: Counter[str]) -> None:
    if counts:
        say(f"  {'FAILING':>7}  {heading}")
    for name, count in sorted(counts.items(), key=lambda it: (-it[1], it[0]))[:_ROWS_SHOWN]:
        say(f"  {count:>7}  {name}")
    if len(counts) > _ROWS_SHOWN:
        say(f"  and {len(counts) - _ROWS_SHOWN} more, which `--format json` lists")


def _forecast_as_json(forecast: Forecast) -> dict[str, object]:
    return {
        "pull_requests": forecast.modes.total(),
        "would_fail": forecast.failing,
        "by_mode": forecast.modes,
        "by_rule": forecast.by_rule,
        "by_repository": forecast.by_repository,
    }


def print_paused(pause: Pause, covered: int) -> None:
    say(_describe(pause))
    if not covered:
        say("It covers no repository that this database knows. Check DATABASE_URL too.", "yellow")
        return
    repositories = "1 repository" if covered == 1 else f"{covered} repositories"
    say(f"Edits and paid work have stopped in {repositories}. `pullwarden resume` lifts it.")


def print_resumed(lifted: list[Pause], remaining: list[Pause]) -> None:
    for pause in lifted:
        say(f"Resumed {pause.pattern}. The work that waited goes on by itself.")
    if not lifted:
        say("No pause lies within that pattern." if remaining else "Nothing is paused.")
    for pause in remaining:
        say(f"Still in force: {_describe(pause)}", "yellow")


def _describe(pause: Pause) -> str:
    reason = f": {pause.reason}" if pause.reason else "."
    return f"Paused {pause.pattern}, by {pause.by} at {_when(pause.at)}{reason}"


def print_to_forget(scope: Scope, namesakes: list[int]) -> None:
    formerly = f" (also known as {', '.join(scope.former_names)})" if scope.former_names else ""
    say(f"Forgetting {scope}{formerly} cannot be undone. It deletes:")
    say("  - its clone and index, on every replica;")
    say("  - its findings, held reviews, proposed lessons, transcripts and audit trail;")
    say("  - its queued work, and any review that is running.")
    say("What it cost is kept, and so is all that was posted on GitHub.")
    for other in namesakes:
        say(f"An earlier repository had this name. To forget that: pullwarden forget {other}")


def print_forgotten(erasure: Erasure) -> None:
    say(f"\nForgot {erasure.scope}, and removed {erasure.summary}.")
    say("Each replica removes its clone and index within seconds, or when it next starts.")


def print_failed_work(dead: list[DeadLetter], poison: list[SetAside], output: Format) -> None:
    if output is Format.JSON:
        say_json({"dead_letters": list(map(asdict, dead)), "set_aside": list(map(asdict, poison))})
        return
    for letter in dead:
        say(f"{letter.key}: {letter.error}")
        if letter.failing_since and letter.failed_at:
            since = f" since {_when(letter.failing_since)}, the last" * (letter.tries > 1)
            failed = counted(letter.tries, "failed attempt")
            say(f"  {failed}{since} at {_when(letter.failed_at)}", "bright_black")
    say("Mend the cause, then run `pullwarden queue retry KEY`." if dead else "No dead letters.")
    for message in poison:
        say(f"Set aside {message.source} at {_when(message.at)}: {message.reason}", "yellow")


def print_story(story: Story, transcripts: dict[str, str | None] | None, output: Format) -> None:
    if output is Format.JSON:
        say_json(
            {
                "pull_request": str(PullKey(story.repository, story.number)),
                "policy": {"digest": story.policy, "sources": story.policy_sources},
                "cost_usd": story.cost / 1_000_000,
                "findings": story.findings,
                "timeline": list(map(asdict, story.timeline)),
                **({} if transcripts is None else {"transcripts": transcripts}),
            }
        )
        return
    say(f"{story.repository}#{story.number}")
    if story.policy:
        say(f"Policy: {', '.join(story.policy_sources) or 'the defaults'} ({story.policy[:12]})")
    say(f"Cost: {in_dollars(story.cost)}")
    for it in story.findings:
        say(f"\nFinding {it['id']}, {it['fate']}: {it['title']}", "yellow")
        facts = f"{it['severity']} {it['category']}, {it['confidence']:.0%} confidence"
        say(f"  {it['path']}:{it['line']}, {facts}, found by {', '.join(it['skills'])}")
        say(f"  {it['rationale']} {it['closing_note']}".rstrip())
        if it.get("lesson"):
            say(f"  Lesson: {it['lesson']}")
        if proof := it.get("proof"):
            print_proof(Proof.model_validate(proof))
    say("\nWhat happened, in UTC:")
    for row in story.timeline:
        who = f"{row.actor}: " if row.actor else ""
        when = f"{datetime.fromtimestamp(row.at, UTC):%Y-%m-%d %H:%M:%S}"
        say(f"{when}  {'  ' * (row.kind is Kind.TOOL_CALL)}{who}{row.text}", _COLOURS.get(row.kind))
        if summary := row.details.get("summary"):
            say(indent(summary, " " * 23), "bright_black")
        if transcripts and (name := row.details.get("transcript")) in transcripts:
            say(transcripts[name] or "(The transcript has expired.)", "bright_black")


def print_held_items(items: list[HeldItem], output: Format) -> None:
    if output is Format.JSON:
        say_json({"held": list(map(_as_json, items))})
        return
    for item in items:
        say(_heading(item))
    say("Read one with `pullwarden held show ID`." if items else "Nothing is held.")


def print_held_item(item: HeldItem, delay: str, output: Format) -> None:
    if output is Format.JSON:
        say_json(_as_json(item) | {"delay": delay})
        return
    say(_heading(item))
    if item.decision:
        colour = "yellow" if item.decision.has_failed or delay else None
        say(f"{item.decision.account} {delay}".strip(), colour)
    elif item.hold.resolution:
        say(f"This item has ended: {item.hold.why_outdated()}.", "yellow")
    say("")
    for finding in _waiting(item):
        print_finding(finding)


def print_decision(decision: Decision) -> None:
    say(decision.account)
    if decision.outcome is Outcome.PENDING:
        say(f"`pullwarden held show {decision.hold}` says what has come of it.")


def _waiting(item: HeldItem) -> list[Finding]:
    return [finding for finding in item.hold.findings if finding.state is FindingState.OPEN]


def _heading(item: HeldItem) -> str:
    states = " (stale)" * item.hold.stale
    if item.decision:
        states += f" ({'not carried out' if item.decision.has_failed else item.decision.outcome})"
    found = counted(len(_waiting(item)), "finding")
    pull = f"{item.repository}#{item.number}"
    return f"{item.hold.id}  {pull}  {found}{states}  {item.hold.reason.explanation}"


def _as_json(item: HeldItem) -> dict[str, object]:
    return {
        **item.hold.model_dump(
            include={"id", "reason", "stale", "created_at", "head", "resolution"}
        ),
        "repository": item.repository,
        "number": item.number,
        "decided": item.standing_decision is not None,
        "decision": item.decision and item.decision.model_dump(exclude={"id", "hold"}),
        "findings": list(map(finding_as_json, _waiting(item))),
    }


def _when(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
