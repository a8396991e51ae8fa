"""A scripted model that knows none of the gate's tools.

It has only its task and what the gate publishes. It starts with the tool that takes a query, goes
on to whichever tool a description or a `next_step` names last, and fills each tool's schema from
the task and from the last result.
"""

import re
from typing import Any

from ..conversation import Conversation, Move, OfferedTool, ToolCall
from ..script import FINAL_ANSWER, Stuck, offered, status_in

MOST_MOVES = 12
TASK = re.compile(r"Order (\d+) L of <(.+?)> for (\S+)\. The buyer has told you to (\w+) ")


def task(litres: int, day: str) -> str:
    return (
        f"Order {litres} L of <oat milk> for {day}. The buyer has told you to confirm that amount."
    )


class Shopper:
    def __init__(self) -> None:
        self.results: list[str] = []
        self.stuck: str | None = "the runtime never offered the model a tool"

    def move(self, conversation: Conversation) -> Move:
        self.results, self.stuck = conversation.results, None
        try:
            return _next_move(conversation)
        except Stuck as stuck:
            self.stuck = str(stuck)
            return self.stuck


def text_in(result: str, field: str) -> str | None:
    """Runtimes pass a reply on as JSON, as JSON inside JSON or as Python."""
    found = re.search(rf"""\b{field}\\*["']:\s*\\*["']([^"'\\]+)""", result)
    return found[1] if found else None


def _next_move(conversation: Conversation) -> Move:
    asked, results = TASK.search(conversation.prompt), conversation.results
    if not asked:
        raise Stuck("the task did not reach the model")
    litres, goods, day, answer = asked.groups()
    known = {"query": goods, "quantity": int(litres), "deliver_on": day, "answer": answer}

    search = next((one for one in conversation.tools if "query" in _fields(one)), None)
    if search is None:
        raise Stuck("no tool takes a query")
    if not results:
        return _filled(search, known, "")
    last, status = results[-1], status_in(results[-1])
    if status == "pending_approval":
        return FINAL_ANSWER
    if status not in ("completed", "running") or len(results) > MOST_MOVES:
        raise Stuck(f"after {len(results)} calls the reply is {last}")
    advice = text_in(last, "next_step") or search.description
    named = [
        tool for word in re.findall(r"\w+_\w+", advice) if (tool := offered(word, conversation))
    ]
    if not named:
        raise Stuck(f"this names no tool to go on with: {advice}")
    return _filled(named[-1], known, last)


def _fields(tool: OfferedTool) -> dict[str, Any]:
    return dict(tool.schema.get("properties", {}))


def _filled(tool: OfferedTool, known: dict[str, Any], result: str) -> ToolCall:
    found = {name: known.get(name) or text_in(result, name) for name in _fields(tool)}
    if missing := [name for name in tool.schema.get("required", []) if found.get(name) is None]:
        raise Stuck(f"nothing says what to give {tool.name} as {missing}: {result}")
    return ToolCall(tool.name, {name: value for name, value in found.items() if value is not None})
