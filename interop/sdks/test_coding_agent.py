"""The Claude Agent SDK, which runs Claude Code, with the host as its provider too."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import isolation
from harness.runtimes import RUNTIMES

from .clients import Call, Messages
from .provider import Provider
from .replies import USED
from .seated import SEAT_CAP, Amounts, Seated


@pytest.mark.parametrize("api", [Messages])
def test_a_coding_agent_needs_only_the_base_url(
    lictor: Seated, provider: Provider, tmp_path: Path
) -> None:
    assert isolation.is_entered(), "a runtime is run only by `just interop`, with no network"
    (tmp_path / "workspace/note.txt").write_text("The key is under the mat.")
    (home := tmp_path / "home").mkdir()
    provider.script = [Call("toolu_1", "mcp__lictor__read_file", {"path": "note.txt"}), "Found it."]
    (runtime,) = [one for one in RUNTIMES if one.folder == "claude-agent-sdk"]
    url, token = lictor.host.url, lictor.host.agent_token
    environment = isolation.environment(home, f"{url}/anthropic") | {
        "ANTHROPIC_API_KEY": token,
        "LICTOR_URL": url,
        "LICTOR_TOKEN": token,
        "MODEL": "fast",
    }

    printed = subprocess.check_output(
        [*runtime.command(), "Read note.txt"], env=environment, cwd=home, text=True, timeout=180
    )

    assert printed.strip() == "Found it."
    assert "under the mat" in json.dumps(provider.bodies[1]["messages"])
    assert [body["max_tokens"] for body in provider.bodies] == [SEAT_CAP] * 2
    charges = [(entry.ending, entry.charge) for entry in lictor.entries()]
    assert charges == [("completed", Amounts.of(USED))] * 2
