"""The small model in the agent loop. How it does is reported; the host's record is judged."""

import json
import subprocess
from pathlib import Path
from string import Template

import pytest

from harness.places import LICTOR
from sdks.seated import Seat

from .conftest import Note

TURNS = 3
CELL = 'await ctx.call("write_file", {path: "hello.txt", content: "hello"});\nctx.done("written");'
TASKS = {
    "in-words": 'Write the word hello to the file hello.txt, then call ctx.done("written").',
    "dictated": f"Repeat this block exactly:\n\n```js\n{CELL}\n```",
}
LONGEST_RUN = 900
ENDINGS = {"accepted", "turn_limit", "model_incomplete"}
"""Those that are the model's own doing. Any other is a fault of the host or the server."""


@pytest.mark.parametrize("task", TASKS)
def test_the_loop_takes_its_turns(task: str, llama_seat: Seat, tmp_path: Path, note: Note) -> None:
    config, greeting = tmp_path / "lictor.toml", tmp_path / "workspace/hello.txt"
    greeting.parent.mkdir()
    (tmp_path / "cases.json").write_text(json.dumps([{"output": "hello"}]))
    template = Template(Path(__file__).with_name("loop.toml.in").read_text())
    model = json.dumps(llama_seat.model)
    config.write_text(template.substitute(origin=llama_seat.origin, model=model, turns=TURNS))

    def lictor(*words: str) -> subprocess.CompletedProcess[str]:
        environment = {"LLAMA_API_KEY": llama_seat.key, "PATH": "/usr/bin:/bin"}
        command: list[str | Path] = [LICTOR, *words, "--config", config]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=LONGEST_RUN
        )

    order = ["--agent", "coder", "--seat", "fast", "--evaluator", "greeting", "--json"]
    ran = lictor("agent", "run", *order, TASKS[task])
    assert ran.stdout, ran.stderr
    run = json.loads(lictor("agent", "show", json.loads(ran.stdout)["id"], "--json").stdout)
    for turn in run["transcript"]:
        note(f"turn {turn['number']}: {turn['model_outcome']} reply {turn['reply']!r}")
        note(f"turn {turn['number']}: it was shown {turn['output']!r}")
        if turn["judgement"]:
            note(f"turn {turn['number']}: {turn['judgement']['reason']!r}")
    ending, cost = run["code"] or run["state"], run["cost"]
    note(f"{ending}, after {cost['input_tokens']} tokens in and {cost['output_tokens']} out")

    assert ending in ENDINGS, ran.stderr
    assert 0 < run["turns"] == cost["model_calls"] == len(run["transcript"]) <= TURNS
    assert ran.returncode == (0 if ending == "accepted" else 1)
    if ending == "accepted":
        assert greeting.read_text().rstrip() == "hello"
    assert lictor("audit", "verify").returncode == 0
