"""The autofix step: decides whether a repair is due, and keeps its record."""

from controller.domain.check import VALIDATE_CHECK
from controller.domain.fix_history import FixHistory, Standing, standing
from controller.domain.setback import Setback
from controller.domain.work import Result, Step, Wish
from controller.github import pulls
from controller.reconcile import status
from controller.reconcile.observe import Observation
from controller.reconcile.repair import Repair
from controller.reconcile.setbacks import GAVE_UP
from controller.reconcile.validate_state import ValidateState
from controller.reconcile.world import World

_COMMITS_SEARCHED_FOR_A_MARKER = 10


def run(world: World, seen: Observation) -> Result:
    stored = world.records.load(seen.pull, Step.AUTOFIX, FixHistory)
    history = (stored or _recovered(seen)).seeing(seen.pull, seen.verdict)
    if history.running:
        history = history.changed(running=False, failure="It was interrupted.")
    if seen.lease.intents(Wish.RERUN) and history.setback and not history.setback.retry_at:
        history = history.changed(setback=None)

    due = standing_of(world, seen, history) is Standing.DUE
    if due:
        history = Repair(world, seen, history).carry_out()
    if due or history != (stored or FixHistory()):
        world.records.save(seen.lease, seen.pull, history, seen.work_for(Step.VALIDATE))

    waiting = standing_of(world, seen, history) is Standing.SET_BACK and history.setback
    return Result(again_in=waiting.wait(world.clock()) if waiting else None)


def give_up(world: World, seen: Observation) -> None:
    history = world.records.load(seen.pull, Step.AUTOFIX, FixHistory) or FixHistory()
    setback = Setback(reason=GAVE_UP, subject=seen.pull.generation)
    history = history.changed(running=False, setback=setback)
    world.records.save(seen.lease, seen.pull, history, seen.work_for(Step.VALIDATE))


def standing_of(world: World, seen: Observation, history: FixHistory) -> Standing:
    if seen.resolved.problem:
        return Standing.IDLE
    return standing(
        seen.pull,
        seen.verdict,
        history,
        seen.policy.autofix,
        seen.validator,
        has_model=bool(world.models.access.chain),
        now=world.clock(),
    )


def _recovered(seen: Observation) -> FixHistory:
    """With no record, the newest marker that tells of any work stands in for it."""
    recent = pulls.commits(seen.session, seen.pull.number)[-_COMMITS_SEARCHED_FOR_A_MARKER:]
    for commit in reversed(recent):
        state = status.read(seen.session, commit.sha, VALIDATE_CHECK, ValidateState).state
        history = state.fix_history(seen.pull.number) if state else None
        if history and history != FixHistory():
            return history
    return FixHistory()
