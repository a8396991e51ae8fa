"""The exported journal, as one entry for each call."""

import json
from dataclasses import dataclass, field

from .verdict import expect


@dataclass
class Call:
    id: str
    needs: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    rule: str | None = None
    code: str | None = None
    outcome: str | None = None
    approved_by: list[str] = field(default_factory=list)


class Journal:
    def __init__(self, export: str) -> None:
        self.text = export
        calls: dict[str, Call] = {}
        for record in map(json.loads, export.splitlines()):
            if "call_id" not in record:
                continue
            call = calls.setdefault(record["call_id"], Call(record["call_id"]))
            call.kinds.append(record["kind"])
            for name in ["rule", "code", "outcome", "approved_by"]:
                setattr(call, name, record.get(name) or getattr(call, name))
            needs = json.loads(record.get("payload", "{}")).get("capabilities", [])
            call.needs = call.needs or [f"{need['action']} {need['resource']}" for need in needs]
        self.calls = list(calls.values())

    def completed(self, need: str, rule: str | None = None) -> Call:
        """A call with that need that opened and completed, under that rule if one is named."""
        calls = [call for call in self.calls if need in call.needs and call.outcome == "completed"]
        calls = [call for call in calls if "opened" in call.kinds and rule in [None, call.rule]]
        expect(calls, f"the journal has no completed `{need}` under {rule}: {self.calls}")
        return calls[0]

    def refusals(self) -> list[tuple[str, str | None]]:
        """Each need of each refused call, with the code."""
        refused = [call for call in self.calls if "refused" in call.kinds]
        return [(need, call.code) for call in refused for need in call.needs]
