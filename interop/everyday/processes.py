"""The processes that a case starts."""

import json
import subprocess
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .toolbox import PATIENCE
from .verdict import Fault, expect


@dataclass(frozen=True)
class Ran:
    status: int
    stdout: str
    stderr: str

    def succeeded(self) -> str:
        expect(self.status == 0, f"exit status {self.status}:\n{self.stdout}{self.stderr}")
        return self.stdout.strip()

    def failed(self) -> str:
        expect(self.status != 0, f"it should have failed:\n{self.stdout}{self.stderr}")
        return self.stdout + self.stderr


@dataclass(frozen=True)
class Started:
    process: subprocess.Popen[bytes]
    stdout: Path
    stderr: Path

    def wait(self) -> Ran:
        try:
            status = self.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            raise Fault(f"no end after {PATIENCE} s:\n{self.stderr.read_text()}") from None
        return Ran(status, self.stdout.read_text(), self.stderr.read_text(errors="replace"))

    def until(self, what: str, look: Callable[[], object]) -> None:
        """Waits for something that must happen while it runs."""
        eventually(what, lambda: look() or self.process.poll() is not None)
        expect(look(), f"it ended before {what}:\n{self.stderr.read_text()}")

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()


@dataclass(frozen=True)
class Host:
    started: Started
    url: str
    token: str

    def run_command(self, wait: int = PATIENCE, **arguments: object) -> Any:
        return self.fetch(f"/v1/agent/tools/run_command?wait={wait}", arguments)

    def fetch(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(self.url + path, data, headers)
        with direct.open(request, timeout=2 * PATIENCE) as response:
            return json.load(response)


def eventually(what: str, look: Callable[[], object], patience: float = PATIENCE) -> None:
    deadline = time.monotonic() + patience
    while not look():
        expect(time.monotonic() < deadline, f"waited {patience} s in vain until {what}")
        time.sleep(0.1)
