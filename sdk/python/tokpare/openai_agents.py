"""An adapter for the OpenAI Agents SDK."""

from __future__ import annotations

import copy
import inspect
import json
import time
from typing import Any, TypeVar

from agents import Agent, FunctionTool, RunContextWrapper, Tool, ToolOutputFileContent, ToolOutputImage, ToolOutputText
from agents.exceptions import UserError
from agents.strict_schema import ensure_strict_json_schema
from agents.tool_context import ToolContext

from ._content import block_with_text, from_result, text_of_block, to_result
from ._jobs import Call, Definition, own_answer
from ._shaper import Shaper

__all__ = ["shape_agent"]

A = TypeVar("A", bound=Agent[Any])


def shape_agent(agent: A, shaper: Shaper | None = None) -> A:
    """Shape an agent's function tools and those of its MCP servers, and return it. Its clones are shaped too."""
    active = shaper or Shaper()

    class Shaped(type(agent)):  # type: ignore[misc]
        # The SDK has no hook that sees the tools of MCP servers too.
        async def get_all_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
            return await _shape_tools(active, self, await super().get_all_tools(run_context))

    Shaped.__name__, Shaped.__qualname__ = type(agent).__name__, type(agent).__qualname__
    agent.__class__ = Shaped
    return agent


async def _shape_tools(shaper: Shaper, agent: Agent[Any], tools: list[Tool]) -> list[Tool]:
    if agent.tool_use_behavior == "stop_on_first_tool":
        return tools  # no model reads a result, so none could ask for a definition either
    originals = [
        {"name": tool.qualified_name, "description": tool.description, "inputSchema": tool.params_json_schema}
        for tool in tools
        if isinstance(tool, FunctionTool)
    ]
    definitions = {d["name"]: d for d in await shaper.atools(originals)}
    shaped: list[Tool] = []
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            shaped.append(tool)
        elif tool.qualified_name in definitions:
            shaped.append(_shaped_tool(shaper, agent, tool, definitions[tool.qualified_name]))
    known = {d["name"] for d in originals}
    return [*shaped, *(_own_tool(shaper, d) for name, d in definitions.items() if name not in known)]


def _own_tool(shaper: Shaper, definition: Definition) -> FunctionTool:
    name = definition["name"]

    async def invoke(context: ToolContext[Any], arguments: str) -> str:
        return own_answer(await shaper.aintercept(name, arguments, id=context.tool_call_id))

    return FunctionTool(name, definition["description"], definition["inputSchema"], invoke, strict_json_schema=False)


def _shaped_tool(shaper: Shaper, agent: Agent[Any], original: FunctionTool, definition: Definition) -> FunctionTool:
    name = original.qualified_name

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        call: Call = {"description": original.description, "id": context.tool_call_id, "client": "openai-agents"}
        interception, start = await shaper.aintercept(name, arguments, **call), time.monotonic()
        if interception.answer is not None:
            return interception.answer
        forwarded = arguments if interception.arguments is None else json.dumps(interception.arguments)
        output = await original.on_invoke_tool(context, forwarded)
        call["seconds"] = time.monotonic() - start
        if _read_by_a_program(agent, original, context):
            return output
        parts = list(output) if isinstance(output, (list, tuple)) else [output]
        if not parts or not all(map(_is_content, parts)):
            return await shaper.atext(name, output, arguments, **call)
        result = to_result(parts, _text_of)
        shaped = await shaper.aresult(name, result, arguments, **call)
        return output if shaped is result else from_result(parts, shaped, block_with_text)

    tool = copy.copy(original)
    tool.on_invoke_tool, tool.needs_approval = invoke, _approval(original)
    tool.description, tool.params_json_schema = definition.get("description", ""), definition["inputSchema"]
    tool.strict_json_schema = original.strict_json_schema and _is_strict(tool.params_json_schema)
    return tool


def _approval(tool: FunctionTool) -> Any:
    """The SDK asks for approval if validation changes the arguments that a rule saw, but only of its own invoker."""
    rule, prepare = tool.needs_approval, getattr(tool.on_invoke_tool, "prepare_arguments", None)
    if not callable(rule) or not prepare:
        return rule

    async def needs_approval(context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        prepared = prepare(json.dumps(arguments), tool.name)
        if prepared is not None and not prepared.unchanged:
            return True
        verdict = rule(context, arguments, call_id)
        return bool(await verdict if inspect.isawaitable(verdict) else verdict)

    return needs_approval


def _read_by_a_program(agent: Agent[Any], tool: FunctionTool, context: ToolContext[Any]) -> bool:
    """Such a result must be whole: a guardrail that saw only a first page would be no guard."""
    behavior = agent.tool_use_behavior
    stops = behavior["stop_at_tool_names"] if isinstance(behavior, dict) else []
    caller = getattr(context.tool_call, "caller", None)
    return bool(
        callable(behavior)
        or {tool.name, tool.qualified_name} & set(stops)
        or tool.tool_output_guardrails
        or tool.output_json_schema
        or getattr(caller, "type", None) == "program"
    )


def _is_strict(schema: dict[str, Any]) -> bool:
    try:
        return ensure_strict_json_schema(copy.deepcopy(schema)) == schema
    except (UserError, TypeError, ValueError):
        return False


def _text_of(part: Any) -> str | None:
    return part.text if isinstance(part, ToolOutputText) else text_of_block(part)


def _is_content(part: Any) -> bool:
    """A record that merely has a member "type" is data."""
    if not isinstance(part, dict):
        return isinstance(part, (ToolOutputText, ToolOutputImage, ToolOutputFileContent))
    sources = {"text": {"text"}, "image": {"image_url", "file_id"}, "file": {"file_data", "file_url", "file_id"}}
    return any(part.get("type") == kind and keys & part.keys() for kind, keys in sources.items())
