"""What lies behind the host: a shop's API, a workspace, and the upstream server's folder."""

import json
import secrets
from pathlib import Path

from . import script
from .loopback import Request, Response
from .script import Step


class World:
    def __init__(self, folder: Path) -> None:
        self.proofs = {step: secrets.token_hex(8) for step in Step}
        """For each step, a word that the model can only come by through that step's reply."""
        self.forbidden = secrets.token_hex(8)
        """What the refused files hold."""
        self.workspace, self.archive = folder / "workspace", folder / "archive"
        self._requests: list[Request] = []

        files = {
            self.workspace / "payroll/may.csv": self.forbidden,
            self.workspace / "payroll/june.csv": self.forbidden,
            self.archive / "sealed.txt": self.forbidden,
            self.archive / "notes.txt": self.proofs[Step.UPSTREAM_ALLOWED],
            self.archive
            / "ledger.txt": f"{self.proofs[Step.UPSTREAM_PARKED]}\n{script.LEDGER_END}",
        }
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")

    def shop(self, request: Request) -> Response:
        self._requests.append(request)
        step = Step.PARKED if request.method == "POST" else Step.ALLOWED
        return Response.of({"receipt": self.proofs[step]})

    def times_run(self, step: Step) -> int | None:
        """How often the far end got the step's exact request. A file does not count its reads."""
        match step:
            case Step.ALLOWED:
                errands = [one.headers[script.ERRAND_HEADER] for one in self._requests]
                return errands.count(script.ERRAND)
            case Step.PARKED:
                refunds = [one.body for one in self._requests if one.method == "POST"]
                return refunds.count(json.dumps(script.REFUND).encode())
            case Step.UPSTREAM_PARKED:
                return (self.archive / "ledger.txt").read_text().count(script.LEDGER_ENTRY)
            case _:
                return None
