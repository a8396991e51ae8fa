"""A test of an API runs for each: against llama.cpp, and behind the gate against the provider."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from sdks.clients import APIS, Api
from sdks.seated import Seat, Seated, seated

from . import llama
from .gate import paid_seat

TOKEN_LIMIT = 400
"""For each test's host. It bounds what a run can spend at a real provider."""

Note = Callable[[str], None]
_notes: list[str] = []


@pytest.fixture(scope="session")
def llama_seat() -> Iterator[Seat]:
    with llama.serving() as seat:
        yield seat


@pytest.fixture(params=APIS)
def api(request: pytest.FixtureRequest) -> type[Api]:
    chosen: type[Api] = request.param
    return chosen


@pytest.fixture(params=["llama", "provider"])
def seat(request: pytest.FixtureRequest, api: type[Api]) -> Seat:
    if request.param == "provider":
        return paid_seat(api.family, os.environ)
    local: Seat = request.getfixturevalue("llama_seat")
    return local


@pytest.fixture
def lictor(api: type[Api], seat: Seat, tmp_path: Path) -> Iterator[Seated]:
    with seated(api, seat, tmp_path, TOKEN_LIMIT) as lictor:
        yield lictor


@pytest.fixture
def note(request: pytest.FixtureRequest) -> Note:
    """Adds a line to the report, whether or not the test goes on to pass."""
    return lambda line: _notes.append(f"{request.node.callspec.id:30} {line}")


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if _notes:
        terminalreporter.section("what happened")
        terminalreporter.line("\n".join(_notes))
