"""An HTTPS server on loopback that remembers what it was sent."""

import json
import ssl
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedIOBase
from pathlib import Path

from .toolbox import PATIENCE, outside

NAMES = "DNS:localhost,DNS:forge.localhost,DNS:bound.localhost,DNS:other.localhost,IP:127.0.0.1"


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Response:
    body: bytes | Iterable[bytes] = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # After a 101, this has the connection.
    converse: Callable[[BufferedIOBase, BufferedIOBase], None] | None = None

    @staticmethod
    def of(value: object, content_type: str = "application/json") -> "Response":
        return Response(json.dumps(value).encode(), headers={"Content-Type": content_type})


NOT_FOUND = Response(status=404)
Answer = Callable[[Request], Response]


@dataclass(frozen=True)
class Mock:
    url: str
    requests: list[Request]

    def saw(self) -> list[str]:
        return [f"{request.method} {request.target}" for request in self.requests]

    def header(self, name: str) -> list[str | None]:
        return [request.headers[name] for request in self.requests]


def make_certificates(folder: Path) -> None:
    """The mocks' authority, for `extra_ca`, and one certificate for them all."""
    make = ["openssl", "req", "-x509", "-nodes", "-days", "2"]
    make += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    outside(*make, "-subj", "/CN=Mocks", "-keyout", "ca.key", "-out", "ca.pem", cwd=folder)
    make += ["-CA", "ca.pem", "-CAkey", "ca.key", "-subj", "/CN=mock"]
    make += ["-addext", f"subjectAltName={NAMES}", "-addext", "basicConstraints=CA:FALSE"]
    outside(*make, "-keyout", "mock.key", "-out", "mock.pem", cwd=folder)


@contextmanager
def serve(answer: Answer, certificates: Path | None, name: str) -> Iterator[Mock]:
    """Without certificates it speaks plain HTTP."""
    requests: list[Request] = []

    class Handler(_Handler):
        def respond(self, request: Request) -> Response:
            requests.append(request)
            return answer(request)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificates:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificates / "mock.pem", certificates / "mock.key")
            server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
        try:
            scheme = "https" if certificates else "http"
            yield Mock(f"{scheme}://{name}:{server.server_port}", requests)
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = PATIENCE

    def respond(self, request: Request) -> Response:
        raise NotImplementedError

    def handle(self) -> None:
        # The proxy drops its connections when it exits. A body that is cut short is no request.
        with suppress(ConnectionError, ssl.SSLError, EOFError):
            super().handle()

    def do_GET(self) -> None:
        response = self.respond(Request(self.command, self.path, self.headers, self._body()))
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if response.converse:
            self.end_headers()
            response.converse(self.rfile, self.wfile)
            self.close_connection = True
        elif isinstance(response.body, bytes):
            self.send_header("Content-Length", str(len(response.body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else response.body)
        else:
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            for chunk in response.body:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET

    def _body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while line := self.rfile.readline():
            chunks.append(self.rfile.read(int(line, 16) + 2)[:-2])
            if not chunks[-1]:
                return b"".join(chunks)
        raise EOFError

    def log_message(self, format: str, *args: object) -> None:
        """Requests are judged, not logged."""
