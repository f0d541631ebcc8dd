"""A capability for Pydantic AI's agents."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import RunContext, Tool, ToolDefinition, ToolFailed, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.messages import ToolCallPart, ToolReturnPart, is_multi_modal_content
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset, ToolsetTool, WrapperToolset

from ._jobs import Call, Definition, own_answer
from ._shaper import Shaper

__all__ = ["Shaping"]

_OWN = "tokpare"  # in the metadata of the tools that tokpare adds


@dataclass
class Shaping(AbstractCapability[Any]):
    """Shapes an agent's tools and their results, after every other capability has seen them whole."""

    shaper: Shaper = field(default_factory=Shaper)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # a process cannot be written into an agent's spec

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="outermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _ShapedToolset(toolset, self.shaper)

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: str | dict[str, Any]
    ) -> str | dict[str, Any]:
        if _is_own(tool_def):
            return args
        interception = await self.shaper.aintercept(call.tool_name, args, **_describe(ctx, call.tool_call_id))
        if interception.answer is not None:
            raise ToolFailed(interception.answer)
        return args if interception.arguments is None else interception.arguments

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any], result: Any
    ) -> Any:
        if _is_own(tool_def) or tool_def.tool_kind:  # the framework itself reads a result of the latter sort
            return result
        value = result.return_value if isinstance(result, ToolReturn) else result
        text = ToolReturnPart(call.tool_name, value, call.tool_call_id).model_response_str()
        # The definition here is the shaped one. The shaper knows the original description from the list.
        shaped = await self.shaper.atext(call.tool_name, text, call.args, **_describe(ctx, call.tool_call_id))
        if shaped == text:
            return result
        media = [part for part in (value if isinstance(value, list) else [value]) if is_multi_modal_content(part)]
        value = [shaped, *media] if media else shaped
        return replace(result, return_value=value) if isinstance(result, ToolReturn) else value


def _describe(ctx: RunContext[Any], call_id: str | None) -> Call:
    return {"id": call_id, "session": ctx.conversation_id}


def _is_own(definition: ToolDefinition) -> bool:
    return _OWN in (definition.metadata or {})


@dataclass
class _ShapedToolset(WrapperToolset[Any]):
    shaper: Shaper

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await self.wrapped.get_tools(ctx)
        originals = [
            {"name": name, "description": d.description or "", "inputSchema": d.parameters_json_schema}
            for name, d in ((name, tool.tool_def) for name, tool in tools.items())
        ]
        definitions = await self.shaper.atools(originals)
        own = FunctionToolset[Any]([self._own_tool(d) for d in definitions if d["name"] not in tools])
        shaped = {d["name"]: _redefined(tools[d["name"]], d) for d in definitions if d["name"] in tools}
        return {**shaped, **await own.get_tools(ctx)}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        return await (tool.toolset if _is_own(tool.tool_def) else self.wrapped).call_tool(name, tool_args, ctx, tool)

    def _own_tool(self, definition: Definition) -> Tool[Any]:
        name = definition["name"]

        async def answer(ctx: RunContext[Any], /, **arguments: Any) -> str:
            interception = await self.shaper.aintercept(name, arguments, **_describe(ctx, ctx.tool_call_id))
            if interception.is_error:
                raise ToolFailed(own_answer(interception))
            return own_answer(interception)

        tool: Tool[Any] = Tool.from_schema(
            answer, name, definition["description"], definition["inputSchema"], takes_ctx=True
        )
        tool.metadata = {_OWN: True}
        return tool


def _redefined(tool: ToolsetTool[Any], shaped: Definition) -> ToolsetTool[Any]:
    """A provider enforces a strict schema, so that stays whole."""
    schema = tool.tool_def.parameters_json_schema if tool.tool_def.strict else shaped["inputSchema"]
    description = shaped.get("description") or None
    return replace(tool, tool_def=replace(tool.tool_def, description=description, parameters_json_schema=schema))
