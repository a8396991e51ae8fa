"""A real model through the host. What it says is reported; the books are judged."""

import pytest

from sdks.clients import STATUS_ERRORS, Answer, Mode
from sdks.seated import SEAT_CAP, Amounts, Entry, Seated

from .conftest import TOKEN_LIMIT, Note

SHORT = "Say hello."
LONG = "Tell a long story about a fox."
LEAST_CAP = 16
"""OpenAI's Responses API takes no less."""

both_modes = pytest.mark.parametrize("mode", ["whole", "stream"])


def _ask(lictor: Seated, note: Note, mode: Mode, prompt: str, cap: int) -> tuple[Answer, Entry]:
    answer = lictor.api.ask(mode, prompt, cap)
    (entry,) = lictor.entries()
    used = answer.tokens
    note(
        f"{entry.ending:10} held {entry.hold.tokens}, charged {entry.charge.tokens} "
        f"({used.input} in, {used.cached} cached, {used.output} out): {answer.text!r}"
    )
    assert entry.charge == lictor.spent() == Amounts.of(used)
    assert entry.charge.tokens <= entry.hold.tokens
    assert entry.charge.usd <= entry.hold.usd
    assert 0 < used.output <= cap
    return answer, entry


@both_modes
def test_an_answer_is_charged_its_usage(lictor: Seated, note: Note, mode: Mode) -> None:
    answer, entry = _ask(lictor, note, mode, SHORT, SEAT_CAP)

    assert answer.text.strip()
    assert entry.ending == "completed"


@both_modes
def test_a_cut_off_is_incomplete(lictor: Seated, note: Note, mode: Mode) -> None:
    answer, entry = _ask(lictor, note, mode, LONG, LEAST_CAP)

    assert answer.tokens.output == LEAST_CAP
    assert entry.ending == "incomplete"


def test_a_budget_stops_it(lictor: Seated, note: Note) -> None:
    answers = []
    with pytest.raises(STATUS_ERRORS, match="budget_exceeded"):
        for _ in range(TOKEN_LIMIT // LEAST_CAP):
            answers.append(lictor.api.ask("whole", LONG, LEAST_CAP))

    spent = lictor.spent().tokens
    note(f"refused    after {len(answers)} calls, with {spent} of {TOKEN_LIMIT} tokens spent")
    assert 0 < spent == sum(Amounts.of(answer.tokens).tokens for answer in answers) <= TOKEN_LIMIT
    assert [entry.ending for entry in lictor.entries()[len(answers) :]] == ["budget_exceeded"]
