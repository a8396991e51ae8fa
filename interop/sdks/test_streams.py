import anthropic
import openai
import pytest

from .clients import Mode
from .provider import BreaksOff, Provider
from .replies import USED, WRITERS
from .seated import Amounts, Seated

TEXT = "One, two, three, four, five, six, seven, eight."


def test_the_sdk_gets_the_events_that_it_would_get_from_the_provider(
    lictor: Seated, provider: Provider
) -> None:
    """The usage that the host asked a chat completion for is charged, and is not among them."""
    provider.script = [TEXT]
    request = lictor.api.request("Count", stream=True)

    events = [event.to_dict() for event in lictor.api.resource.create(**request)]

    assert events == WRITERS[lictor.api.path](request, TEXT)[1]
    assert lictor.spent() == Amounts.of(USED)


@pytest.mark.parametrize("mode", ["stream", "helper"])
@pytest.mark.parametrize("cleanly", [True, False], ids=["ended", "cut"])
def test_a_broken_stream_raises_and_is_charged_its_hold(
    lictor: Seated, provider: Provider, mode: Mode, cleanly: bool
) -> None:
    provider.script = [BreaksOff(TEXT, cleanly)]

    with pytest.raises((openai.APIError, anthropic.APIError), match="stream failed"):
        lictor.api.ask(mode, "Count")

    (entry,) = lictor.entries()
    assert (entry.ending, entry.last["estimate"]) == ("unknown", True)
    assert entry.hold == entry.charge == lictor.spent()
    assert entry.charge.tokens > 50
