"""The tool loop: reserve, ask, settle, run the tools; until the model is done or a limit is met."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from controller.domain.audit import Entry
from controller.domain.budget import Meter, OverBudget, Usage, in_dollars
from controller.domain.markdown import code
from controller.llm.caching import is_cheaper_cached
from controller.llm.chat import Chat
from controller.llm.failures import (
    Declined,
    ModelFailure,
    OutOfTime,
    OutOfTokens,
    ReplyLost,
    Unfinished,
)
from controller.llm.prices import Pricing
from controller.llm.tools import (
    FINAL_TOOL,
    AgentTask,
    Refusal,
    Reply,
    ToolCall,
    ToolResult,
    model_call_entry,
    tool_call_entry,
)
from controller.telemetry import traces

# With less room than this, a thinking model is paid to be cut off.
_LEAST_OUTPUT_TOKENS = 2_000
# Leaves room in a 200,000-token window for one more round of results and the reply.
_ROLLOVER_TOKENS = 100_000
_MAX_RESULT_CHARACTERS_PER_TURN = 150_000
_TRIES_AT_A_MALFORMED_CALL = 3
_NO_REPLY = Reply("", (), Usage(), whole=False)
_RESTARTED = "# So far\n\nThe conversation grew long and was restarted. Carry on from here."
_REMINDER = (
    f"Words alone are not read, and neither is a tool call written as text. Use the tools, and end"
    f" by calling `{FINAL_TOOL}`. If you could not or would not do the task, say so there."
)


@dataclass
class Conversation:
    pricing: Pricing
    task: AgentTask
    meter: Meter
    clock: Callable[[], float]
    sleep: Callable[[float], None]
    audit: Callable[[Entry], None]
    on_result: Callable[[ModelFailure | None], None]
    usage: Usage = Usage()
    cost: int = 0
    paid_requests: int = 0
    tool_calls: int = 0
    was_reminded: bool = False
    release_others: Callable[[], None] = lambda: None  # Those that wait for our first request.

    def run(self) -> str:
        """The text of the model's last reply. Raises ModelFailure or SpendRefused."""
        task = self.task
        if task.prefix and is_cheaper_cached(self.pricing, _shared_size(task, task.prefix.text)):
            seconds_left = task.deadline - self.clock()
            self.release_others = task.prefix.wait_for_turn(self.pricing.model, seconds_left)
        try:
            return self._converse()
        finally:
            self.release_others()

    def _converse(self) -> str:
        handover = ""
        while True:
            # The balance differs between conversations, so it comes after all that they share.
            prompt = f"{self.task.prompt}{handover}\n\n{self._balance()}"
            task = replace(self.task, prompt=prompt)
            chat = Chat(self.pricing.model, self.pricing.access, task, self._seconds())
            with closing(chat):
                reply, unread = self._talk(chat)
            if not unread:
                return reply.text
            answers = "\n".join(f"{result.call.name}: {result.text}" for result in unread)
            handover = f"\n\n{_RESTARTED}\n{self.task.recap()}\nYour last calls gave:\n{answers}"

    def _talk(self, chat: Chat) -> tuple[Reply, list[ToolResult]]:
        """Until the model is done, or the chat is too long for the results that are returned."""
        while True:
            reply = self._usable_reply(chat)
            self.task.on_reply()
            if self.task.must_conclude and not reply.calls:
                self._remind(chat)
                continue
            results = self._run_tools(reply.calls)
            if not results or any(_is_final(result) for result in results):
                return reply, []
            if reply.usage.input_tokens > _ROLLOVER_TOKENS:
                return reply, results
            last = replace(results[-1], text=f"{results[-1].text}\n{self._balance()}")
            chat.answer([*results[:-1], last])

    def _remind(self, chat: Chat) -> None:
        if self.was_reminded:
            raise Unfinished(f"{self._name} stopped without calling `{FINAL_TOOL}`.")
        self.was_reminded = True
        chat.say(_REMINDER)

    def _usable_reply(self, chat: Chat) -> Reply:
        """The same request usually works after a malformed call. Each try is paid for."""
        for _ in range(_TRIES_AT_A_MALFORMED_CALL):
            reply = self._ask_with_retries(chat)
            self.release_others()
            chat.require_whole_prompt(reply.usage)
            if not reply.malformed:
                return self._checked(reply)
        raise Unfinished(f"{self._name} kept making malformed tool calls.")

    def _checked(self, reply: Reply) -> Reply:
        if reply.out_of_tokens:
            raise OutOfTokens(f"The reply of {self._name} was cut short at its limit on tokens.")
        if not reply.whole:
            raise Unfinished(f"The reply of {self._name} was cut short or filtered.")
        if not reply.calls and not reply.text:
            raise Unfinished(f"{self._name} gave an empty reply.")
        return reply

    def _ask_with_retries(self, chat: Chat) -> Reply:
        """A refusal is free, whereas starting again would buy every earlier turn a second time."""

        def wait(state: RetryCallState) -> float:
            refusal = state.outcome and state.outcome.exception()
            return max(2.0**state.attempt_number, getattr(refusal, "retry_after", 0))

        def stop(state: RetryCallState) -> bool:
            too_late = self.clock() + state.upcoming_sleep >= self.task.deadline
            return (
                too_late or not self.paid_requests or state.attempt_number > self.task.max_retries
            )

        retry = retry_if_exception_type(Declined)
        return Retrying(self.sleep, stop, wait, retry, reraise=True)(self._ask, chat)

    def _ask(self, chat: Chat) -> Reply:
        if self.paid_requests >= self.task.max_turns:
            raise Unfinished(f"{self._name} did not finish in {self.task.max_turns} turns.")
        charge, cost, output_tokens = self._reserve(chat.input_bound)
        reply, served, problem = _NO_REPLY, True, ""
        try:
            seconds = self._seconds()
            if seconds <= 0:
                raise OutOfTime
            with traces.span("model request", {"gen_ai.request.model": str(self.pricing.model)}):
                reply = chat.send(output_tokens, seconds)
            self.on_result(None)
            # A reply that is lost, or reports no usage, keeps its whole reservation.
            cost = self.pricing.cost(reply.usage) if reply.usage.input_tokens else cost
        except ModelFailure as failure:
            self.on_result(failure)
            served, problem = isinstance(failure, ReplyLost), str(failure)
            cost = cost if served else 0
            raise
        finally:
            self.paid_requests += served
            self.cost += cost
            self.usage += reply.usage
            self.meter.settle(charge, cost, reply.usage)
            model, sent = self.pricing.model, chat.last_sent
            self.audit(model_call_entry(model, self.task, sent, reply, cost, problem))
        return reply

    @property
    def _name(self) -> str:
        return code(str(self.pricing.model))

    def _seconds(self) -> float:
        """How long a request that starts now may take."""
        access, deadline = self.pricing.access, self.task.deadline
        if deadline == math.inf:
            return access.timeout
        return min(access.timeout_under_deadline, deadline - self.clock())

    def _balance(self) -> str:
        return f"(Budget left: {in_dollars(self.meter.left())}.)"

    def _reserve(self, input_tokens: int) -> tuple[int, int, int]:
        output_tokens = self.task.max_output_tokens
        while True:
            worst = self.pricing.worst_case(input_tokens, output_tokens)
            try:
                return self.meter.reserve(str(self.pricing.model), worst), worst, output_tokens
            except OverBudget as over:
                left = over.balance.left
                output_tokens = self.pricing.affordable_output(input_tokens, output_tokens, left)
                if output_tokens < _LEAST_OUTPUT_TOKENS:
                    raise

    def _run_tools(self, calls: tuple[ToolCall, ...]) -> list[ToolResult]:
        results: list[ToolResult] = []
        for call in sorted(calls, key=lambda call: call.name == FINAL_TOOL):
            self.tool_calls += 1
            if self.tool_calls > self.task.max_tool_calls:
                raise Unfinished(f"{self._name} reached the limit on tool calls.")
            try:
                if sum(len(result.text) for result in results) > _MAX_RESULT_CHARACTERS_PER_TURN:
                    raise Refusal("That is too much for one turn. Call it again in the next.")
                if call.name == FINAL_TOOL and any(result.refused for result in results):
                    raise Refusal("Another call in this reply was refused. Read why, then finish.")
                results.append(ToolResult(call, self._call(call)))
            except Refusal as refusal:
                results.append(ToolResult(call, f"Refused: {refusal}", refused=True))
            self.task.on_result(results[-1].text)
            self.audit(tool_call_entry(self.task, results[-1]))
        return sorted(results, key=lambda result: calls.index(result.call))

    def _call(self, call: ToolCall) -> str:
        for tool in self.task.tools:
            if tool.name == call.name:
                return tool.call(call.arguments)
        raise Refusal(f"No such tool. Use: {', '.join(tool.name for tool in self.task.tools)}.")


def _shared_size(task: AgentTask, prefix: str) -> int:
    tools = (it.description + it.schema for it in task.tools)
    return sum(map(len, (*tools, task.instructions, prefix)))


def _is_final(result: ToolResult) -> bool:
    return result.call.name == FINAL_TOOL and not result.refused
