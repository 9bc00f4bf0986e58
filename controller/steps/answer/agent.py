"""The agent that answers a question. It can read the code, cite it, and do nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from controller.domain.diff import FileDiff
from controller.domain.finding import Finding, still_open
from controller.domain.model_name import ModelName
from controller.domain.pull_request import Comment
from controller.domain.text import shorten, visible, without_comments
from controller.llm.tools import FINAL_TOOL, AgentTask, Refusal, Tool, render
from controller.reviewer import evidence, proof_wording
from controller.reviewer.change import ReviewInput
from controller.reviewer.engine import read_only_tools
from controller.reviewer.prompt import related_code
from controller.reviewer.retrieval.retriever import Retriever
from controller.reviewer.source import Source, is_quoted, relocated, unique_nearby

MAX_TURNS = 8
_MAX_SECONDS = 180
_MAX_OUTPUT_TOKENS = 8_000
# The rest are in characters.
_MAX_QUESTION = 4_000
_MAX_COMMENT = 1_500
_MAX_DIFF = 24_000
_MAX_PROOF = 4_000
_MAX_ANSWER = 4_000
_MAX_CITED = 2_000

_MAX_COMMENTS = 10
_MAX_FINDINGS = 20
_MAX_CITATIONS = 5
_MAX_CITED_LINES = 20


@dataclass(frozen=True)
class Question:
    key: str  # No other question on the pull request has it.
    asked: Comment
    thread: Sequence[Comment]  # What was said before it in the same place, the oldest first.
    asked_at: float
    finding: str = ""  # The id of the one whose thread it is.


@dataclass(frozen=True)
class Citation:
    """Only the host makes one, and its code is the file's own, masked."""

    commit: str
    path: str
    lines: range
    code: str
    is_before_change: bool


@dataclass(frozen=True)
class Answer:
    prose: str  # Masked, but not yet defused.
    citations: tuple[Citation, ...]
    wrong_finding: str  # The id of an open finding that the model agrees is wrong.


class Cite(BaseModel):
    path: str
    start_line: int = Field(ge=1)
    line: int = Field(ge=1, description="The last line.")
    quote: str = Field(description="The text of those lines, without their numbers.")
    ref: Literal["head", "base"] = Field(default="head", description="After or before the change.")


class Conclusion(BaseModel):
    answer: str = Field(max_length=_MAX_ANSWER, description="The reply, in Markdown.")
    wrong_finding: str = Field(default="", description="The id of a finding that proves wrong.")


class Agent:
    def __init__(self, question: Question, inputs: ReviewInput, retriever: Retriever) -> None:
        secrets = evidence.secrets_of(inputs) | related_code(inputs, retriever).secrets
        self.answer: Answer | None = None
        self._question = question
        self._inputs = inputs
        self._source = Source(inputs.reader.repository, secrets)
        self._findings = relocated(inputs.earlier, self._source, inputs.change)
        self._citations: list[Citation] = []
        self._tools: tuple[Tool[Any], ...] = (
            *read_only_tools(self._source, inputs, retriever),
            Tool("cite", "Show lines of a file below your answer.", Cite, self._cite),
            Tool(FINAL_TOOL, "Give your answer.", Conclusion, self._conclude),
        )
        self._prompt = self._write_prompt()

    def task(self, started_at: float) -> Callable[[ModelName], AgentTask]:
        return lambda model: AgentTask(
            agent="an answer",
            instructions=render(__package__, "instructions.md", turns=MAX_TURNS),
            prompt=self._prompt,
            tools=self._tools,
            max_turns=MAX_TURNS,
            max_tool_calls=4 * MAX_TURNS,
            max_output_tokens=min(_MAX_OUTPUT_TOKENS, self._inputs.policy.output_limit(model)),
            must_conclude=True,
            deadline=started_at + _MAX_SECONDS,
            max_retries=2,
        )

    def _write_prompt(self) -> str:
        question, discussion, masked = self._question, self._inputs.discussion, self._source.masked

        def said(text: str, limit: int) -> str:
            """Masked before it is cut: half of a secret would no longer be recognised."""
            return shorten(masked(without_comments(text)).strip(), limit)

        finding = next((it for it in self._findings if it.id == question.finding), None)
        proof = proof_wording.holding(finding) if finding else None
        others = [it for it in still_open(self._findings) if it is not finding][:_MAX_FINDINGS]
        earlier = question.thread[-_MAX_COMMENTS:]
        pages = self._source.pages(self._files(finding), _MAX_DIFF)
        prompt = render(
            __package__,
            "question.md",
            pull=f"{said(discussion.title, 300)}\n\n{said(discussion.body, 2_000)}",
            diff=pages[0] if pages else "",
            is_diff_cut=len(pages) > 1,
            finding=finding,
            quote=shorten(finding.quote, _MAX_CITED) if finding else "",
            proof=proof and proof_wording.excerpt(proof, _MAX_PROOF),
            seen=proof_wording.seen(proof) if proof else "",
            others=[f"id {it.id}, {it.severity}, {it.place}: {it.title}" for it in others],
            left_out=len(question.thread) - len(earlier),
            thread=[(_speaker(it), said(it.body, _MAX_COMMENT)) for it in earlier],
            path=question.asked.path,
            hunk="\n".join(masked(question.asked.hunk).split("\n")[-_MAX_CITED_LINES:])[
                -_MAX_CITED:
            ],
            asker=_speaker(question.asked),
            question=said(question.asked.body, _MAX_QUESTION),
        )
        return masked(prompt)

    def _files(self, finding: Finding | None) -> list[FileDiff]:
        """The file that the thread is about comes first, since the rest may not fit."""
        path = finding.path if finding else self._question.asked.path
        return sorted(self._inputs.change.files, key=lambda file: file.path != path)

    def _cite(self, asked: Cite) -> str:
        change, path = self._inputs.change, asked.path.strip().removeprefix("./")
        commit = change.head if asked.ref == "head" else change.merge_base
        if (lines := self._source.lines(commit, path)) is None:
            raise Refusal(f"There is no such text file at the {asked.ref}.")
        quote = self._source.as_stored(commit, path, asked.quote).strip("\n")
        place: range | None = range(asked.start_line, asked.line + 1)
        if not is_quoted(lines, asked.start_line, asked.line, quote):
            place = unique_nearby(lines, asked.start_line, asked.line, quote)
        if place is None:
            raise Refusal("Those lines do not hold that quote. Read the file, and cite it again.")
        code = "\n".join(it.removesuffix("\r") for it in lines[place.start - 1 : place[-1]])
        if len(place) > _MAX_CITED_LINES or len(code) > _MAX_CITED:
            raise Refusal(f"Cite at most {_MAX_CITED_LINES} lines, of {_MAX_CITED} characters.")
        citation = Citation(commit, path, place, code, is_before_change=asked.ref == "base")
        if citation not in self._citations:
            if len(self._citations) == _MAX_CITATIONS:
                raise Refusal(f"An answer has at most {_MAX_CITATIONS} citations.")
            self._citations.append(citation)
        return "Cited."

    def _conclude(self, said: Conclusion) -> str:
        if not visible(said.answer):
            raise Refusal("The answer is empty.")
        wrong = said.wrong_finding.strip().lower()
        if wrong and wrong not in {it.id for it in still_open(self._findings)}:
            raise Refusal("No open finding has that id. Give one that is listed, or none.")
        self.answer = Answer(self._source.masked(said.answer), tuple(self._citations), wrong)
        return "Done."


def _speaker(comment: Comment) -> str:
    return "You" if comment.is_ours else f"The user {comment.author}"
