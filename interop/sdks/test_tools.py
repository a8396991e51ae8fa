import json

import pytest

from .clients import Call, Mode
from .provider import Provider
from .replies import USED
from .seated import Amounts, Seated

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
CALL = Call("call_1", "weather", {"city": "Zürich"})


@pytest.mark.parametrize("mode", ["whole", "helper"])
def test_a_tool_call_and_its_result_make_the_round_trip(
    lictor: Seated, provider: Provider, mode: Mode
) -> None:
    provider.script = [CALL, "Take a coat."]
    api, question = lictor.api, {"role": "user", "content": "Do I need a coat?"}
    tools, result = [api.tool("weather", SCHEMA)], api.tool_result(CALL, "3 degrees")

    first = api.ask(mode, [question], tools=tools)
    second = api.ask(mode, [question, *first.turn, result], tools=tools)

    assert first.calls == [CALL]
    assert (second.text, second.calls) == ("Take a coat.", [])
    assert [body["tools"] for body in provider.bodies] == [tools, tools]
    asked, called, answered = provider.bodies[1][api.turns_field]
    assert (asked, answered) == (question, result)
    assert CALL.id in json.dumps(called)
    charges = [(entry.ending, entry.charge) for entry in lictor.entries()]
    assert charges == [("completed", Amounts.of(USED))] * 2
    assert lictor.spent().usd == 2 * Amounts.of(USED).usd
