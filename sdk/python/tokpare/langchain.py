"""Middleware for LangChain's agents."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.types import Command

from ._content import block_with_text, from_result, text_of_block, to_result
from ._jobs import Call, Definition, Interception
from ._shaper import Shaper

__all__ = ["ShapingMiddleware"]

_Output = ToolMessage | Command[Any]


class ShapingMiddleware(AgentMiddleware):
    """Shapes an agent's tools and their results. List it first, so that other middleware sees them whole."""

    def __init__(self, shaper: Shaper | None = None) -> None:
        self._shaper = shaper or Shaper()

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        originals = _definitions(request)
        return handler(_with_tools(request, originals, self._shaper.tools(originals)))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        originals = _definitions(request)
        return await handler(_with_tools(request, originals, await self._shaper.atools(originals)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Output]) -> _Output:
        name, arguments, call = request.tool_call["name"], request.tool_call["args"], _describe(request)
        interception, start = self._shaper.intercept(name, arguments, **call), time.monotonic()
        if interception.answer is not None:
            return _answer(request, interception)
        output = handler(_forwarded(request, interception))
        call["seconds"] = time.monotonic() - start
        if message := _message_to_shape(request, output):
            return _with_result(output, message, self._shaper.result(name, _result(message), arguments, **call))
        return output

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Output]]
    ) -> _Output:
        name, arguments, call = request.tool_call["name"], request.tool_call["args"], _describe(request)
        interception, start = await self._shaper.aintercept(name, arguments, **call), time.monotonic()
        if interception.answer is not None:
            return _answer(request, interception)
        output = await handler(_forwarded(request, interception))
        call["seconds"] = time.monotonic() - start
        if message := _message_to_shape(request, output):
            return _with_result(output, message, await self._shaper.aresult(name, _result(message), arguments, **call))
        return output


def _definitions(request: ModelRequest) -> list[Definition]:
    """A provider's own tools, which are dicts, have no definition to shape."""
    converted = (convert_to_openai_tool(tool) for tool in request.tools if isinstance(tool, BaseTool))
    return [
        {"name": f["name"], "description": f.get("description", ""), "inputSchema": f["parameters"]}
        for tool in converted
        if (f := tool.get("function"))
    ]


def _with_tools(request: ModelRequest, originals: list[Definition], shaped: list[Definition]) -> ModelRequest:
    """The tools made here are only shown: LangChain runs those that the agent was created with."""
    before, after = {d["name"]: d for d in originals}, {d["name"]: d for d in shaped}

    def shown(d: Definition, **kept: Any) -> BaseTool:
        return StructuredTool(
            name=d["name"], description=d.get("description", ""), args_schema=d["inputSchema"], **kept
        )

    tools: list[BaseTool | dict[str, Any]] = []
    for tool in request.tools:
        if not isinstance(tool, BaseTool) or before.get(tool.name) == after.get(tool.name):
            tools.append(tool)
        elif tool.name in after:
            tools.append(shown(after[tool.name], extras=tool.extras, metadata=tool.metadata, tags=tool.tags))
    return request.override(tools=[*tools, *(shown(d) for d in shaped if d["name"] not in before)])


def _describe(request: ToolCallRequest) -> Call:
    thread = request.runtime.config.get("configurable", {}).get("thread_id") if request.runtime else None
    description = request.tool.description if request.tool else None
    return {"description": description, "id": request.tool_call["id"], "session": thread and str(thread)}


def _answer(request: ToolCallRequest, interception: Interception) -> ToolMessage:
    status = "error" if interception.is_error else "success"
    call = request.tool_call
    return ToolMessage(interception.answer, name=call["name"], tool_call_id=call["id"], status=status)


def _forwarded(request: ToolCallRequest, interception: Interception) -> ToolCallRequest:
    if interception.arguments is None:
        return request
    return request.override(tool_call={**request.tool_call, "args": interception.arguments})


def _message_to_shape(request: ToolCallRequest, output: _Output) -> ToolMessage | None:
    if request.tool and request.tool.return_direct:
        return None  # it is the agent's answer, which no model reads
    update = output.update if isinstance(output, Command) else None
    messages = update.get("messages") if isinstance(update, dict) else [output]
    for message in messages if isinstance(messages, list) else ():
        if isinstance(message, ToolMessage) and message.tool_call_id == request.tool_call["id"]:
            return message
    return None


def _parts(message: ToolMessage) -> list[Any]:
    return [message.content] if isinstance(message.content, str) else message.content


def _result(message: ToolMessage) -> dict[str, Any]:
    return {**to_result(_parts(message), text_of_block), "isError": message.status == "error"}


def _with_result(output: _Output, message: ToolMessage, result: dict[str, Any]) -> _Output:
    if result == _result(message):
        return output
    blocks = from_result(_parts(message), result, block_with_text)
    content = "\n".join(block["text"] for block in blocks) if isinstance(message.content, str) else blocks
    shaped = message.model_copy(update={"content": content})
    if isinstance(output, Command) and isinstance(output.update, dict):
        messages = [shaped if each is message else each for each in output.update["messages"]]
        return replace(output, update={**output.update, "messages": messages})
    return shaped
