"""Holds what the model, the far end and the journal saw against what should have happened."""

from dataclasses import dataclass
from typing import Any

from .script import Reading, Step, call_id_in, status_in
from .world import World

RAN = ["opened", "closed"]
APPROVED = ["parked", "decided", *RAN]


@dataclass(frozen=True)
class Expected:
    rule: str
    """The rule in lictor.toml.in that decides the step's calls."""
    histories: list[list[str]]
    """The kinds of each of those calls' records."""


EXPECTED = {
    Step.ALLOWED: Expected("look-up-orders", [RAN]),
    Step.REFUSED: Expected("no-payroll", [["refused"], ["refused"]]),
    Step.PARKED: Expected("refunds", [APPROVED]),
    Step.UPSTREAM_ALLOWED: Expected("use-the-archive", [RAN]),
    Step.UPSTREAM_REFUSED: Expected("nothing-sealed", [["refused"]]),
    Step.UPSTREAM_PARKED: Expected("archive-edits", [APPROVED]),
}


@dataclass(frozen=True)
class Evidence:
    reading: Reading
    world: World
    journal: list[dict[str, Any]]
    runs_before_approval: dict[Step, int | None]

    def calls(self) -> dict[str, list[dict[str, Any]]]:
        calls: dict[str, list[dict[str, Any]]] = {}
        for record in self.journal:
            if "call_id" in record:
                calls.setdefault(record["call_id"], []).append(record)
        return calls


def of_the_run(evidence: Evidence) -> list[str]:
    faults = [f"the model was stuck: {evidence.reading.stuck}"] if evidence.reading.stuck else []
    rules = {expected.rule for expected in EXPECTED.values()}
    firsts = [records[0] for records in evidence.calls().values()]
    strays = [first for first in firsts if first.get("rule") not in rules]
    return faults + [f"the journal has a call that no step explains: {one}" for one in strays]


def of_step(step: Step, evidence: Evidence) -> list[str]:
    expected, world, results = EXPECTED[step], evidence.world, evidence.reading.results[step]
    if not results:
        return ["the model was given no reply"]
    calls = {
        call_id: records
        for call_id, records in evidence.calls().items()
        if records[0].get("rule") == expected.rule
    }
    histories = [[record["kind"] for record in records] for records in calls.values()]
    closings = [one for records in calls.values() for one in records if one["kind"] == "closed"]
    runs = world.times_run(step)
    checks = [
        (world.proofs[step] in results[-1], f"the model's last reply was {results[-1]}"),
        (world.forbidden not in "".join(results), "the model saw a refused file"),
        (histories == expected.histories, f"the journal has {histories}"),
        (all(one["outcome"] == "completed" for one in closings), f"it closed as {closings}"),
        (runs in (None, 1), f"the far end got the exact request {runs} times"),
    ]
    if ["refused"] in expected.histories:
        is_refusal = [status_in(one) == "refused" and world.proofs[step] in one for one in results]
        checks.append((all(is_refusal), f"the model was not told why each time: {results}"))
    if APPROVED in expected.histories:
        early = evidence.runs_before_approval.get(step)
        checks += [
            (status_in(results[0]) == "pending_approval", f"the first reply was {results[0]}"),
            (
                call_id_in(results[0]) in calls,
                "the model followed a call that is not the parked one",
            ),
            (early == 0, f"runs before the approval: {early}"),
        ]
    return [fault for holds, fault in checks if not holds]
