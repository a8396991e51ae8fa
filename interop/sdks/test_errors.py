"""The SDKs keep their default of two retries, unless a test says otherwise."""

from typing import Any

import pytest

from .clients import STATUS_ERRORS, Api, Mode
from .provider import KEY, Provider, error
from .replies import USED
from .seated import NOTHING, Amounts, Seated

both_modes = pytest.mark.parametrize("mode", ["whole", "stream"])


def _raised(api: Api, mode: Mode = "whole", **more: Any) -> Any:
    with pytest.raises(STATUS_ERRORS) as raised:
        api.ask(mode, "Hi", **more)
    return raised.value


def _details(raised: Any) -> Any:
    return raised.response.json()["error"]


@both_modes
def test_a_providers_400_arrives_and_costs_nothing(
    lictor: Seated, provider: Provider, mode: Mode
) -> None:
    provider.script = [error(400, f"No such setting for {KEY}.")]

    raised = _raised(lictor.api, mode)

    assert type(raised).__name__ == "BadRequestError"
    assert _details(raised)["message"] == "No such setting for [redacted]."
    assert [entry.ending for entry in lictor.entries()] == ["provider_rejected"]
    assert lictor.spent() == NOTHING


@both_modes
def test_the_host_waits_out_a_429(lictor: Seated, provider: Provider, mode: Mode) -> None:
    provider.script = [error(429, "Slow down.", {"Retry-After": "1"}), "Hello"]
    lictor.api.sdk.max_retries = 0

    assert lictor.api.ask(mode, "Hi").text == "Hello"

    assert provider.times[1] - provider.times[0] >= 1
    charges = [(entry.ending, entry.charge) for entry in lictor.entries()]
    assert charges == [("provider_busy", NOTHING), ("completed", Amounts.of(USED))]
    assert lictor.spent() == Amounts.of(USED)


def test_a_429_that_is_too_long_to_wait_for_arrives(lictor: Seated, provider: Provider) -> None:
    provider.script = [error(429, "Come back later.", {"Retry-After": "3600"})]
    lictor.api.sdk.max_retries = 0

    raised = _raised(lictor.api)

    assert type(raised).__name__ == "RateLimitError"
    assert raised.response.headers["Retry-After"] == "3600"
    assert lictor.spent() == NOTHING


@both_modes
@pytest.mark.parametrize("token_limit", [100])
def test_a_budget_refusal_is_not_retried(lictor: Seated, provider: Provider, mode: Mode) -> None:
    raised = _raised(lictor.api, mode)

    assert type(raised).__name__ == "PermissionDeniedError"
    assert _details(raised)["code"] == "budget_exceeded"
    assert "100 tokens left" in str(raised)
    assert raised.request.headers["x-stainless-retry-count"] == "0"
    (entry,) = lictor.entries()
    assert (entry.ending, entry.last["call_id"]) == ("budget_exceeded", _details(raised)["call_id"])
    assert not provider.requests
    assert lictor.spent() == NOTHING


def test_other_refusals_are_the_sdks_own_errors(lictor: Seated, provider: Provider) -> None:
    unknown, forbidden = _raised(lictor.api, model="none"), _raised(lictor.api, model="reserved")
    lictor.api.sdk.api_key = "not-a-token"
    stranger = _raised(lictor.api)

    kinds = [type(raised).__name__ for raised in (unknown, forbidden, stranger)]
    assert kinds == ["NotFoundError", "PermissionDeniedError", "AuthenticationError"]
    assert not provider.requests
