"""The three APIs, as their official SDKs speak them, given only a base URL and a key."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import anthropic
import openai

Json = dict[str, Any]
Mode = Literal["whole", "stream", "helper"]
"""One reply; `stream=True`; or the SDK's `.stream()`, which puts the events together itself."""

MODES: list[Mode] = ["whole", "stream", "helper"]
PATIENCE = 300
STATUS_ERRORS = (openai.APIStatusError, anthropic.APIStatusError)


@dataclass(frozen=True)
class Tokens:
    """No token is in two of these."""

    input: int
    cached: int
    output: int


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class Answer:
    text: str
    tokens: Tokens
    calls: list[Call] = field(default_factory=list)
    turn: list[Any] = field(default_factory=list)
    """What the SDK's user appends to the conversation. Empty for the mode "stream"."""


class Api(ABC):
    family: ClassVar[str]
    path: ClassVar[str]
    cap_field: ClassVar[str]
    turns_field: ClassVar[str] = "messages"

    sdk: Any

    def __init__(self, host_url: str, key: str) -> None:
        if self.family == "openai":
            self.sdk = openai.OpenAI(base_url=f"{host_url}/openai/v1", api_key=key)
        else:
            self.sdk = anthropic.Anthropic(base_url=f"{host_url}/anthropic", api_key=key)

    def request(self, prompt: str | list[Any], cap: int = 50, **more: Any) -> Json:
        turns = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        usual = {"model": "fast", self.turns_field: turns, self.cap_field: cap, "timeout": PATIENCE}
        return usual | more

    def ask(self, mode: Mode, prompt: str | list[Any], cap: int = 50, **more: Any) -> Answer:
        request = self.request(prompt, cap, **more)
        if mode == "whole":
            return self._read(self.resource.create(**request))
        request |= self._stream_options()
        if mode == "stream":
            return self._gather(list(self.resource.create(**request, stream=True)))
        with self.resource.stream(**request) as stream:
            return self._read(self._final(stream))

    @property
    @abstractmethod
    def resource(self) -> Any: ...

    @abstractmethod
    def tool(self, name: str, schema: Json) -> Json: ...

    @abstractmethod
    def tool_result(self, call: Call, result: str) -> Json: ...

    @abstractmethod
    def _read(self, reply: Any) -> Answer: ...

    @abstractmethod
    def _gather(self, events: list[Any]) -> Answer: ...

    @abstractmethod
    def _final(self, stream: Any) -> Any: ...

    def _stream_options(self) -> Json:
        return {}


class ChatCompletions(Api):
    family, path, cap_field = "openai", "/v1/chat/completions", "max_completion_tokens"

    @property
    def resource(self) -> Any:
        return self.sdk.chat.completions

    def tool(self, name: str, schema: Json) -> Json:
        return {"type": "function", "function": {"name": name, "parameters": schema}}

    def tool_result(self, call: Call, result: str) -> Json:
        return {"role": "tool", "tool_call_id": call.id, "content": result}

    def _read(self, reply: Any) -> Answer:
        message = reply.choices[0].message
        calls = [
            Call(one.id, one.function.name, json.loads(one.function.arguments))
            for one in message.tool_calls or []
        ]
        return Answer(message.content or "", self._tokens(reply.usage), calls, [message])

    def _gather(self, events: list[Any]) -> Answer:
        pieces = [choice.delta.content or "" for event in events for choice in event.choices]
        return Answer("".join(pieces), self._tokens(events[-1].usage))

    def _final(self, stream: Any) -> Any:
        return stream.get_final_completion()

    def _stream_options(self) -> Json:
        return {"stream_options": {"include_usage": True}}

    def _tokens(self, usage: Any) -> Tokens:
        cached = usage.prompt_tokens_details.cached_tokens
        return Tokens(usage.prompt_tokens - cached, cached, usage.completion_tokens)


class Responses(Api):
    family, path, cap_field, turns_field = "openai", "/v1/responses", "max_output_tokens", "input"

    @property
    def resource(self) -> Any:
        return self.sdk.responses

    def tool(self, name: str, schema: Json) -> Json:
        return {"type": "function", "name": name, "parameters": schema}

    def tool_result(self, call: Call, result: str) -> Json:
        return {"type": "function_call_output", "call_id": call.id, "output": result}

    def _read(self, reply: Any) -> Answer:
        items = [item for item in reply.output if item.type == "function_call"]
        calls = [Call(one.call_id, one.name, json.loads(one.arguments)) for one in items]
        return Answer(reply.output_text, self._tokens(reply.usage), calls, reply.output)

    def _gather(self, events: list[Any]) -> Answer:
        pieces = [event.delta for event in events if event.type == "response.output_text.delta"]
        return Answer("".join(pieces), self._tokens(events[-1].response.usage))

    def _final(self, stream: Any) -> Any:
        return stream.get_final_response()

    def _tokens(self, usage: Any) -> Tokens:
        cached = usage.input_tokens_details.cached_tokens
        return Tokens(usage.input_tokens - cached, cached, usage.output_tokens)


class Messages(Api):
    family, path, cap_field = "anthropic", "/v1/messages", "max_tokens"

    @property
    def resource(self) -> Any:
        return self.sdk.messages

    def tool(self, name: str, schema: Json) -> Json:
        return {"name": name, "input_schema": schema}

    def tool_result(self, call: Call, result: str) -> Json:
        block = {"type": "tool_result", "tool_use_id": call.id, "content": result}
        return {"role": "user", "content": [block]}

    def _read(self, reply: Any) -> Answer:
        blocks = reply.content
        text = "".join(block.text for block in blocks if block.type == "text")
        calls = [Call(one.id, one.name, one.input) for one in blocks if one.type == "tool_use"]
        turn = {"role": "assistant", "content": blocks}
        return Answer(text, self._tokens(reply.usage, reply.usage), calls, [turn])

    def _gather(self, events: list[Any]) -> Answer:
        pieces = [event.delta.text for event in events if event.type == "content_block_delta"]
        assert events[-1].type == "message_stop"
        return Answer("".join(pieces), self._tokens(events[0].message.usage, events[-2].usage))

    def _final(self, stream: Any) -> Any:
        return stream.get_final_message()

    def _tokens(self, first: Any, last: Any) -> Tokens:
        return Tokens(first.input_tokens, first.cache_read_input_tokens or 0, last.output_tokens)


APIS: list[type[Api]] = [ChatCompletions, Responses, Messages]
