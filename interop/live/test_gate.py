"""No test here calls a provider. `just interop` runs them, where there is no network."""

import re
import subprocess
import sys

import pytest

from harness import isolation
from harness.places import INTEROP

from .gate import SWITCH, paid_seat

ALL_BUT_THE_SWITCH = {
    "OPENAI_API_KEY": "dummy-openai-key",
    "ANTHROPIC_API_KEY": "dummy-anthropic-key",
    "LICTOR_LIVE_OPENAI_MODEL": "some-model",
    "LICTOR_LIVE_ANTHROPIC_MODEL": "some-model",
    "CI": "true",
}


@pytest.mark.parametrize("value", ["", "0", "true", "yes", "11"])
def test_only_1_opens_the_gate(value: str) -> None:
    with pytest.raises(pytest.skip.Exception, match=SWITCH):
        paid_seat("openai", ALL_BUT_THE_SWITCH | {SWITCH: value})


def test_an_open_gate_gives_the_seat() -> None:
    seat = paid_seat("anthropic", ALL_BUT_THE_SWITCH | {SWITCH: "1"})

    assert (seat.model, seat.key) == ("some-model", "dummy-anthropic-key")


def test_keys_in_the_environment_turn_on_no_test() -> None:
    assert isolation.is_entered(), "a broken gate must have no network to reach"
    pytest_command = [sys.executable, "-B", "-m", "pytest", "-q", "-rs"]

    printed = subprocess.check_output(
        [*pytest_command, "live/test_models.py", "-k", "provider"],
        cwd=INTEROP,
        env=ALL_BUT_THE_SWITCH,
        text=True,
        timeout=180,
    )

    assert re.match(r"\d+ skipped, \d+ deselected in ", printed.splitlines()[-1])
    reasons = [line for line in printed.splitlines() if line.startswith("SKIPPED")]
    assert reasons and all(SWITCH in reason for reason in reasons)
