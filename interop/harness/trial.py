"""One runtime's run, against a host, a world and a model of its own."""

import os
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from . import host, isolation, loopback, script, verdict
from .conversation import Conversation, Move
from .model import ScriptedModel
from .places import LOGS
from .runtimes import Runtime
from .script import Step
from .world import World

LONGEST_RUN = 180


@dataclass(frozen=True)
class Result:
    runtime: Runtime
    model_api: str
    faults: dict[Step, list[str]]
    faults_of_the_run: list[str]

    def complaints(self) -> list[str]:
        of_steps = [f"{step.value}: {one}" for step in Step for one in self.faults[step]]
        return self.faults_of_the_run + of_steps


class Approver:
    """Says yes once the model has looked at a parked call and found it still waiting."""

    def __init__(self, lictor: host.Host, world: World) -> None:
        self.runs_before_approval: dict[Step, int | None] = {}
        self.last_reading = script.Reading(stuck="the runtime never offered the model a tool")
        self._lictor = lictor
        self._world = world

    def watch(self, conversation: Conversation) -> Move:
        reading = self.last_reading = script.read(conversation)
        statuses = [script.status_in(result) for result in reading.results[reading.step]]
        if statuses == ["pending_approval"] * 2 and reading.step not in self.runs_before_approval:
            self.runs_before_approval[reading.step] = self._world.times_run(reading.step)
            self._lictor.approve_what_waits()
        return reading.next_move


def run(runtime: Runtime) -> Result:
    logs = LOGS / runtime.folder
    logs.mkdir(parents=True)
    with TemporaryDirectory() as site:
        world = World(Path(site).resolve())
        with (
            loopback.serve(world.shop) as shop,
            host.running(world, shop, logs / "host.log") as lictor,
        ):
            approver = Approver(lictor, world)
            model = ScriptedModel(logs / "last-model-request.json", approver.watch)
            task = script.task(shop, str(world.archive))
            faults = drive(runtime, task, model, lictor, logs / "runtime.log")

        reading = approver.last_reading
        evidence = verdict.Evidence(reading, world, lictor.journal(), approver.runs_before_approval)
        faults += verdict.of_the_run(evidence)
        by_step = {step: verdict.of_step(step, evidence) for step in Step}
        return Result(runtime, model.api, by_step, faults)


def drive(
    runtime: Runtime, task: str, model: ScriptedModel, lictor: host.Host, log: Path
) -> list[str]:
    """Runs a runtime's own loop to its end, and says what was wrong with that end."""
    with TemporaryDirectory() as home, loopback.serve(model.answer) as model_url:
        environment = isolation.environment(Path(home), model_url) | {
            "LICTOR_URL": lictor.url,
            "LICTOR_TOKEN": lictor.agent_token,
            "MODEL": runtime.model,
        }
        return _launch(runtime, task, environment, log)


def _launch(runtime: Runtime, task: str, environment: dict[str, str], log: Path) -> list[str]:
    with log.open("w") as output:
        process = subprocess.Popen(
            [*runtime.command(), task],
            env=environment,
            cwd=environment["HOME"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        status = process.wait(LONGEST_RUN)
    except subprocess.TimeoutExpired:
        return [f"it had not ended after {LONGEST_RUN} seconds"]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    printed = log.read_text(errors="replace")
    if status != 0 or script.FINAL_ANSWER not in printed:
        return [f"it exited with {status} and this, not a final answer:\n{printed[-2000:]}"]
    return []
