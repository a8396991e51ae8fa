"""A move as each API's whole reply and as its events, with the fields that the SDKs' types need."""

import json
from collections.abc import Callable

from .clients import Call, Json, Tokens

Move = Call | str
Written = tuple[Json, list[Json]]

MODEL = "provider-model-name"
USED = Tokens(input=11, cached=20, output=7)


def _content(move: Move) -> str:
    return move if isinstance(move, str) else json.dumps(move.arguments)


def _pieces(move: Move) -> list[str]:
    content = _content(move)
    return [content[start : start + 4] for start in range(0, len(content), 4)]


def _chat(request: Json, move: Move) -> Written:
    head = {"id": "chatcmpl-1", "created": 1, "model": MODEL}
    usage = {
        "prompt_tokens": USED.input + USED.cached,
        "prompt_tokens_details": {"cached_tokens": USED.cached},
        "completion_tokens": USED.output,
        "total_tokens": USED.input + USED.cached + USED.output,
    }
    message: Json
    deltas: list[Json] = [{"role": "assistant"}]
    if isinstance(move, str):
        reason, message = "stop", {"content": move}
        deltas += [{"content": piece} for piece in _pieces(move)]
    else:
        call = {"id": move.id, "type": "function"}
        function = {"name": move.name, "arguments": _content(move)}
        reason, message = "tool_calls", {"tool_calls": [call | {"function": function}]}
        parts: list[Json] = [call | {"function": function | {"arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in _pieces(move)]
        deltas += [{"tool_calls": [{"index": 0, **part}]} for part in parts]
    last = {"index": 0, "finish_reason": reason}
    chunks: list[Json] = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [last | {"delta": {}}]})
    if request.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    choice = last | {"message": {"role": "assistant", **message}}
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]


def _responses(_: Json, move: Move) -> Written:
    place = {"item_id": "item_1", "output_index": 0}
    item: Json = {"id": "item_1", "status": "completed"}
    empty: Json
    inner: list[Json]
    if isinstance(move, str):
        part = {"type": "output_text", "text": move, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        empty, place = item | {"content": []}, place | {"content_index": 0}
        inner = [{"type": "content_part.added", "part": part | {"text": ""}}]
        inner += [{"type": "output_text.delta", "delta": x, "logprobs": []} for x in _pieces(move)]
    else:
        item |= {"type": "function_call", "call_id": move.id, "name": move.name}
        item, empty = item | {"arguments": _content(move)}, item | {"arguments": ""}
        inner = [{"type": "function_call_arguments.delta", "delta": x} for x in _pieces(move)]
    usage = {
        "input_tokens": USED.input + USED.cached,
        "input_tokens_details": {"cached_tokens": USED.cached},
        "output_tokens": USED.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": USED.input + USED.cached + USED.output,
    }
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": MODEL}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    events: list[Json] = [
        {"type": "created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "output_item.added", "output_index": 0, "item": empty},
        *(place | event for event in inner),
        {"type": "output_item.done", "output_index": 0, "item": item},
        {"type": "completed", "response": whole},
    ]
    return whole, [
        event | {"type": f"response.{event['type']}", "sequence_number": number}
        for number, event in enumerate(events)
    ]


def _messages(_: Json, move: Move) -> Written:
    block: Json
    if isinstance(move, str):
        reason, block = "end_turn", {"type": "text", "text": move}
        empty = block | {"text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(move)]
    else:
        reason, empty = "tool_use", {"type": "tool_use", "id": move.id, "name": move.name}
        block, empty = empty | {"input": move.arguments}, empty | {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(move)]
    usage = {"input_tokens": USED.input, "cache_read_input_tokens": USED.cached, "output_tokens": 1}
    output = {"output_tokens": USED.output}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": MODEL}
    return head | {"content": [block], "stop_reason": reason, "usage": usage | output}, [
        {"type": "message_start", "message": head | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": output},
        {"type": "message_stop"},
    ]


WRITERS: dict[str, Callable[[Json, Move], Written]] = {
    "/v1/chat/completions": _chat,
    "/v1/responses": _responses,
    "/v1/messages": _messages,
}
