import anthropic
import openai
import pytest

from harness.loopback import Response

from .provider import Provider
from .seated import NOTHING, Seated


def test_the_models_are_the_seats_that_the_agent_may_use(
    lictor: Seated, provider: Provider
) -> None:
    models = lictor.api.sdk.models

    assert [model.id for model in models.list()] == ["fast"]
    assert models.retrieve("fast").id == "fast"
    with pytest.raises((openai.NotFoundError, anthropic.NotFoundError)):
        models.retrieve("reserved")
    assert not provider.requests


def test_counting_tokens_costs_nothing(lictor: Seated, provider: Provider) -> None:
    provider.script = [Response.of({"input_tokens": 42})]
    sdk, turns = lictor.api.sdk, [{"role": "user", "content": "How long is this?"}]

    if lictor.api.family == "openai":
        path, field = "/v1/responses/input_tokens", "input"
        count = sdk.responses.input_tokens.count(model="fast", input=turns)
    else:
        path, field = "/v1/messages/count_tokens", "messages"
        count = sdk.messages.count_tokens(model="fast", messages=turns)

    assert count.input_tokens == 42
    assert provider.requests[0].path == path
    assert provider.bodies[0].keys() == {"model", field}
    assert lictor.spent() == NOTHING
