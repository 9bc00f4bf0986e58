"""What a change to the CI step's record means for the audit trail."""

from collections.abc import Iterator

from controller.domain.audit import Entry, Kind
from controller.steps.ci import text
from controller.steps.ci.record import CiRecord, Failure


def entries(old: CiRecord, new: CiRecord) -> list[Entry]:
    said = {(it.text, it.details["head"]) for it in _told(old)}
    return [it for it in _told(new) if (it.text, it.details["head"]) not in said]


def _told(record: CiRecord) -> Iterator[Entry]:
    """Only what the check shows: a model's words are withheld while a review is held."""
    for failure in record.failures:
        yield _entry(text.decision(failure), _details(record.head, failure))
    remedies = record.remedies.published()
    for cause in remedies.causes:
        if cause.quotes:
            yield _entry(
                f"A model's reading, which can be wrong: {cause.words}",
                {"head": remedies.head, "cause": cause.signature, "quotes": cause.quotes},
            )
    if mend := remedies.offer:
        maker = "A model wrote" if mend.model else "The policy's fixer made"
        said = f"{maker} a patch that mends {mend.job} in the sandbox. The check has its diff."
        yield _entry(said, {"head": remedies.head, "mend": mend.signature})


def _entry(said: str, details: dict[str, object]) -> Entry:
    return Entry(Kind.DECISION, said, details, public=True)


def _details(head: str, failure: Failure) -> dict[str, object]:
    evidence = failure.evidence.changed(lines=failure.evidence.lines[:3])
    return {"head": head, "fault": failure.fault, **evidence.model_dump(mode="json")}
