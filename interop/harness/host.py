"""The real `lictor` binary, configured for one world."""

import json
import secrets
import select
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from .places import LICTOR, NODE, UPSTREAM
from .script import Step
from .world import World

PATIENCE = 30


@dataclass(frozen=True)
class Host:
    url: str
    agent_token: str
    person_token: str
    config: Path

    def fetch(self, path: str, token: str | None = None, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = urllib.request.Request(self.url + path, data, headers)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=PATIENCE) as response:
            return json.load(response)

    def approve_what_waits(self) -> None:
        for call in self.fetch("/v1/approvals", self.person_token)["approvals"]:
            decision = {"decision": "approve", "digest": call["digest"]}
            self.fetch(f"/v1/approvals/{call['call_id']}", self.person_token, decision)

    def journal(self) -> list[dict[str, Any]]:
        """Every record, once the chain has been verified."""
        self._audit("verify")
        return [json.loads(line) for line in self._audit("export").splitlines()]

    def _audit(self, action: str) -> bytes:
        command: list[str | Path] = [LICTOR, "audit", action, "--config", self.config]
        return subprocess.check_output(command, env={}, timeout=PATIENCE)


def running(world: World, shop: str, log: Path) -> AbstractContextManager[Host]:
    return serving(_configure(world, shop), log)


@contextmanager
def serving(config: Path, log: Path) -> Iterator[Host]:
    agent_token, person_token = secrets.token_hex(24), secrets.token_hex(24)
    tokens = {"AGENT_TOKEN": agent_token, "PERSON_TOKEN": person_token}
    with listening(["serve", "--config", config], tokens, log) as url:
        yield Host(url, agent_token, person_token, config)


@contextmanager
def listening(arguments: list[str | Path], environment: dict[str, str], log: Path) -> Iterator[str]:
    """Runs a command that serves, and yields its address."""
    with log.open("w") as errors:
        process = subprocess.Popen(
            [LICTOR, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
    try:
        output = process.stdout
        line = output.readline() if output and select.select([output], [], [], PATIENCE)[0] else ""
        if not line.startswith("listening on "):
            raise RuntimeError(f"the host did not start:\n{log.read_text()}")
        yield line.split()[-1]
    finally:
        process.terminate()
        try:
            process.communicate(timeout=PATIENCE)
        finally:
            process.kill()


def _configure(world: World, shop: str) -> Path:
    template = Template(Path(__file__).with_name("lictor.toml.in").read_text())
    text = template.substitute(
        node=NODE,
        upstream=UPSTREAM,
        archive=world.archive,
        shop=shop,
        payroll_order=world.proofs[Step.REFUSED],
        sealing_order=world.proofs[Step.UPSTREAM_REFUSED],
    )
    config = world.workspace.with_name("lictor.toml")
    config.write_text(text)
    return config
