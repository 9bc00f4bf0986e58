"""What a review takes over from one that a push replaced before it was published."""

from controller.domain.finding import Finding
from controller.domain.policy import ReviewPolicy
from controller.reviewer.change import Change, Reader
from controller.reviewer.collector import MAX_FINDINGS
from controller.reviewer.proofs import gate
from controller.reviewer.result import Review, Stage
from controller.reviewer.source import Source, relocated


def may_reuse(review: Review, replaced: Review) -> bool:
    """Whether the two had one task, and nothing of the older has been posted or held."""

    def task(it: Review) -> object:
        return it.policy, it.lessons, it.base_ref, it.request, it.since

    is_unsaid = bool(replaced.patch) and replaced.stage in (Stage.RUNNING, Stage.SAVED)
    has_bought = bool(replaced.findings or replaced.spend.models or replaced.already_read)
    return is_unsaid and has_bought and task(review) == task(replaced)


def reusing(
    review: Review, replaced: Review, reader: Reader, change: Change, policy: ReviewPolicy
) -> Review:
    """With the findings in the files that the push left alone, and who has read those files."""
    pushed = {file.path for file in reader.new_since(change, replaced.at)}
    unchanged = change.by_path.keys() - pushed
    # The analysers run again for nothing.
    found = [it for it in gate.reopened(replaced).findings if not it.diagnostic]

    def is_kept(finding: Finding) -> bool:
        return finding.path in unchanged and not finding.proof  # A proof is of one commit.

    kept = relocated(filter(is_kept, found), Source(reader.repository), change)
    review = review.changed(findings=tuple(it.changed(commit=change.head) for it in kept))
    # A finding that is not kept must be found again, so its file counts as unread.
    unread = pushed | {it.path for it in found if not is_kept(it)}
    # A file that was taken back, or a finding outside the change, can concern any other file.
    is_confined = unread <= change.by_path.keys()
    was_thorough = len(found) < MAX_FINDINGS and not replaced.sandbox_problem
    if not (is_confined and was_thorough and policy.engine == "panel"):
        return review
    read = replaced.already_read | dict.fromkeys(replaced.finished_skills, tuple(unchanged))
    return review.changed(
        already_read={
            skill: tuple(sorted(unchanged.intersection(paths) - unread))
            for skill, paths in read.items()
        }
    )
