"""HTTP clients go through the proxy with verification on, and with no setting of their own."""

import json
import random

from ..desk import Desk
from ..forge import basic
from ..mock import Mock, Request, Response
from ..policy import PRIVATE_NETWORK, WORKSPACE, credential, rule
from ..verdict import expect, holds, same

PLACEHOLDER = "lictor-placeholder-api"

# Each prints what it gets from an allowed path, then the status and the code of a refused one.
NODE = """
console.log(await (await fetch(`${process.argv[1]}/open/a`)).text());
const refused = await fetch(`${process.argv[1]}/closed`);
console.log(refused.status, (await refused.json()).code);
"""
PYTHON = """
import json, ssl, sys, urllib.error, urllib.request
assert ssl.create_default_context().verify_flags & ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(sys.argv[1] + "/open/a").read().decode())
try:
    urllib.request.urlopen(sys.argv[1] + "/closed")
except urllib.error.HTTPError as refused:
    print(refused.status, json.load(refused)["code"])
"""
OWN_SERVER = """
python3 -u -m http.server --bind 127.0.0.1 0 > log &
until address=$(grep -os 'http://127[0-9.:]*' log); do sleep 0.2; done
no_proxy=127.0.0.1 curl -fsS "$address/page"
"""


def curl_works_over_http1(desk: Desk) -> None:
    _curl(desk, "1.1", "--http1.1")


def curl_works_over_http2(desk: Desk) -> None:
    _curl(desk, "2", "--http2")


def curl_works_without_tls(desk: Desk) -> None:
    _curl(desk, "1.1", "--http1.1", tls=False)


def curl_uploads_and_downloads_a_large_file(desk: Desk) -> None:
    desk.needs("curl")
    content = random.Random(1).randbytes(3 << 20)
    (desk.workspace / "up").write_bytes(content)
    echo = desk.mock(lambda request: Response(request.body))
    desk.configure(WORKSPACE, rule("upload", "http:write", echo.url))
    desk.run("curl", "-fsS", "-T", "up", "-o", "down", f"{echo.url}/file").succeeded()
    expect([request.body for request in echo.requests] == [content], "the upload differs")
    expect((desk.workspace / "down").read_bytes() == content, "the download differs")
    desk.journal().completed(f"http:write {echo.url}/file", "upload")


def curl_works_beside_a_running_host(desk: Desk) -> None:
    desk.needs("curl")
    api = _api(desk)
    desk.serve()
    same("the body", desk.run("curl", "-fsS", f"{api.url}/open/a").succeeded(), "hello")
    desk.run("curl", "-fsS", f"{api.url}/closed").failed()
    _check(desk, api)


def curl_works_under_run_command(desk: Desk) -> None:
    desk.needs("curl")
    api = _api(desk)
    reply = desk.serve().run_command(shell=f"curl -fsS {api.url}/open/a {api.url}/closed")
    expect(reply.get("result", {}).get("stdout") == "hello", f"the reply: {reply}")
    _check(desk, api)


def a_server_inside_the_sandbox_is_reached_without_the_proxy(desk: Desk) -> None:
    desk.needs("curl", "Python 3.13")
    desk.write({"page": "hello"})
    desk.configure(WORKSPACE)
    same("the page", desk.shell(OWN_SERVER).succeeded(), "hello")
    same("refusals", desk.journal().refusals(), [])


def the_fetch_of_node_works(desk: Desk) -> None:
    desk.needs("Node with NODE_USE_ENV_PROXY")
    _program(desk, _api(desk), "node", "--input-type=module", "-e", NODE)


def the_strict_tls_checks_of_python_pass_for_a_name(desk: Desk) -> None:
    desk.needs("Python 3.13")
    _program(desk, _api(desk), "python3", "-c", PYTHON)


def the_strict_tls_checks_of_python_pass_for_an_address(desk: Desk) -> None:
    desk.needs("Python 3.13")
    _program(desk, _api(desk, "127.0.0.1"), "python3", "-c", PYTHON)


def a_placeholder_password_becomes_the_secret_only_at_the_bound_host(desk: Desk) -> None:
    desk.needs("curl")
    other = desk.mock(_hello, "other.localhost")
    onward = Response(status=302, headers={"Location": f"{other.url}/redirected"})
    bound = desk.mock(lambda _: onward, "bound.localhost")
    both = rule("both", "http:read", bound.url, other.url, more=PRIVATE_NETWORK)
    desk.configure(WORKSPACE, both, credential(bound.url))
    script = f'curl -fsS --location-trusted -u "me:$API_KEY" {bound.url}/a {other.url}/b; env'
    expect(desk.secret not in desk.shell(script).succeeded(), "the secret is in the environment")
    same("the bound host", bound.header("Authorization"), [basic("me", desk.secret)])
    same("the other host", other.header("Authorization"), [basic("me", PLACEHOLDER)] * 2)
    desk.journal().completed(f"http:read {other.url}/redirected", "both")


def _hello(request: Request) -> Response:
    return Response(b"hello")


def _api(desk: Desk, name: str = "localhost", tls: bool = True) -> Mock:
    api = desk.mock(_hello, name, tls)
    rules = [rule("open", "http:read", f"{api.url}/open/**"), rule("curl", "proc:spawn", "curl **")]
    desk.configure(WORKSPACE, *rules, credential(api.url))
    return api


def _curl(desk: Desk, version: str, flag: str, tls: bool = True) -> None:
    desk.needs("curl with HTTP/2")
    api = _api(desk, tls=tls)
    urls = [f"{api.url}/open/a", f"{api.url}/closed"]
    ran = desk.run("curl", "-sS", flag, "-w", r"\n%{http_code} %{http_version}\n", *urls)
    body, allowed, *refusal, refused = ran.succeeded().splitlines()
    same("the answers", [body, allowed, refused], ["hello", f"200 {version}", f"403 {version}"])
    same("the refusal", json.loads("".join(refusal))["code"], "permission_required")
    holds("the summary at exit", ran.stderr, f"{api.url}/closed")
    _check(desk, api)


def _program(desk: Desk, api: Mock, *command: str) -> None:
    same("the output", desk.run(*command, api.url).succeeded(), "hello\n403 permission_required")
    _check(desk, api)


def _check(desk: Desk, api: Mock) -> None:
    same("the mock saw", api.saw(), ["GET /open/a"])
    same("the credential", api.header("Authorization"), [f"Bearer {desk.secret}"])
    same("the proxy's sign-in", api.header("Proxy-Authorization"), [None])
    journal = desk.journal()
    journal.completed(f"http:read {api.url}/open/a", "open")
    same("refusals", journal.refusals(), [(f"http:read {api.url}/closed", "permission_required")])
