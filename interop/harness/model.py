"""The scripted model, as a provider's server."""

import json
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from .conversation import Conversation, Move
from .loopback import Request, Response
from .providers import PROVIDERS


class ScriptedModel:
    def __init__(self, log: Path, move: Callable[[Conversation], Move]) -> None:
        self.api = "none"
        self._log = log
        self._move = move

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
        self.api = provider.title
        return provider.write(body, self._move(conversation))
