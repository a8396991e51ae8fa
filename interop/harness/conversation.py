"""A model's turn, in the same terms whichever provider's API carried it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class OfferedTool:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Conversation:
    """All that the scripted model knows."""

    prompt: str
    tools: list[OfferedTool]
    results: list[str]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]


Move = ToolCall | str
"""A call, or the final answer."""
