"""Decides whether a real provider may be called, and how."""

from collections.abc import Mapping

import pytest

from sdks.seated import Seat

SWITCH = "LICTOR_LIVE_MODEL_TESTS"
ORIGINS = {"openai": "https://api.openai.com", "anthropic": "https://api.anthropic.com"}


def paid_seat(family: str, environment: Mapping[str, str]) -> Seat:
    """The only way to a real provider. It skips the test unless the switch is exactly 1."""
    __tracebackhide__ = True  # A traceback would print the environment, keys and all.
    if environment.get(SWITCH) != "1":
        pytest.skip(f"it would spend a provider's quota; {SWITCH}=1 allows that")
    key, model = f"{family.upper()}_API_KEY", f"LICTOR_LIVE_{family.upper()}_MODEL"
    if not environment.get(model):
        pytest.skip(f"{model} names no model")
    if not environment.get(key):
        pytest.fail(f"{model} is set, so {key} must be too")
    return Seat(ORIGINS[family], environment[model], environment[key])
