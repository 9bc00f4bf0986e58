"""`@pullwarden override: reason`, which passes the blocking checks of one commit.

An override lives in the marker of the check that it passes, so it needs no store.
"""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from controller.domain.check import Check, Conclusion
from controller.domain.frozen import Frozen
from controller.domain.markdown import code, paragraphs
from controller.domain.policy import OverridePolicy
from controller.domain.pull_request import PullRequest
from controller.domain.work import Intent, Lease
from controller.github.client import WRITE_ROLES, RepositoryClient
from controller.reconcile.commands import Command
from controller.reconcile.observe import Observation
from controller.reconcile.refusal import Explanation
from controller.reconcile.trail import Trail

OVERRIDE = Command(
    "override",
    "override",
    usage="override: reason",
    description="Pass the blocking checks of this commit, on the record.",
)


class Refusal(StrEnum):
    ROLE = "role"
    AUTHOR = "author"
    NO_REASON = "no-reason"
    OUTDATED = "outdated"
    NOTHING_TO_PASS = "nothing-to-pass"  # Such an override is dropped, so no marker has this.

    def explain(self) -> Explanation:
        return _EXPLANATIONS[self]


_WHY_NOT = {
    Refusal.ROLE: "the policy's `override.roles` does not include their role",
    Refusal.AUTHOR: "the policy does not let an author override their own pull request",
    Refusal.NO_REASON: "it needs a reason, as in `@pullwarden override: hotfix for the outage`",
    Refusal.OUTDATED: "the pull request may have changed after the comment was written. If it"
    " still holds, comment again",
    Refusal.NOTHING_TO_PASS: "no check was blocking",
}
_EXPLANATIONS = {
    Refusal.ROLE: Explanation(
        "The policy's `override.roles` does not include your role.",
        "Ask someone whose role it does include, or fix what the check reports.",
    ),
    Refusal.AUTHOR: Explanation(
        "The policy does not let an author override their own pull request.",
        "Ask someone else who may override, or fix what the check reports.",
    ),
    Refusal.NO_REASON: Explanation(
        "An override needs a reason, which the check then shows.",
        "Comment again, as in `@pullwarden override: hotfix for the outage`.",
    ),
    Refusal.OUTDATED: Explanation(
        "The pull request may have changed after your comment was written.",
        "Look at it as it is now, and comment again if your reason still holds.",
    ),
    Refusal.NOTHING_TO_PASS: Explanation(
        "None of pullwarden's checks blocks this commit.", "If one does later, ask again then."
    ),
}


class Override(Frozen, frozen=True):
    by: str
    reason: str
    delivery: str
    written_at: float
    base_ref: str
    generation: str
    refusal: Refusal | None = None

    @property
    def is_granted(self) -> bool:
        return self.refusal is None

    @property
    def precedence(self) -> tuple[bool, float, str]:
        """Work that waits keeps its intents, so the same ones must give the same winner."""
        return self.is_granted, self.written_at, self.delivery

    def shown_on(self, check: Check) -> Check:
        """A check that passes by itself has nothing to say of it."""
        if check.allows_merge:
            return check
        if self.refusal:
            note = f"The override by {code(self.by)} was refused: {_WHY_NOT[self.refusal]}."
            return replace(check, summary=paragraphs(note, check.summary))
        note = (
            f"**Overridden** by {code(self.by)}, for this commit only: {code(self.reason)}."
            " Without that, this check would not pass:"
        )
        return replace(
            check,
            conclusion=Conclusion.SUCCESS,
            title=f"Overridden by {self.by}: {check.title}",
            summary=paragraphs(note, check.summary),
        )


def refusal_of(login: str, role: str, pull: PullRequest, policy: OverridePolicy) -> Refusal | None:
    """Why this person may not pass a blocking check on this pull request."""
    held = WRITE_ROLES[: WRITE_ROLES.index(role) + 1] if role in WRITE_ROLES else ()
    if not any(it in policy.roles for it in held):
        return Refusal.ROLE
    is_author = login.casefold() == pull.author.login.casefold()
    return Refusal.AUTHOR if is_author and not policy.allow_author else None


@dataclass(frozen=True)
class Overrides:
    lease: Lease
    github: RepositoryClient
    observed: Observation
    trail: Trail
    dropped: list[Intent] = field(default_factory=list)

    def denial(self, login: str) -> Refusal | None:
        pull, policy = self.observed.pull, self.observed.resolved.policy.override
        return refusal_of(login, self.github.role(login), pull, policy)

    def refusal(self, intent: Intent, *, judges_text: bool) -> Refusal | None:
        if denial := self.denial(intent.by):
            return denial
        if not intent.note:
            return Refusal.NO_REASON
        is_outdated = self.observed.last_seen.first_seen_at > intent.written_at
        is_outdated |= self._changed_since(intent.written_at, judges_text)
        return Refusal.OUTDATED if is_outdated else None

    def drop(self, intent: Intent) -> None:
        """One that had nothing to pass must not lie in wait for a failure that no one has seen."""
        self.dropped.append(intent)
        self.trail.asked(intent, _refused(Refusal.NOTHING_TO_PASS), public=True)

    def current(self, shown: Override | None, *, judges_text: bool) -> Override | None:
        """The override that the check showed, if it still stands, or one that is asked for now."""
        override = shown if shown and self._stands(shown, judges_text) else None
        for intent in self.lease.intents(OVERRIDE.name):
            if intent in self.dropped or (shown and intent.delivery == shown.delivery):
                continue
            asked = self._decided(intent, judges_text)
            if asked and (override is None or asked.precedence >= override.precedence):
                override = asked
        return override

    def _stands(self, override: Override, judges_text: bool) -> bool:
        pull = self.observed.pull
        is_edited = judges_text and override.generation != pull.generation
        # The times catch a change that has been changed back.
        is_changed = override.is_granted and self._changed_since(override.written_at, judges_text)
        return override.base_ref == pull.base_ref and not is_edited and not is_changed

    def _changed_since(self, moment: float, judges_text: bool) -> bool:
        """GitHub counts whole seconds, so a change in the same one counts as later."""
        seen = self.observed.last_seen
        return max(seen.moved_at, seen.edited_at if judges_text else 0) >= moment

    def _decided(self, intent: Intent, judges_text: bool) -> Override | None:
        pull, refusal = self.observed.pull, self.refusal(intent, judges_text=judges_text)
        if refusal is Refusal.OUTDATED and intent.head not in ("", pull.head_sha):
            # It came in time for that commit, so it was not refused, and this one is not its own.
            self.trail.asked(
                intent, f"A push ended their override of {intent.head[:7]}.", public=True
            )
            return None
        granted = f"Overrode the blocking checks of {pull.head_sha[:7]}: {intent.note}"
        self.trail.asked(intent, _refused(refusal) if refusal else granted, public=True)
        if not self.github.may_write(intent.by):  # A passer-by cannot make the check change.
            return None
        return Override(
            by=intent.by,
            reason=intent.note,
            delivery=intent.delivery,
            written_at=intent.written_at,
            base_ref=pull.base_ref,
            generation=pull.generation,
            refusal=refusal,
        )


def _refused(refusal: Refusal) -> str:
    return f"Asked for an override, which was refused: {_WHY_NOT[refusal]}."
