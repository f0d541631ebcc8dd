"""Drives a proxy with the official Python client, which checks output schemas.

Usage: client.py SCENARIO (URL | COMMAND...)
"""

import json
import re
import sys

import anyio
from mcp import Client, StdioServerParameters, types

scenario, target, *args = sys.argv[1:]


def text(result):
    return "\n".join(block.text for block in result.content)


async def more(client, result, **extra):
    notice = result.structured_content["_omitted"]
    arguments = json.loads(re.search(r"\{.*\}", notice)[0])
    return text(await client.call_tool("tokpare_more", arguments | extra))


async def sample(context, params):
    content = types.TextContent(type="text", text="sampled")
    return types.CreateMessageResult(role="assistant", model="m", content=content)


async def everything(client):
    with anyio.CancelScope() as scope:

        async def on_progress(*_):
            scope.cancel()

        await client.call_tool(
            "trigger-long-running-operation",
            {"duration": 1, "steps": 10},
            progress_callback=on_progress,
        )
    assert scope.cancelled_caught
    sampled = await client.call_tool("trigger-sampling-request", {"prompt": "hi"})
    assert "sampled" in text(sampled)
    image = await client.call_tool("get-tiny-image", {})
    assert any(b.type == "image" and b.data.startswith("iVBOR") for b in image.content)
    assert (await client.call_tool("get-sum", {"a": "x"})).is_error
    weather = await client.call_tool("get-structured-content", {"location": "Chicago"})
    assert list(weather.structured_content) == ["temperature", "_omitted"]
    assert "humidity: " in await more(client, weather)


async def stateless(client):
    assert client.protocol_version == "2026-07-28"
    first = await client.call_tool("orders", {"region": "Zürich"})
    assert first.structured_content["orders"] == [{"id": 1}, {"id": 2}]
    assert "Zürich" in await more(client, first, fields=["region"])
    assert (await client.call_tool("fail", {})).is_error


async def memory(client):
    entities = [
        {"name": name, "entityType": "letter", "observations": [f"{name} is seen"]}
        for name in "abc"
    ]
    await client.call_tool("create_entities", {"entities": entities})
    graph = await client.call_tool("read_graph", {})
    assert text(graph).startswith("entities[2]{name,entityType}:")
    assert "c is seen" in await more(client, graph, fields=["observations"])
    found = await client.call_tool("search_nodes", {"query": "b is"})
    assert found.structured_content is None
    assert "b is seen" in text(found)


async def filesystem(client):
    root = args[-1]
    tree = await client.call_tool("directory_tree", {"path": root, "fields": ["name"]})
    assert tree.structured_content["content"] == '[{"name":"a.json"},{"name":"b.txt"}]'
    table = await client.call_tool("read_text_file", {"path": f"{root}/a.json"})
    assert text(table) == "[2]{n}:\n  9007199254740993\n  2"
    prose = await client.call_tool("read_text_file", {"path": f"{root}/b.txt"})
    assert text(prose) == "prose"


async def main():
    server = StdioServerParameters(command=target, args=args) if args else target
    async with Client(server, sampling_callback=sample) as client:
        assert (await client.list_tools()).tools[-1].name == "tokpare_more"
        await globals()[scenario](client)


anyio.run(main)
