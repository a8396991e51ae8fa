"""The four model APIs that the runtimes speak, as far as a tool loop needs them."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .conversation import Conversation, Move, OfferedTool, ToolCall
from .loopback import Response

Json = dict[str, Any]


@dataclass(frozen=True)
class Provider:
    title: str
    path_suffix: str
    read: Callable[[Json], Conversation]
    write: Callable[[Json, Move], Response]


def _text(content: Any) -> str:
    return content if isinstance(content, str) else json.dumps(content)


def _tool(declared: Json, *schema_keys: str) -> OfferedTool:
    schema: Json = next((declared[key] for key in schema_keys if key in declared), {})
    return OfferedTool(declared["name"], declared.get("description") or "", schema)


def _from_user(messages: list[Json]) -> str:
    return _text(next(message for message in messages if message.get("role") == "user"))


def _new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def _read_chat(request: Json) -> Conversation:
    messages = request["messages"]
    tools = [_tool(tool["function"], "parameters") for tool in request.get("tools", [])]
    results = [_text(message["content"]) for message in messages if message["role"] == "tool"]
    return Conversation(_from_user(messages), tools, results)


def _write_chat(request: Json, move: Move) -> Response:
    message: Json = {"role": "assistant", "content": move}
    if isinstance(move, ToolCall):
        function = {"name": move.name, "arguments": json.dumps(move.arguments)}
        call = {"id": _new_id("call"), "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    reason = "tool_calls" if isinstance(move, ToolCall) else "stop"
    return Response.of(
        {
            "id": _new_id("chatcmpl"),
            "object": "chat.completion",
            "created": 1,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
    )


def _read_responses(request: Json) -> Conversation:
    items = request["input"]
    tools = [_tool(tool, "parameters") for tool in request.get("tools", [])]
    outputs = [item["output"] for item in items if item.get("type") == "function_call_output"]
    return Conversation(_from_user(items), tools, [_text(output) for output in outputs])


def _write_responses(request: Json, move: Move) -> Response:
    item: Json = {"id": _new_id("item"), "status": "completed"}
    if isinstance(move, ToolCall):
        item |= {"type": "function_call", "call_id": _new_id("call"), "name": move.name}
        item |= {"arguments": json.dumps(move.arguments)}
    else:
        content = [{"type": "output_text", "text": move, "annotations": []}]
        item |= {"type": "message", "role": "assistant", "content": content}
    return Response.of(
        {
            "id": _new_id("resp"),
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": request["model"],
            "output": [item],
        }
    )


def _read_messages(request: Json) -> Conversation:
    messages = request["messages"]
    tools = [_tool(tool, "input_schema") for tool in request.get("tools", [])]
    lists = [message["content"] for message in messages if isinstance(message["content"], list)]
    results = [block for blocks in lists for block in blocks if block["type"] == "tool_result"]
    return Conversation(_from_user(messages), tools, [_text(one["content"]) for one in results])


def _write_messages(request: Json, move: Move) -> Response:
    block: Json
    if isinstance(move, ToolCall):
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": move.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}
    reason = "tool_use" if isinstance(move, ToolCall) else "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "content": []}
    events: list[Json] = [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(stream, "text/event-stream")


def _read_gemini(request: Json) -> Conversation:
    declared = [one for tool in request.get("tools", []) for one in tool["functionDeclarations"]]
    keys = ("parameters", "parametersJsonSchema", "parameters_json_schema")
    parts = [part for content in request["contents"] for part in content["parts"]]
    results = [_text(part["functionResponse"]) for part in parts if "functionResponse" in part]
    tools = [_tool(one, *keys) for one in declared]
    return Conversation(_from_user(request["contents"]), tools, results)


def _write_gemini(_: Json, move: Move) -> Response:
    part: Json = {"text": move}
    if isinstance(move, ToolCall):
        part = {"functionCall": {"name": move.name, "args": move.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return Response.of({"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}})


PROVIDERS = [
    Provider("Chat Completions", "/chat/completions", _read_chat, _write_chat),
    Provider("Responses", "/responses", _read_responses, _write_responses),
    Provider("Messages", "/messages", _read_messages, _write_messages),
    Provider("Gemini", ":generateContent", _read_gemini, _write_gemini),
]
