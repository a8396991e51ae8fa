"""Passkeys, with Chromium's virtual authenticators."""

import json
import subprocess
from collections.abc import Callable
from urllib.parse import parse_qsl

from playwright.sync_api import Locator, Page, Route, expect

from ..host import PATIENCE
from ..places import LICTOR
from .links import link
from .scene import Scene, card, check

SIGN = "Approve with passkey"


def plug_in(page: Page, transport: str = "internal") -> Callable[[], object]:
    """Gives the browser an authenticator, and a way to take it out again."""
    session = page.context.new_cdp_session(page)
    session.send("WebAuthn.enable")
    abilities = {"hasResidentKey": True, "hasUserVerification": True, "isUserVerified": True}
    options = {"protocol": "ctap2", "transport": transport, **abilities}
    added = session.send("WebAuthn.addVirtualAuthenticator", {"options": options})
    return lambda: session.send("WebAuthn.removeVirtualAuthenticator", added)


def enrol(scene: Scene, page: Page, name: str) -> None:
    page.goto(f"{scene.console}/account")
    page.get_by_label("A name for the passkey").fill(name)
    page.get_by_role("button", name="Add a passkey").click()
    expect(page.get_by_role("button", name=f"Remove {name}")).to_be_visible()


def held_back(page: Page, within: Locator, button: str, last: str) -> dict[str, str]:
    """Presses the button, and keeps the form that has the field `last` from reaching the host."""
    forms: list[dict[str, str]] = []

    def hold(route: Route) -> None:
        form = dict(parse_qsl(route.request.post_data or ""))
        if last not in form:
            return route.continue_()
        forms.append(form)
        return route.fulfill(status=403, body="<p role=alert>Held back")

    page.route("**/*", hold)
    within.get_by_role("button", name=button).click()
    expect(within.locator(".fault")).to_have_text("Held back")
    page.unroute("**/*")
    return forms[0]


def a_passkey_approves_the_one_call_that_it_signed(scene: Scene) -> None:
    scene.expected_statuses = {403}
    one, other, third = (scene.post("/payouts", str(number)) for number in range(3))
    page = scene.signed_in()
    expect(card(page, one)).to_contain_text("you have none yet")
    plug_in(page)
    enrol(scene, page, "Phone")
    page.goto(scene.console)

    def send(call: str, form: dict[str, str]) -> int:
        return page.request.post(f"{scene.console}/calls/{call}/decide", form={**form}).status

    for_one, for_other = (held_back(page, card(page, c), SIGN, "signature") for c in (one, other))
    check("another call's", send(other, {**for_other, "signature": for_one["signature"]}), 403)
    check("a challenge that has been tried", send(other, for_other), 403)
    wider = {"decision": "remember", "pattern": "**", "for": "1h"}
    check("another decision", send(one, {**for_one, **wider}), 403)
    url = link(scene, third, "ops")
    check("a link alone", page.request.post(url, form={"decision": "approve"}).status, 403)
    check("requests so far", len(scene.orders), 0)

    card(page, one).get_by_role("button", name=SIGN).click()
    expect(card(page, one).locator(".stamp")).to_contain_text("Approved")
    page.context.clear_cookies()
    page.goto(url.replace("localhost", "127.0.0.1"))
    scene.look(page, "address")
    page.get_by_role("link", name="Open this page at").click()
    page.get_by_role("button", name=SIGN).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("You approved the call")
    check("the calls", [scene.reply(c)["status"] for c in (one, third)], ["completed"] * 2)
    check("requests", [order.body for order in scene.orders], [b"0", b"2"])
    for record in scene.records("decided"):
        signed = json.loads(record["payload"])["proof"]["for"]["digest"]
        check("the proof", (record["authentication"], signed), ("passkey", record["digest"]))


def a_token_alone_changes_no_passkey(scene: Scene) -> None:
    scene.expected_statuses = {403}
    owner, elsewhere = scene.signed_in(), scene.signed_in()
    plug_in(elsewhere)
    elsewhere.goto(f"{scene.console}/account")
    early = held_back(elsewhere, elsewhere.locator("main"), "Add a passkey", "registration")
    plug_in(owner)
    enrol(scene, owner, "Phone")

    def send(action: str, **form: str) -> int:
        fields = {"csrf": early["csrf"], **form}
        return elsewhere.request.post(f"{scene.console}/passkeys/{action}", form={**fields}).status

    key = owner.locator("input[name=id]").input_value()
    check("adding, unsigned", send("add", **early), 403)
    check("removing, unsigned", send("remove", id=key), 403)
    check("resetting one's own", send("reset", person="ops"), 403)

    # The first passkey signs, and then a second authenticator makes the new one.
    def swap(route: Route) -> None:
        if "signature=" in (route.request.post_data or "") and not swapped:
            swapped.append(unplug())
            plug_in(maria, "usb")
        route.continue_()

    maria, swapped = scene.signed_in("maria"), list[object]()
    unplug = plug_in(maria)
    enrol(scene, maria, "Phone")
    maria.route("**/passkeys/add", swap)
    enrol(scene, maria, "Key")
    scene.look(maria, "passkeys")
    maria.get_by_role("button", name="Remove Phone").click()
    expect(maria.get_by_role("button", name="Remove Phone")).to_have_count(0)
    maria.get_by_role("button", name="Reset the passkeys of ops").click()
    expect(maria.get_by_text("Other people's passkeys")).to_have_count(0)
    command = [str(LICTOR), "passkeys", "reset", "maria", "--config", str(scene.host.config)]
    subprocess.run(command, env={}, check=True, capture_output=True, timeout=PATIENCE)

    def changes(kind: str) -> list[tuple[str, str | None]]:
        records = scene.records(kind)
        return [(json.loads(one["payload"])["owner"], one.get("authentication")) for one in records]

    added = [("ops", "token"), ("maria", "token"), ("maria", "passkey")]
    check("added", changes("passkey_added"), added)
    removed = [("maria", "passkey"), ("ops", "passkey"), ("maria", None)]
    check("removed", changes("passkey_removed"), removed)
