"""Every runtime buys 1,000 L from one purchasing gate, each for a kitchen of its own."""

from concurrent.futures import Executor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .. import host, trial
from ..model import ScriptedModel
from ..places import LOGS
from ..runtimes import Runtime
from ..script import call_id_in, status_in
from .shopper import Shopper, task

LITRES, TOTAL = 1000, 1200
STEPS = [
    "find_products",
    "submit_need",
    "ask_person",
    "answer_concern",
    "choose_option",
    "get_quote",
    "place_order",
]
"""A kitchen's calls in the journal. The gate makes `ask_person` itself, to raise the concern."""


def run(runtimes: list[Runtime], pool: Executor) -> dict[Runtime, list[str]]:
    """Each runtime's faults, judged once they have all been, while all their orders wait."""
    day = (datetime.now(UTC) + timedelta(days=7)).date().isoformat()
    with TemporaryDirectory() as folder:
        site = Path(folder)
        arguments: list[str | Path] = ["purchasing", "--dir", site, "--listen", "127.0.0.1:0"]
        arguments += [f"--kitchen={runtime.folder}" for runtime in runtimes]
        with host.listening(arguments, {}, LOGS / "purchasing-gate.log") as url:
            kitchens = [Kitchen(runtime, url, site, day) for runtime in runtimes]
            faults = list(pool.map(Kitchen.shop, kitchens))
            journal = kitchens[0].gate.journal()
            for kitchen, found in zip(kitchens, faults, strict=True):
                found += kitchen.faults(journal)
    return dict(zip(runtimes, faults, strict=True))


class Kitchen:
    def __init__(self, runtime: Runtime, url: str, site: Path, day: str) -> None:
        self._runtime, self._name, self._day = runtime, runtime.folder, day
        mandate, buyers = (
            (site / f"tokens/{holder}.token").read_text().strip()
            for holder in (self._name, f"{self._name}-buyer")
        )
        self.gate = host.Host(url, mandate, buyers, site / "lictor.toml")
        self._shopper = Shopper()

    def shop(self) -> list[str]:
        logs = LOGS / self._name
        model = ScriptedModel(logs / "purchasing-model-request.json", self._shopper.move)
        errand = task(LITRES, self._day)
        return trial.drive(self._runtime, errand, model, self.gate, logs / "purchasing.log")

    def faults(self, journal: list[dict[str, Any]]) -> list[str]:
        gate, name = self.gate, self._name
        if self._shopper.stuck or not self._shopper.results:
            return [f"the model was stuck: {self._shopper.stuck}"]
        told = self._shopper.results[-1]
        approvals = gate.fetch("/v1/approvals", gate.person_token)["approvals"]
        waiting = [one for one in approvals if one["agent"] == name]
        if status_in(told) != "pending_approval" or len(waiting) != 1:
            return [f"the model was told {told}, and these wait: {waiting}"]

        (call,) = waiting
        facts = call["facts"]
        goods = [facts[field] for field in ("product", "quantity", "deliver_on", "total")]
        concerns = [(one["concern"], one["verified"]) for one in facts["concerns"]]
        calls = {one["call_id"]: one["tool"] for one in journal if _is_call_of(one, name)}
        steps = list(calls.values())
        listed = gate.fetch("/v1/tools/list_orders?wait=25", gate.agent_token, {})["result"]
        orders = [
            (one["request_id"], one["state"]) for one in listed["orders"] + listed["requests"]
        ]
        budgets = gate.fetch("/v1/budgets", gate.agent_token)["budgets"]
        weekly = [(one["spent"], one["held"]) for one in budgets if one["id"] == "weekly"]
        checks = [
            (call_id_in(told) == call["call_id"], f"the model was told of another call: {told}"),
            (call["waiting_for"] == [f"{name}-buyer"], f"it waits for {call['waiting_for']}"),
            (goods == ["oat-milk", LITRES, self._day, f"{TOTAL}.00"], f"it is for {goods}"),
            # Another kitchen's waiting order would show as a second concern.
            (concerns == [("unusual_quantity", False)], f"its concerns are {concerns}"),
            (steps == STEPS, f"the journal has {steps}"),
            (orders == [(facts["request_id"], "awaiting_sign_off")], f"it is shown {orders}"),
            (weekly == [("0", str(TOTAL))], f"its budget has {weekly} spent and held"),
        ]
        return [fault for holds, fault in checks if not holds]


def _is_call_of(record: dict[str, Any], kitchen: str) -> bool:
    return record.get("agent") == kitchen and "tool" in record
