"""A host with one seat, an SDK that points at it, and its books."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from string import Template

from harness import host

from .clients import Api, Json, Tokens

SEAT_CAP = 100


@dataclass(frozen=True)
class Seat:
    origin: str
    model: str
    key: str = field(repr=False)


@dataclass(frozen=True)
class Amounts:
    tokens: Decimal
    usd: Decimal

    @staticmethod
    def of(used: Tokens) -> "Amounts":
        """At the prices in lictor.toml.in."""
        millionths = used.input * 2 + used.cached * Decimal("0.20") + used.output * 10
        return Amounts(Decimal(used.input + used.cached + used.output), millionths / 1_000_000)


NOTHING = Amounts(Decimal(0), Decimal(0))


@dataclass(frozen=True)
class Entry:
    """One model call in the journal."""

    first: Json
    last: Json

    @property
    def hold(self) -> Amounts:
        return _amounts(self.first.get("amounts", []), "amount")

    @property
    def charge(self) -> Amounts:
        return _amounts(self.last.get("amounts", []), "amount")

    @property
    def summary(self) -> Json:
        return dict(json.loads(self.last["payload"]).get("summary", {}))

    @property
    def ending(self) -> str:
        """The model's outcome, else the failure's or refusal's code, else the record's kind."""
        return str(self.summary.get("outcome") or self.last.get("code") or self.last["kind"])


@dataclass(frozen=True)
class Seated:
    host: host.Host
    api: Api

    def entries(self) -> list[Entry]:
        calls: dict[str, list[Json]] = {}
        for record in self.host.journal():
            if record.get("action") == "model:call" and record["kind"] != "budget_warning":
                calls.setdefault(record["call_id"], []).append(record)
        return [Entry(records[0], records[-1]) for records in calls.values()]

    def spent(self) -> Amounts:
        """By the ledger, which must have nothing on hold."""
        budgets = self.host.fetch("/v1/budgets", self.host.agent_token)["budgets"]
        assert _amounts(budgets, "held") == NOTHING
        return _amounts(budgets, "spent")


@contextmanager
def seated(api: type[Api], seat: Seat, folder: Path, tokens: int = 1_000_000) -> Iterator[Seated]:
    """`tokens` is the limit of the budget of tokens."""
    (folder / "workspace").mkdir()
    config, key = folder / "lictor.toml", folder / "provider.key"
    config.write_text(
        Template(Path(__file__).with_name("lictor.toml.in").read_text()).substitute(
            api=api.family,
            base_url=seat.origin + ("/v1" if api.family == "openai" else ""),
            model=json.dumps(seat.model),
            cap=SEAT_CAP,
            tokens=tokens,
        )
    )
    key.touch(mode=0o600)
    try:
        key.write_text(seat.key)
        with host.serving(config, folder / "host.log") as lictor:
            client = api(lictor.url, lictor.agent_token)
            with client.sdk:
                yield Seated(lictor, client)
    finally:
        key.unlink()


def _amounts(rows: list[Json], column: str) -> Amounts:
    by_unit = {row["unit"]: Decimal(row[column]) for row in rows}
    return Amounts(by_unit.get("tokens", Decimal(0)), by_unit.get("usd", Decimal(0)))
