"""The host's check of each proposal. What passes is safe to put on the pull request."""

from dataclasses import dataclass

from controller.domain import description
from controller.domain import title as titles
from controller.domain.defuse import defuse
from controller.domain.pull_request import MAX_BODY_LENGTH, Author, Commit, PullRequest
from controller.domain.text import visible
from controller.domain.validation import Field, Validator
from controller.llm.tools import Refusal

MAX_TITLE = 72
MIN_DESCRIPTION = 20
MAX_DESCRIPTION = 3_000


@dataclass(frozen=True)
class Guards:
    pull: PullRequest
    commits: tuple[Commit, ...]
    validator: Validator

    def title(self, proposed: str) -> str:
        policy = self.validator.policy
        allowed_scopes = " ".join(policy.scopes)
        title = defuse(visible(proposed), f"{self.pull.title} {allowed_scopes}")
        if len(title) > MAX_TITLE:
            raise Refusal(f"It has {len(title)} characters; the limit is {MAX_TITLE}.")
        self._must_pass(Field.TITLE, title, None)
        header = titles.parse(title, policy)
        if header is None:
            raise Refusal("Write it as `type: summary`.")
        marked = titles.marks_breaking(self.pull.title, policy)
        if marked and not header.breaking:
            raise Refusal("The author marked this as breaking. Keep the `!` before the colon.")
        if header.breaking and not marked and not self._author_declared_breaking():
            raise Refusal("Only the author may declare a breaking change. Leave out the `!`.")
        return title

    def description(self, proposed: str) -> str:
        if len(proposed) > MAX_DESCRIPTION:
            raise Refusal(f"It has {len(proposed)} characters; the limit is {MAX_DESCRIPTION}.")
        text = defuse(proposed.strip(), self.pull.body)
        if description.visible_length(text, self.validator.templates) < MIN_DESCRIPTION:
            raise Refusal(f"Write at least {MIN_DESCRIPTION} characters of plain sentences.")
        body = description.with_addition(self.pull.body, text)
        if len(body) > MAX_BODY_LENGTH:
            raise Refusal("With the author's text, it is longer than GitHub allows.")
        self._must_pass(Field.DESCRIPTION, "", body)
        return text

    def _must_pass(self, field: Field, title: str, body: str | None) -> None:
        issues = self.validator.judge(title, body, Author()).issues
        if reasons := [issue.message for issue in issues if issue.field is field]:
            raise Refusal(" ".join(reasons))

    def _author_declared_breaking(self) -> bool:
        policy = self.validator.policy
        texts = (self.pull.title, self.pull.body, *(commit.message for commit in self.commits))
        return any(titles.declares_breaking(text) for text in texts) or any(
            titles.marks_breaking(commit.subject, policy) for commit in self.commits
        )
