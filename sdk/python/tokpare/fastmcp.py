"""Middleware for FastMCP's servers."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from fastmcp.server.dependencies import get_access_token
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import Tool, ToolResult
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsRequest
from pydantic import BaseModel

from ._jobs import Call
from ._shaper import Shaper

__all__ = ["ShapingMiddleware"]


def _signed_in_user(_: MiddlewareContext[Any]) -> str | None:
    token = get_access_token()
    return str(token.claims.get("sub") or token.client_id) if token else None


class ShapingMiddleware(Middleware):
    """Shapes a server's tools and their results. Add it first, so that other middleware sees them whole.

    A handle is answered only for the owner that it was made for: by default, the subject of the access token.
    """

    def __init__(
        self, shaper: Shaper | None = None, *, owner: Callable[[MiddlewareContext[Any]], str | None] = _signed_in_user
    ) -> None:
        self._shaper, self._owner = shaper or Shaper(), owner

    async def on_list_tools(
        self, context: MiddlewareContext[ListToolsRequest], call_next: CallNext[ListToolsRequest, Sequence[Tool]]
    ) -> Sequence[Tool]:
        tools = await call_next(context)
        originals = [_wire(tool.to_mcp_tool()) for tool in tools]
        shaped = await self._shaper.atools(originals, **self._describe(context))
        # The versions of one tool share a name, and come back in their order.
        versions: dict[str, list[Tool]] = {}
        for tool in tools:
            versions.setdefault(tool.name, []).append(tool)
        return [_redefined(versions[d["name"]].pop(0), d) if d["name"] in versions else _own_tool(d) for d in shaped]

    async def on_call_tool(
        self, context: MiddlewareContext[CallToolRequestParams], call_next: CallNext[CallToolRequestParams, ToolResult]
    ) -> ToolResult:
        name, arguments, call = context.message.name, context.message.arguments, self._describe(context)
        if context.fastmcp_context and not self._shaper._channel.knows_tools_of(call["owner"] or ""):
            await context.fastmcp_context.fastmcp.list_tools()  # the client had its list from another replica
        interception, start = await self._shaper.aintercept(name, arguments, **call), time.monotonic()
        if interception.answer is not None:
            return ToolResult(interception.answer, is_error=interception.is_error)
        if interception.arguments is not None:
            context = context.copy(message=context.message.model_copy(update={"arguments": interception.arguments}))
        result = await call_next(context)
        if type(result) is not ToolResult:
            return result  # it asks for input, or promises a task
        call["seconds"] = time.monotonic() - start
        original = {"content": [_wire(block) for block in result.content], "isError": result.is_error}
        if result.structured_content is not None:
            original["structuredContent"] = result.structured_content
        shaped = await self._shaper.aresult(name, original, arguments, **call)
        if shaped is original:
            return result
        content = CallToolResult.model_validate(shaped).content
        return result.model_copy(update={"content": content, "structured_content": shaped.get("structuredContent")})

    def _describe(self, context: MiddlewareContext[Any]) -> Call:
        request = context.fastmcp_context.request_context if context.fastmcp_context else None
        client = request.session.client_params if request else None
        return {"owner": self._owner(context), "client": client.client_info.name if client else None}


def _wire(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _redefined(tool: Tool, shaped: dict[str, Any]) -> Tool:
    members = {"description": "description", "parameters": "inputSchema", "output_schema": "outputSchema"}
    return tool.model_copy(update={field: shaped.get(member) for field, member in members.items()})


def _own_tool(definition: dict[str, Any]) -> Tool:
    return _redefined(
        Tool(name=definition["name"], parameters={}, annotations=definition.get("annotations")), definition
    )
