"""The scripted model, as a provider's server."""

import json
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from . import script
from .loopback import Request, Response
from .providers import PROVIDERS


class ScriptedModel:
    def __init__(self, log: Path, on_turn: Callable[[script.Reading], None]) -> None:
        self.api = "none"
        self.last_reading = script.Reading(stuck="the runtime never offered the model a tool")
        self._log = log
        self._on_turn = on_turn

    def answer(self, request: Request) -> Response:
        path = urlsplit(request.path).path
        provider = next((one for one in PROVIDERS if path.endswith(one.path_suffix)), None)
        if provider is None:
            return Response.of({"error": {"message": f"{path} is not scripted"}}, 404)
        body = json.loads(request.body)
        conversation = provider.read(body)
        if not conversation.tools:
            return provider.write(body, "I was offered no tools.")

        self._log.write_text(json.dumps(body, indent=2))
        self.api, self.last_reading = provider.title, script.read(conversation)
        self._on_turn(self.last_reading)
        return provider.write(body, self.last_reading.next_move)
