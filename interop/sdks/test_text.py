import pytest

from .clients import MODES, Mode
from .provider import REQUEST_ID, Provider
from .replies import USED
from .seated import SEAT_CAP, Amounts, Seated

TEXT = 'Grüße, 世界 🙂 "quoted"\nand a second line'


@pytest.mark.parametrize("mode", MODES)
def test_text_arrives_and_is_charged_its_usage(
    lictor: Seated, provider: Provider, mode: Mode
) -> None:
    provider.script = [TEXT]

    answer = lictor.api.ask(mode, "Say hello ☺", cap=50)

    assert (answer.text, answer.tokens) == (TEXT, USED)
    (request,), (body,) = provider.requests, provider.bodies
    assert request.path == lictor.api.path
    assert body[lictor.api.turns_field] == [{"role": "user", "content": "Say hello ☺"}]
    assert body[lictor.api.cap_field] == 50
    (entry,) = lictor.entries()
    assert (entry.ending, entry.summary["request_id"]) == ("completed", REQUEST_ID)
    assert entry.charge == lictor.spent() == Amounts.of(USED)


def test_too_high_a_cap_is_lowered(lictor: Seated, provider: Provider) -> None:
    provider.script = [TEXT]

    lictor.api.ask("whole", "Go on for ever", cap=8000)

    assert provider.bodies[0][lictor.api.cap_field] == SEAT_CAP


def test_a_missing_cap_is_written_in(lictor: Seated, provider: Provider) -> None:
    provider.script = [TEXT]

    lictor.api.ask("whole", "Go on for ever", extra_body={lictor.api.cap_field: None})

    body = provider.bodies[0]
    assert [body[name] for name in body if name.startswith("max_")] == [SEAT_CAP]


def test_a_repeated_key_is_answered_from_the_journal(lictor: Seated, provider: Provider) -> None:
    provider.script = [TEXT]
    key = {"Idempotency-Key": "greeting"}

    answers = [lictor.api.ask("stream", "Say hello", extra_headers=key) for _ in range(2)]

    assert [answer.text for answer in answers] == [TEXT, TEXT]
    assert len(provider.requests) == 1
    assert lictor.spent() == Amounts.of(USED)
