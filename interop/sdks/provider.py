"""A provider that follows a script, and keeps what it was sent."""

import json
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from harness.loopback import Request, Response

from .clients import Json
from .replies import WRITERS, Move

KEY = "provider-key-that-no-agent-holds"
REQUEST_ID = "req_from_the_provider"


@dataclass(frozen=True)
class BreaksOff:
    """A stream that stops halfway."""

    move: Move
    cleanly: bool
    """Whether its HTTP body still ends as it should."""


@dataclass
class Provider:
    script: list[Move | BreaksOff | Response] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    times: list[float] = field(default_factory=list)

    @property
    def bodies(self) -> list[Json]:
        return [json.loads(request.body) for request in self.requests]

    def answer(self, request: Request) -> Response:
        self.requests.append(request)
        self.times.append(time.monotonic())
        step = self.script.pop(0) if self.script else error(418, "The script has run out.")
        if isinstance(step, Response):
            return step
        path, body = urlsplit(request.path).path, json.loads(request.body)
        whole, events = WRITERS[path](body, step.move if isinstance(step, BreaksOff) else step)
        headers = {"request-id" if path == "/v1/messages" else "x-request-id": REQUEST_ID}
        if not body.get("stream"):
            return Response(json.dumps(whole), headers=headers)
        frames = [_frame(event) for event in events]
        if path == "/v1/chat/completions":
            frames.append("data: [DONE]\n\n")
        if isinstance(step, BreaksOff):
            if not step.cleanly:
                headers["Content-Length"] = str(len("".join(frames).encode()))
            frames = frames[: len(frames) // 2]
        return Response("".join(frames), "text/event-stream", headers=headers)


def error(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    body = {"type": "error", "error": {"type": "scripted_error", "message": message}}
    return Response(json.dumps(body), status=status, headers=headers or {})


def _frame(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"
