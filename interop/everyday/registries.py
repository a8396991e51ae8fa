"""Package registries that hold one package each, in the layout of the public ones."""

import gzip
import hashlib
import io
import json
import tarfile
import zipfile
from base64 import b64encode

from .mock import NOT_FOUND, Answer, Request, Response

WHEEL_PATH = "/packages/ab/cd/greeting-1.0-py3-none-any.whl"
TARBALL_PATH = "/@acme/greeting/-/greeting-1.0.0.tgz"
AUDIT_PATH = "/-/npm/v1/security/advisories/bulk"
CRATE_PATH = "/crates/greeting/1.0.0/download"


def _wheel() -> bytes:
    files = {
        "greeting.py": 'TEXT = "hello from a wheel"\n',
        "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        "greeting-1.0.dist-info/WHEEL": (
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        ),
    }
    record = "greeting-1.0.dist-info/RECORD"
    files[record] = "".join(f"{name},,\n" for name in [*files, record])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def _tarball(folder: str, files: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


WHEEL = _wheel()
TARBALL = _tarball(
    "package",
    {
        "package.json": '{"name": "@acme/greeting", "version": "1.0.0"}',
        "index.js": 'module.exports = "hello from npm";',
    },
)
CRATE = _tarball(
    "greeting-1.0.0",
    {
        "Cargo.toml": '[package]\nname = "greeting"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": 'pub const TEXT: &str = "hello from a crate";',
    },
)


def _index_page(request: Request, body: str, content_type: str) -> Response:
    """Compressed where the client allows it, as the public registries do."""
    headers = {"Content-Type": content_type}
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return Response(body.encode(), headers=headers)
    return Response(gzip.compress(body.encode()), headers={**headers, "Content-Encoding": "gzip"})


def file_host(request: Request) -> Response:
    content = {WHEEL_PATH: WHEEL, CRATE_PATH: CRATE}.get(request.target)
    return Response(content) if content else NOT_FOUND


def python_index(files: str) -> Answer:
    link = f"{files}{WHEEL_PATH}#sha256={hashlib.sha256(WHEEL).hexdigest()}"
    page = f'<!DOCTYPE html><a href="{link}">{WHEEL_PATH.rpartition("/")[2]}</a>'

    def answer(request: Request) -> Response:
        is_known = request.target == "/simple/greeting/"
        return _index_page(request, page, "text/html") if is_known else NOT_FOUND

    return answer


def crate_index(files: str) -> Answer:
    checksum = hashlib.sha256(CRATE).hexdigest()
    entry = {"name": "greeting", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum}
    pages = {"/config.json": {"dl": f"{files}/crates"}, "/gr/ee/greeting": entry}

    def answer(request: Request) -> Response:
        page = pages.get(request.target)
        return _index_page(request, json.dumps(page), "text/plain") if page else NOT_FOUND

    return answer


def npm_registry(request: Request) -> Response:
    """It would accept a publication, and it would tell who is signed in."""
    if request.method != "GET" or request.target.startswith("/-/"):
        return Response.of({})
    if request.target == TARBALL_PATH:
        return Response(TARBALL)
    if request.target.lower() != "/@acme%2fgreeting":
        return NOT_FOUND
    dist = {
        "tarball": f"https://{request.headers['Host']}{TARBALL_PATH}",
        "integrity": f"sha512-{b64encode(hashlib.sha512(TARBALL).digest()).decode()}",
    }
    versions = {"1.0.0": {"name": "@acme/greeting", "version": "1.0.0", "dist": dist}}
    document = {"name": "@acme/greeting", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    return _index_page(request, json.dumps(document), "application/json")
