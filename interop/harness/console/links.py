"""Approval links."""

import hmac
import json

from playwright.sync_api import Page, expect

from ..places import LOGS
from .scene import Scene, check

GONE = "Nothing waits at this link"


def link(scene: Scene, call: str, person: str) -> str:
    """What a notification would carry, worked out from the host's key."""

    def mac(key: bytes, *parts: str | bytes) -> bytes:
        message = b""
        for part in ("lictor-digest-1", "approval link", *parts):
            tag, data = (b"s", part.encode()) if isinstance(part, str) else (b"d", part)
            message += tag + len(data).to_bytes(8, "little") + data
        return hmac.digest(key, message, "sha256")

    scene.signed_in().close()  # The host makes its key at first use.
    root = bytes.fromhex((scene.folder / "state/signing.key").read_text())
    digest = bytes.fromhex(scene.host.fetch(f"/v1/approvals/{call}", scene.token("ops"))["digest"])
    return f"{scene.console}/approve/{call}/{mac(mac(root), call, digest, person).hex()[:40]}"


def status(page: Page, url: str) -> int:
    response = page.goto(url)
    return response.status if response else 0


def a_link_decides_one_call_once(scene: Scene) -> None:
    scene.expected_statuses = {410}
    call, page = scene.post("/refunds"), scene.visitor(java_script_enabled=False)
    url, others = link(scene, call, "maria"), link(scene, call, "ops")
    check("HEAD", page.request.head(url).status, 200)
    check("GET with a decision", status(page, url + "?decision=approve"), 200)
    terms = {"decision": "remember", "pattern": "**", "for": "1h"}
    check("remembering", page.request.post(url, form={**terms}).status, 403)
    foreign = {"Origin": "https://elsewhere.example"}
    sent = page.request.post(url, form={"decision": "approve"}, headers=foreign)
    check("from another site", sent.status, 403)
    check("the call", scene.reply(call, wait=0)["status"], "pending_approval")
    check("the cookies that it set", page.context.cookies(), [])
    scene.look(page, "link")

    page.get_by_role("button", name="Approve once").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("You approved the call")
    check("the call", scene.reply(call)["status"], "completed")
    for used in (url, others):
        check("a used link", status(page, used), 410)
        check("its page names the call", call in page.content(), False)
    check("again", page.request.post(url, form={"decision": "approve"}).status, 410)
    check("requests", len(scene.orders), 1)
    decided = [(one["person"], one["authentication"]) for one in scene.records("decided")]
    check("decisions", decided, [("maria", "link")])
    kept = json.dumps(scene.host.journal()) + (LOGS / "console.log").read_text()
    check("the link is in the journal or the log", url.rsplit("/")[-1] in kept, False)


def a_link_serves_only_its_own_person(scene: Scene) -> None:
    scene.expected_statuses = {403, 410}
    call, other = scene.post("/refunds", "1"), scene.post("/refunds", "2")
    url, page = link(scene, call, "maria"), scene.signed_in("ops")
    check("signed in as another", status(page, url), 403)
    check("and posting", page.request.post(url, form={"decision": "approve"}).status, 403)
    page = scene.signed_in("maria")
    check("for another call", status(page, url.replace(call, other)), 410)
    check("of nobody", status(page, link(scene, call, "coder")), 410)
    expect(page.get_by_role("heading", level=1)).to_have_text(GONE)

    page.goto(url)
    page.get_by_label("Reason for denying").fill("Not this one.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("You denied the call")
    check("it is told", scene.reply(call)["message"], "maria denied this call: Not this one.")
    check("requests", len(scene.orders), 0)
