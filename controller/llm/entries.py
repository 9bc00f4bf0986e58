"""Puts model calls and tool calls into words, for the audit trail."""

import json

from controller.domain.audit import Entry, Kind
from controller.domain.budget import in_dollars
from controller.domain.model_name import ModelName
from controller.domain.pull_request import digest
from controller.domain.text import shorten
from controller.llm.tools import Brief, Reply, ToolResult


def model_call(
    model: ModelName, brief: Brief, sent: str, reply: Reply, cost: int, problem: str
) -> Entry:
    """Its transcript holds what this request added to the conversation, and the reply."""
    usage = reply.usage
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    calls = (f"{call.name}({json.dumps(call.arguments)})" for call in reply.calls)
    tools = (f"{tool.name} {tool.description}" for tool in brief.tools)
    details = {
        "agent": brief.agent,
        "model": str(model),
        "prompt_version": digest(brief.instructions, brief.template, *tools)[:12],
        "cost_usd": cost / 1_000_000,
        **usage.model_dump(),
    }
    text = f"Asked {model} for {brief.agent}, at {in_dollars(cost)}: {problem or f'{tokens}.'}"
    transcript = "\n".join((sent, "--- reply ---", reply.text, *calls))
    return Entry(Kind.MODEL_CALL, text, details, transcript=transcript)


def tool_call(brief: Brief, result: ToolResult) -> Entry:
    tool = shorten(result.call.name, 64)
    refusal = f" {shorten(result.text, 300)}" if result.refused else ""
    details = {"agent": brief.agent, "tool": tool, "refused": result.refused}
    return Entry(Kind.TOOL_CALL, f"{brief.agent} called {tool}.{refusal}", details)
