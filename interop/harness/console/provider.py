"""Signing in at npm's `oidc-provider`."""

import select
import subprocess

from playwright.sync_api import Page, expect

from ..host import PATIENCE
from ..places import INSTALLED, LOGS, NODE
from .scene import Scene, card, check


def start(scene: Scene) -> None:
    script, back = INSTALLED / "provider/provider.ts", f"{scene.console}/oidc/callback"
    process = subprocess.Popen(
        [NODE, script, scene.issuer, back],
        env={"CLIENT_SECRET": (scene.folder / "client.secret").read_text()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=scene.cleanup.enter_context((LOGS / "provider.log").open("w")),
    )
    scene.cleanup.enter_context(process)
    scene.cleanup.callback(process.kill)
    output = process.stdout
    line = output.readline() if output and select.select([output], [], [], PATIENCE)[0] else b""
    check("the provider's first line", line, b"ready\n")


def sign_in(scene: Scene, account: str, path: str) -> Page:
    page = scene.visitor()
    page.goto(scene.console + path)
    page.get_by_role("link", name="Sign in with your organisation").click()
    page.locator("input[name=account]").fill(account)
    page.keyboard.press("Enter")
    return page


def an_account_at_the_provider_has_the_roles_of_its_claim(scene: Scene) -> None:
    scene.expected_statuses = {400, 403}
    start(scene)
    call = scene.post("/refunds")
    page = sign_in(scene, "eve", "")
    expect(page.get_by_role("alert")).to_contain_text("eve@example.com has no role")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("no sign-in under way")

    page = sign_in(scene, "dana", f"/calls/{call}")
    card(page, call).get_by_role("button", name="Approve once").click()
    check("the call", scene.reply(call)["status"], "completed")
    check("requests", len(scene.orders), 1)
    page.get_by_role("link", name="Account").click()
    expect(page.locator(".meta .pill")).to_have_text(["approver"])
    for kind in ("signed_in", "decided"):
        found = [(one["person"], one["authentication"]) for one in scene.records(kind)]
        check(kind, found, [("oidc:dana@example.com", "oidc")])
