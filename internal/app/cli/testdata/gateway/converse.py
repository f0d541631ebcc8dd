"""Holds a streaming conversation with tools through an official SDK.

usage: converse.py CLIENT URL...

Turns go to each URL in turn, as a load balancer would send them to replicas.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from typing import Any

TURNS = 20
SCHEMA = {
    "type": "object",
    "properties": {"page": {"title": "Page", "type": "integer"}},
    "$defs": {"Unused": {"type": "string"}},
}
TOOLS = [{"name": name, "description": "Gives a page."} for name in ("list_users", "read_file")]


def users(page: int) -> list[dict[str, Any]]:
    """Returns what both tools give."""
    return [
        {"id": 12 * page + n, "name": f"Zoë {n}", "state": "active", "url": f"https://example.com/users/{12 * page + n}"}
        for n in range(12)
    ]


def chat(urls: Iterator[str]) -> str:
    """Uses OpenAI's chat completions."""
    import openai

    client = openai.OpenAI(api_key="dummy", base_url=next(urls) + "/v1", max_retries=0)
    tools = [{"type": "function", "function": {**tool, "parameters": SCHEMA, "strict": True}} for tool in TOOLS]
    messages: list[Any] = [{"role": "user", "content": "Go."}]
    while True:
        replica = client.with_options(base_url=next(urls) + "/v1")
        options = {"model": "gpt-4o", "messages": messages, "tools": tools, "stream_options": {"include_usage": True}}
        with replica.chat.completions.stream(**options) as stream:
            message = stream.get_final_completion().choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            result = json.dumps(users(**json.loads(call.function.arguments)))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses(urls: Iterator[str]) -> str:
    """Uses OpenAI's Responses, with nothing stored."""
    import openai

    client = openai.OpenAI(api_key="dummy", base_url=next(urls) + "/v1", max_retries=0)
    tools = [{"type": "function", **tool, "parameters": SCHEMA, "strict": False} for tool in TOOLS]
    items: list[Any] = [{"role": "user", "content": "Go."}]
    while True:
        replica = client.with_options(base_url=next(urls) + "/v1")
        *_, last = replica.responses.create(model="gpt-4o", input=items, tools=tools, store=False, stream=True)
        call = last.response.output[-1]
        if call.type != "function_call":
            return last.response.output_text
        result = json.dumps(users(**json.loads(call.arguments)), indent=2)
        items += [*last.response.output, {"type": "function_call_output", "call_id": call.call_id, "output": result}]


def messages(urls: Iterator[str]) -> str:
    """Uses Anthropic's, and moves a cache marker to the newest result on each turn."""
    import anthropic

    client = anthropic.Anthropic(api_key="dummy", base_url=next(urls), max_retries=0)
    tools = [{**tool, "input_schema": SCHEMA} for tool in TOOLS]
    history: list[Any] = [{"role": "user", "content": "Go."}]
    text: dict[str, Any] = {}
    while True:
        replica = client.with_options(base_url=next(urls))
        with replica.messages.stream(model="claude-sonnet-4-5", max_tokens=99, messages=history, tools=tools) as stream:
            content = stream.get_final_message().content
        if content[-1].type != "tool_use":
            return content[-1].text
        text.pop("cache_control", None)
        text = {"type": "text", "text": json.dumps(users(**content[-1].input)), "cache_control": {"type": "ephemeral"}}
        result = {"type": "tool_result", "tool_use_id": content[-1].id, "content": [text]}
        history += [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]


def gemini(urls: Iterator[str]) -> str:
    """Uses Gemini's, whose results are data and whose calls have no IDs."""
    from google import genai
    from google.genai import types

    client = genai.Client(api_key="dummy", http_options={"base_url": next(urls)})
    tools = [{"function_declarations": [{**tool, "parameters_json_schema": SCHEMA} for tool in TOOLS]}]
    session = client.chats.create(model="gemini-2.5-flash")
    message: Any = "Go."
    while True:
        *_, last = session.send_message_stream(message, config={"tools": tools, "http_options": {"base_url": next(urls)}})
        if not last.function_calls:
            return last.text
        call = last.function_calls[0]
        message = types.Part.from_function_response(name=call.name, response={"result": users(**call.args)})


def llama(urls: Iterator[str]) -> str:
    """Makes the calls for a model that cannot, and returns each turn's prompt and cached tokens."""
    import openai

    client = openai.OpenAI(api_key="dummy", base_url=next(urls) + "/v1", max_retries=0)
    history: list[Any] = [{"role": "user", "content": "Go."}]
    counts = []
    for page in range(TURNS):
        call = {"id": f"call_{page}", "type": "function", "function": {"name": "list_users", "arguments": "{}"}}
        history.append({"role": "assistant", "content": "", "tool_calls": [call]})
        history.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(users(page))})
        replica = client.with_options(base_url=next(urls) + "/v1")
        options = {"max_tokens": 2, "logit_bias": {"97": 100}, "stream_options": {"include_usage": True}}
        *_, last = replica.chat.completions.create(model="random", messages=history, stream=True, **options)
        counts.append([last.usage.prompt_tokens, last.usage.prompt_tokens_details.cached_tokens])
    return json.dumps(counts)


if __name__ == "__main__":
    converse = {f.__name__: f for f in (chat, responses, messages, gemini, llama)}[sys.argv[1]]
    sys.stdout.write(converse(itertools.cycle(sys.argv[2:])))
