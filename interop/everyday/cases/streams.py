"""Answers that stay open: nothing is held back, in either direction."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator
from io import BufferedIOBase

from ..desk import Desk
from ..mock import Request, Response
from ..policy import WORKSPACE, credential, rule
from ..processes import eventually
from ..verdict import same

EVENTS = 5
# From RFC 6455.
ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
FINAL, TEXT, CLOSE = 0x80, 0x1, 0x8

# Each sends a word, and the next once it has the answer.
NODE = """
const socket = new WebSocket(process.argv[1]), words = ["one", "two"];
socket.onopen = () => socket.send(words.shift());
socket.onmessage = ({ data }) => {
  console.log(data);
  words.length ? socket.send(words.shift()) : socket.close(1000);
};
socket.onerror = (event) => console.error(event.error ?? event.message);
socket.onclose = ({ code }) => console.log(code);
"""
# The threaded client sets a timeout while it reads, and then sometimes misses the closing message.
PYTHON = """
import asyncio, sys
from websockets.asyncio.client import connect
async def talk():
    async with connect(sys.argv[1], open_timeout=120, close_timeout=120) as socket:
        for word in ["one", "two"]:
            await socket.send(word)
            print(await socket.recv())
    print(socket.close_code)
asyncio.run(talk())
"""


def events_arrive_in_lock_step_over_http1(desk: Desk) -> None:
    _lock_step(desk, "--http1.1")


def events_arrive_in_lock_step_over_http2(desk: Desk) -> None:
    _lock_step(desk, "--http2")


def a_websocket_of_node_has_the_credential_on_its_handshake(desk: Desk) -> None:
    desk.needs("Node with NODE_USE_ENV_PROXY")
    _websocket(desk, "node", "-e", NODE)


def a_websocket_of_python_has_the_credential_on_its_handshake(desk: Desk) -> None:
    desk.needs("websockets")
    _websocket(desk, "python3", "-c", PYTHON)


def _lock_step(desk: Desk, flag: str) -> None:
    desk.needs("curl with HTTP/2")
    desk.write({"seen": ""})
    seen = desk.workspace / "seen"
    sent = [f"data: {number}\n\n" for number in range(EVENTS)]

    def events() -> Iterator[bytes]:
        for event in sent:
            yield event.encode()
            eventually("the client had the event", lambda: seen.read_text().endswith(event))  # noqa: B023

    api = desk.mock(lambda _: Response(events(), headers={"Content-Type": "text/event-stream"}))
    # With a credential the answer is searched for it, which must not delay an event.
    desk.configure(WORKSPACE, rule("events", "http:read", api.url), credential(api.url))
    desk.run("curl", "-fsS", "--no-buffer", flag, "-o", "seen", f"{api.url}/events").succeeded()
    same("the events", seen.read_text(), "".join(sent))
    same("the mock saw", api.saw(), ["GET /events"])
    desk.journal().completed(f"http:read {api.url}/events", "events")


def _websocket(desk: Desk, *command: str) -> None:
    api = desk.mock(_accept)
    desk.configure(WORKSPACE, rule("chat", "http:*", f"{api.url}/chat"), credential(api.url))
    ran = desk.run(*command, f"{api.url.replace('https', 'wss')}/chat")
    same(f"the answers ({ran.stderr})", ran.succeeded().split(), ["ONE", "TWO", "1000"])
    same("the handshake", api.header("Authorization"), [f"Bearer {desk.secret}"])
    desk.journal().completed(f"http:write {api.url}/chat", "chat")


def _accept(request: Request) -> Response:
    proof = hashlib.sha1(f"{request.headers['Sec-WebSocket-Key']}{ACCEPT_SUFFIX}".encode()).digest()
    headers = {"Connection": "Upgrade", "Upgrade": "websocket"}
    headers["Sec-WebSocket-Accept"] = b64encode(proof).decode()
    return Response(status=101, headers=headers, converse=_shout)


def _shout(incoming: BufferedIOBase, outgoing: BufferedIOBase) -> None:
    """Answers short text frames in capitals, until the closing one."""
    while head := incoming.read(6):
        kind, size, mask = head[0] & 0xF, head[1] & 0x7F, head[2:]
        data = bytes(byte ^ mask[place % 4] for place, byte in enumerate(incoming.read(size)))
        if kind == TEXT:
            outgoing.write(bytes([FINAL | TEXT, size]) + data.upper())
        elif kind == CLOSE:
            outgoing.write(bytes([FINAL | CLOSE, size]) + data)
            return
