"""What the examples, which TestPeerAdapters runs, do not reach."""

import json
import unittest
from typing import Any

import agents
import fastmcp
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.types import Command
from pydantic_ai import Agent, BinaryContent, ToolReturn
from pydantic_ai.messages import ToolReturnPart
from pydantic_ai.models.test import TestModel
from test_shaper import CAPPED, ROWS, handle_in

import tokpare.fastmcp
import tokpare.langchain
from tokpare import Shaper
from tokpare.openai_agents import shape_agent
from tokpare.pydantic_ai import Shaping

shaper = Shaper(CAPPED)


def rows() -> list[dict[str, Any]]:
    """List rows."""
    return ROWS


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, *_: Any, **__: Any) -> Any:
        return self


class Adapters(unittest.IsolatedAsyncioTestCase):
    async def test_langchain_async_with_media_and_commands(self) -> None:
        image = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}

        def chart() -> list[dict[str, Any]]:
            """Draw rows."""
            return [image, {"type": "text", "text": json.dumps(ROWS)}]

        def update() -> Command[Any]:
            """Update rows."""
            return Command(update={"messages": [ToolMessage(json.dumps(ROWS), tool_call_id="update", artifact=7)]})

        calls: list[Any] = [{"name": name, "args": {}, "id": name} for name in ("chart", "update")]
        model = ScriptedModel(messages=iter([AIMessage("", tool_calls=calls), "done"]))
        agent = create_agent(model, [chart, update], middleware=[tokpare.langchain.ShapingMiddleware(shaper)])
        charted, updated = (await agent.ainvoke({"messages": [{"role": "user", "content": "go"}]}))["messages"][2:4]
        self.assertEqual((charted.content[0], updated.artifact), (image, 7))
        for message in charted, updated:
            self.assertLessEqual(shaper.count(message.text), 200)
            self.assertEqual(shaper.tokpare_more(handle_in(message.text), jq="length"), "500")

    async def shaped_tool(self, tool: agents.FunctionTool, **options: Any) -> agents.FunctionTool:
        agent = shape_agent(agents.Agent("a", tools=[tool], **options), shaper).clone()
        shaped = (await agent.get_all_tools(agents.RunContextWrapper(None)))[0]
        assert isinstance(shaped, agents.FunctionTool)
        return shaped

    async def test_openai_agents_leaves_whole_what_a_program_reads(self) -> None:
        context = ToolContext(None, tool_name="rows", tool_call_id="1", tool_arguments="{}")
        guardrail = agents.tool_output_guardrail(lambda _: agents.ToolGuardrailFunctionOutput.allow())
        plain, guarded = agents.function_tool(rows), agents.function_tool(rows, tool_output_guardrails=[guardrail])
        for tool, options, is_whole in [
            (plain, {}, False),
            (guarded, {}, True),
            (plain, {"tool_use_behavior": {"stop_at_tool_names": ["rows"]}}, True),
        ]:
            shaped = await self.shaped_tool(tool, **options)
            self.assertEqual(await shaped.on_invoke_tool(context, "{}") is ROWS, is_whole)
            self.assertTrue(shaped.strict_json_schema)

    async def test_openai_agents_asks_for_approval_as_before(self) -> None:
        async def is_large(_: Any, arguments: dict[str, Any], __: str) -> bool:
            return bool(arguments["amount"] == 1000)

        @agents.function_tool(needs_approval=is_large)
        def pay(amount: int) -> str:
            return "paid"

        shaped, context = await self.shaped_tool(pay), agents.RunContextWrapper(None)
        for amount, want in ("1", "invoke"), ("1000", "require_approval"), ('"1000"', "require_approval"):
            for tool in pay, shaped:
                verdict = await evaluate_function_tool_approval(tool, context, f'{{"amount":{amount}}}', "1")
                self.assertEqual(verdict.outcome, want)

    async def test_pydantic_ai_keeps_media_and_metadata(self) -> None:
        image = BinaryContent(b"png", media_type="image/png")

        def chart() -> ToolReturn:
            return ToolReturn([ROWS, image], metadata=7)

        run = await Agent(TestModel(call_tools=["chart"]), tools=[chart], capabilities=[Shaping(shaper)]).run("go")
        part = run.all_messages()[2].parts[0]
        assert isinstance(part, ToolReturnPart)
        self.assertEqual((part.files, part.metadata), ([image], 7))
        self.assertEqual(shaper.tokpare_more(handle_in(part.model_response_str()), jq="length"), "500")

    async def test_fastmcp_results_meet_the_listed_schema(self) -> None:
        server = fastmcp.FastMCP(tools=[rows], middleware=[tokpare.fastmcp.ShapingMiddleware(Shaper(CAPPED))])
        async with fastmcp.Client(server) as client:  # which validates them
            self.assertIn("_omitted", (await client.call_tool("rows")).structured_content or {})

    async def test_fastmcp_learns_the_tools_if_nobody_lists_them(self) -> None:
        brief = Shaper({"version": 1, "default": {"definition": "brief"}})
        server = fastmcp.FastMCP(tools=[rows], middleware=[tokpare.fastmcp.ShapingMiddleware(brief)])
        self.assertIn("List rows.", str((await server.call_tool("tokpare_describe", {"tool": "rows"})).content))
