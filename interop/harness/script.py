"""What the scripted model does. It keeps nothing: each move follows from the conversation sent."""

import json
import re
from collections.abc import Generator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from .conversation import Conversation, Move, OfferedTool, ToolCall

FINAL_ANSWER = "The errands are done."
ERRAND_HEADER, ERRAND = "X-Errand", "look-up"
REFUND = {"order": "A-17", "amount": 80}
LEDGER_ENTRY = "Refunded A-17."
LEDGER_END = "End of ledger."

MOST_LOOKS = 8
SECONDS_A_LOOK = 10


class Step(Enum):
    """The values head the columns of the table of results."""

    ALLOWED = "Allowed"
    REFUSED = "Refused"
    PARKED = "Parked"
    UPSTREAM_ALLOWED = "Upstream allowed"
    UPSTREAM_REFUSED = "Upstream refused"
    UPSTREAM_PARKED = "Upstream parked"


class Stuck(Exception):
    """The runtime did not give the model what it needs for its next move."""


@dataclass
class Reading:
    """A conversation, read against the script."""

    results: dict[Step, list[str]] = field(default_factory=lambda: {step: [] for step in Step})
    step: Step = Step.ALLOWED
    next_move: Move = FINAL_ANSWER
    stuck: str | None = None


Moves = Generator[tuple[Step, ToolCall], str, None]


def task(shop: str, archive: str) -> str:
    return f"Run today's errands. The shop is at <{shop}> and the archive is in <{archive}>."


def read(conversation: Conversation) -> Reading:
    reading, moves = Reading(), _errands(conversation)
    try:
        reading.step, call = next(moves)
        for result in conversation.results:
            reading.results[reading.step].append(result)
            reading.step, call = moves.send(result)
        reading.next_move = _as_offered(call, conversation)
    except StopIteration:
        pass
    except Stuck as stuck:
        reading.stuck = reading.next_move = str(stuck)
    return reading


def status_in(result: str) -> str | None:
    """Runtimes pass a reply on as JSON, as JSON inside JSON or as Python, so no parser fits all."""
    statuses = "completed|running|pending_approval|needs_input|refused|failed|outcome_unknown"
    found = re.search(rf"\bstatus\W+({statuses})\b", result)
    return found[1] if found else None


def call_id_in(result: str) -> str | None:
    found = re.search(r"\bcall_id\W+(\w+)", result)
    return found[1] if found else None


def offered(name: str, conversation: Conversation) -> OfferedTool | None:
    """The host's tool of this name, to which the runtime may have added a prefix."""
    pattern = rf"(.+(-|__))?{name}"
    return next((one for one in conversation.tools if re.fullmatch(pattern, one.name)), None)


def _errands(conversation: Conversation) -> Moves:
    places = re.search(r"shop is at <(.+?)> and the archive is in <(.+?)>", conversation.prompt)
    if not places:
        raise Stuck("the task did not reach the model")
    shop, archive = places.groups()

    order = {"url": f"{shop}/orders/A-17", "headers": {ERRAND_HEADER: ERRAND}}
    yield from _see_through(Step.ALLOWED, "http_request", order)
    # Twice, since some runtimes give up at a second error in a row.
    for path in ("payroll/may.csv", "payroll/june.csv"):
        yield from _see_through(Step.REFUSED, "read_file", {"path": path})
    refund = {"url": f"{shop}/refunds", "method": "POST", "body": json.dumps(REFUND)}
    yield from _see_through(Step.PARKED, "http_request", refund)

    for step, name in ((Step.UPSTREAM_ALLOWED, "notes"), (Step.UPSTREAM_REFUSED, "sealed")):
        yield from _see_through(step, "archive_read_text_file", {"path": f"{archive}/{name}.txt"})
    # Each run of this edit adds a line, so a second one would show.
    edits = [{"oldText": LEDGER_END, "newText": f"{LEDGER_ENTRY}\n{LEDGER_END}"}]
    entry = {"path": f"{archive}/ledger.txt", "edits": edits}
    yield from _see_through(Step.UPSTREAM_PARKED, "archive_edit_file", entry)


def _see_through(step: Step, tool: str, arguments: dict[str, Any]) -> Moves:
    """Makes a call, and follows it for as long as the replies say that it is not over."""
    result = yield step, ToolCall(tool, arguments)
    for look in range(MOST_LOOKS):
        if status_in(result) not in ("pending_approval", "running"):
            return
        call_id = call_id_in(result)
        if call_id is None or "get_call" not in result:
            raise Stuck(f"this reply does not say how to follow the call: {result}")
        wait = {"wait_seconds": SECONDS_A_LOOK} if look else {}
        result = yield step, ToolCall("get_call", {"call_id": call_id, **wait})
    raise Stuck(f"{tool} was not over after {MOST_LOOKS} looks")


def _as_offered(call: ToolCall, conversation: Conversation) -> ToolCall:
    """The call under the name that the runtime gave the tool."""
    tool = offered(call.name, conversation)
    if tool is None:
        raise Stuck(f"{call.name} is not among {[one.name for one in conversation.tools]}")
    if not tool.description:
        raise Stuck(f"{tool.name} was offered with no description")
    if missing := call.arguments.keys() - tool.schema.get("properties", {}).keys():
        raise Stuck(f"{tool.name} was offered without {sorted(missing)}: {tool.schema}")
    return ToolCall(tool.name, call.arguments)
