"""What became of findings."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from controller.dashboard.page import Page, PageRequest
from controller.steps.review.history import OUTCOMES
from controller.store.tallies import ACCEPTANCE


@dataclass(frozen=True)
class Group:
    name: str
    outcomes: Counter[str]

    @property
    def accepted(self) -> float | None:
        """A finding that no one has answered counts neither way."""
        judged = self.outcomes.total() - self.outcomes["open"]
        return (self.outcomes["fixed"] + self.outcomes["liked"]) / judged if judged else None


def show(request: PageRequest) -> Page:
    tallied: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for key, amount in sorted(request.store.tallies.by_key(ACCEPTANCE).items()):
        kind, *name, outcome = key.split(" ")
        tallied[kind][" ".join(name)][outcome] = amount
    values = {
        "outcomes": OUTCOMES,
        "skills": [Group(name, counts) for name, counts in tallied["skill"].items()],
        "bands": [
            Group(f"{float(low) * 100:.0f}–{float(low) + 0.1:.0%}", counts)
            for low, counts in reversed(tallied["band"].items())
        ],
    }
    return Page("acceptance.html", values)
