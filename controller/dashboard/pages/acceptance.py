"""What became of findings: by skill, by whether a test reproduced them, and by confidence."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from controller.dashboard.page import Page, PageRequest
from controller.dashboard.repository_filter import repository_filter
from controller.domain.acceptance import IGNORED_AFTER_DAYS, Counts, Outcome, accepted_range
from controller.store.acceptance import RECENT_DAYS

_PROOFS = {"reproduced": "Reproduced by a test", "other": "Not reproduced"}


@dataclass(frozen=True)
class Group:
    name: str
    outcomes: Counter[Outcome]

    @property
    def accepted(self) -> tuple[float, float]:
        return accepted_range(self.outcomes)


def show(request: PageRequest) -> Page:
    chosen, acceptance = repository_filter(request), request.store.acceptance
    if chosen.ids is None:
        counts = acceptance.of_fleet()
    else:
        counts = acceptance.of_repositories(chosen.ids, request.viewer.writable)
    skills, bands, proofs = (_of_kind(counts, it) for it in ("skill", "band", "proof"))
    # Each finding is in one band, but an earlier release did not count its proof.
    unrecorded = sum(bands.values(), Counter[Outcome]()) - sum(proofs.values(), Counter[Outcome]())
    by_proof = [Group(label, proofs[it]) for it, label in _PROOFS.items() if it in proofs]
    by_skill = [Group(name, outcomes) for name, outcomes in skills.items()]
    values = {
        "chosen": chosen,
        "recent_days": RECENT_DAYS,
        "ignored_after_days": IGNORED_AFTER_DAYS,
        "outcomes": list(Outcome),
        # The noisiest first: those that even their waiting findings could lift least.
        "skills": sorted(by_skill, key=lambda it: (it.accepted[1], -it.outcomes.total(), it.name)),
        "proofs": by_proof + ([Group("Not recorded", unrecorded)] if unrecorded else []),
        "bands": [
            Group(f"{float(low) * 100:.0f}–{float(low) + 0.1:.0%}", bands[low])
            for low in sorted(bands, reverse=True)
        ],
    }
    return Page("acceptance.html", values)


def _of_kind(counts: Counts, wanted: str) -> dict[str, Counter[Outcome]]:
    found: dict[str, Counter[Outcome]] = defaultdict(Counter)
    for (group, outcome), amount in counts.items():
        kind, _, name = group.partition(" ")
        if kind == wanted:
            found[name][outcome] = amount
    return found
