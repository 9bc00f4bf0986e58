"""The tool loop: reserve, ask, settle, run the tools; until the model is done or a limit is met."""

from contextlib import closing
from dataclasses import dataclass

from controller.domain.budget import Meter, OverBudget, Usage
from controller.domain.markdown import code
from controller.llm.chat import Chat
from controller.llm.failures import Declined, Misconfigured, ModelFailure, Unfinished
from controller.llm.prices import Tariff
from controller.llm.tools import FINAL_TOOL, Brief, Refusal, Reply, ToolCall, ToolResult

# With less room than this, a thinking model is paid to be cut off.
_LEAST_OUTPUT_TOKENS = 2_000


@dataclass
class Conversation:
    tariff: Tariff
    brief: Brief
    meter: Meter
    usage: Usage = Usage()
    cost: int = 0
    paid_requests: int = 0
    tool_calls: int = 0

    def run(self) -> str:
        """The model's last words. Raises ModelFailure or OverBudget."""
        name = code(str(self.tariff.model))
        with closing(Chat(self.tariff.model, self.tariff.access, self.brief)) as chat:
            for _ in range(self.brief.max_turns):
                reply = self._ask(chat)
                if not reply.whole:
                    raise Unfinished(f"The reply of {name} was cut short or filtered.")
                if not reply.calls and not reply.text:
                    raise Unfinished(f"{name} gave an empty reply.")
                self.tool_calls += len(reply.calls)
                if self.tool_calls > self.brief.max_tool_calls:
                    raise Unfinished(f"{name} reached the limit on tool calls.")
                results = self._run_tools(reply.calls)
                if not results or any(_is_final(result) for result in results):
                    return reply.text
                chat.answer(results)
        raise Unfinished(f"{name} did not finish in {self.brief.max_turns} turns.")

    def _ask(self, chat: Chat) -> Reply:
        charge, reserved, output_tokens = self._reserve(chat.input_bound)
        try:
            reply = chat.send(output_tokens)
        except (Declined, Misconfigured):
            self.meter.settle(charge, 0, Usage())
            raise
        except ModelFailure:
            self._count(reserved, Usage())
            raise
        # A reply that reports no usage was not free.
        cost = self.tariff.cost(reply.usage) if reply.usage.input_tokens else reserved
        self.meter.settle(charge, cost, reply.usage)
        self._count(cost, reply.usage)
        return reply

    def _reserve(self, input_tokens: int) -> tuple[int, int, int]:
        output_tokens = self.brief.max_output_tokens
        while True:
            worst = self.tariff.worst_case(input_tokens, output_tokens)
            try:
                return self.meter.reserve(str(self.tariff.model), worst), worst, output_tokens
            except OverBudget as over:
                left = over.balance.left
                output_tokens = self.tariff.affordable_output(input_tokens, output_tokens, left)
                if output_tokens < _LEAST_OUTPUT_TOKENS:
                    raise

    def _count(self, cost: int, usage: Usage) -> None:
        self.paid_requests += 1
        self.cost += cost
        self.usage += usage

    def _run_tools(self, calls: tuple[ToolCall, ...]) -> list[ToolResult]:
        results: list[ToolResult] = []
        for call in sorted(calls, key=lambda call: call.name == FINAL_TOOL):
            try:
                if call.name == FINAL_TOOL and any(result.refused for result in results):
                    raise Refusal("Another call in this reply was refused. Read why, then finish.")
                results.append(ToolResult(call, self._call(call)))
            except Refusal as refusal:
                results.append(ToolResult(call, f"Refused: {refusal}", refused=True))
        return sorted(results, key=lambda result: calls.index(result.call))

    def _call(self, call: ToolCall) -> str:
        for tool in self.brief.tools:
            if tool.name == call.name:
                return tool.call(call.arguments)
        raise Refusal(f"No such tool. Use: {', '.join(tool.name for tool in self.brief.tools)}.")


def _is_final(result: ToolResult) -> bool:
    return result.call.name == FINAL_TOOL and not result.refused
