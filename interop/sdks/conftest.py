"""Each test has a host and a provider of its own, and runs once for each API."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import loopback

from .clients import APIS, Api
from .provider import KEY, Provider
from .replies import MODEL
from .seated import Seat, Seated, seated


@pytest.fixture(params=APIS)
def api(request: pytest.FixtureRequest) -> type[Api]:
    chosen: type[Api] = request.param
    return chosen


@pytest.fixture
def token_limit() -> int:
    return 1_000_000


@pytest.fixture
def provider() -> Provider:
    return Provider()


@pytest.fixture
def lictor(
    api: type[Api], provider: Provider, token_limit: int, tmp_path: Path
) -> Iterator[Seated]:
    """Afterwards, it checks what must hold of every request that the provider got."""
    with (
        loopback.serve(provider.answer) as origin,
        seated(api, Seat(origin, MODEL, KEY), tmp_path, token_limit) as lictor,
    ):
        yield lictor
        assert KEY not in str(lictor.host.journal())
    expected = (f"Bearer {KEY}", None) if api.family == "openai" else (None, KEY)
    for request, body in zip(provider.requests, provider.bodies, strict=True):
        assert (request.headers["Authorization"], request.headers["x-api-key"]) == expected
        assert lictor.host.agent_token not in f"{request.path} {request.headers} {body}"
        assert body["model"] == MODEL
    assert not provider.script, "the provider was not asked for all of its script"
