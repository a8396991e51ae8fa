import pytest

from harness.loopback import Response

from .clients import Messages
from .provider import REQUEST_ID, Provider
from .replies import WRITERS
from .seated import Seated

NOVELTY = {"depth": [1, 2.5, None], "seed": 2**70}


def test_unknown_fields_pass_both_ways(lictor: Seated, provider: Provider) -> None:
    whole, _ = WRITERS[lictor.api.path]({}, "Hello")
    provider.script = [Response.of(whole | {"novelty": "returned"})]

    reply = lictor.api.resource.create(**lictor.api.request("Hi"), extra_body={"novelty": NOVELTY})

    assert provider.bodies[0]["novelty"] == NOVELTY
    assert reply.novelty == "returned"


def test_a_beta_header_passes_and_another_account_does_not(
    lictor: Seated, provider: Provider
) -> None:
    provider.script = ["Hello"]
    beta = f"{lictor.api.family}-beta"
    headers = {beta: "novelty=v1", "OpenAI-Organization": "org-of-another"}

    lictor.api.ask("whole", "Hi", extra_headers=headers)

    assert provider.requests[0].headers[beta] == "novelty=v1"
    assert "org-of-another" not in str(provider.requests[0].headers)


def test_the_sdk_has_both_ids(lictor: Seated, provider: Provider) -> None:
    provider.script = ["Hello"]

    raw = lictor.api.resource.with_raw_response.create(**lictor.api.request("Hi"))

    assert raw.request_id == REQUEST_ID
    assert raw.headers["lictor-call-id"] == lictor.entries()[0].first["call_id"]


@pytest.mark.parametrize("api", [Messages])
def test_the_beta_client_works(lictor: Seated, provider: Provider) -> None:
    provider.script = ["Hello"]
    request = lictor.api.request("Hi", betas=["one", "two"], extra_query={"beta": "true"})

    reply = lictor.api.sdk.beta.messages.create(**request)

    assert reply.content[0].text == "Hello"
    assert provider.requests[0].path == "/v1/messages?beta=true"
    assert provider.requests[0].headers["anthropic-beta"] == "one,two"
