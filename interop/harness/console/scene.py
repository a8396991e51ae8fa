"""A fresh host with a shop behind it, and the browsers that visit it."""

import secrets
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, expect

from .. import loopback
from ..host import Host, serving
from ..places import LOGS

WIDTHS = {"phone": 360, "desktop": 1200}


def check(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"{what}: wanted {wanted!r}, found {found!r}")


@dataclass
class Scene:
    browser: Browser
    device: str
    folder: Path
    host: Host
    shop: str
    issuer: str
    orders: list[loopback.Request]
    cleanup: ExitStack
    complaints: list[str] = field(default_factory=list)
    # Chromium logs each response that is not a success, and some trials ask for those.
    expected_statuses: set[int] = field(default_factory=set)

    @property
    def console(self) -> str:
        """By name, as passkeys need."""
        return self.host.url.replace("127.0.0.1", "localhost") + "/console"

    def visitor(self, **options: Any) -> Page:
        """A browser of its own, with no cookies."""
        is_phone = self.device == "phone"
        context = self.browser.new_context(
            viewport={"width": WIDTHS[self.device], "height": 760},
            is_mobile=is_phone,
            has_touch=is_phone,
            reduced_motion="reduce",
            **options,
        )
        self.cleanup.callback(context.close)
        page = context.new_page()
        page.on("console", self._hear)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("dialog", lambda dialog: self.complaints.append(f"a dialog: {dialog.message}"))
        return page

    def signed_in(self, person: str = "ops", **options: Any) -> Page:
        page = self.visitor(**options)
        page.goto(self.console)
        page.get_by_label("Your token").fill(self.token(person))
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Inbox")
        return page

    def token(self, person: str) -> str:
        return (self.folder / f"state/tokens/person-{person}.token").read_text().strip()

    def call(self, tool: str, **arguments: Any) -> str:
        reply = self.host.fetch(f"/v1/agent/tools/{tool}", self.host.agent_token, arguments)
        return str(reply["call_id"])

    def post(self, path: str, body: str = '{"order": 1042, "amount": "38.50"}') -> str:
        headers = {"Content-Type": "application/json"}
        return self.call(
            "http_request", url=self.shop + path, method="POST", headers=headers, body=body
        )

    def reply(self, call: str, wait: int = 20) -> Any:
        return self.host.fetch(f"/v1/calls/{call}?wait={wait}", self.host.agent_token)

    def records(self, kind: str) -> list[dict[str, Any]]:
        return [record for record in self.host.journal() if record["kind"] == kind]

    def look(self, page: Page, name: str) -> None:
        """Keeps a picture of the page, which must not scroll sideways."""
        page.screenshot(path=LOGS / f"console-{name}-{self.device}.png", full_page=True)
        width = page.evaluate("document.documentElement.scrollWidth")
        check(f"the width of {name}", width, WIDTHS[self.device])

    def _hear(self, message: ConsoleMessage) -> None:
        if message.type == "error" and not any(
            f"responded with a status of {status}" in message.text
            for status in self.expected_statuses
        ):
            self.complaints.append(f"{message.text} at {message.location['url']}")


def card(page: Page, call: str) -> Locator:
    return page.locator("article", has_text=call)


@contextmanager
def staged(browser: Browser, device: str) -> Iterator[Scene]:
    orders: list[loopback.Request] = []

    def take(request: loopback.Request) -> loopback.Response:
        if request.path.endswith("/hang-up"):
            raise SystemExit  # Ends this request's thread, and so its connection, unanswered.
        orders.append(request)
        return loopback.Response.of({"ok": True})

    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        shop = cleanup.enter_context(loopback.serve(take))
        # Bound and never listening, so that the port is the provider's once it starts.
        reserved = cleanup.enter_context(socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        issuer = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        (folder / "workspace/src").mkdir(parents=True)
        (folder / "client.secret").write_text(secrets.token_hex(24))
        template = Template(Path(__file__).with_name("lictor.toml.in").read_text())
        config = folder / "lictor.toml"
        config.write_text(template.substitute(shop=shop, issuer=issuer))
        host = cleanup.enter_context(serving(config, LOGS / "console.log"))
        scene = Scene(browser, device, folder, host, shop, issuer, orders, cleanup)
        yield scene
        check("what the browser complained of", scene.complaints, [])
