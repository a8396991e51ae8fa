"""Every page, with something on it."""

from typing import Literal

from playwright.sync_api import expect

from .scene import Scene, card, check

SOURCE = """\
pub fn total(items: &[Item]) -> Money {
    let sum = items.iter().map(Item::price).sum();
    sum + SHIPPING
}
"""
HOSTILE = "<img src=x onerror=alert(1)> \u202egnp.exe\u200b " + "unbroken" * 30
SCHEMES: list[Literal["light", "dark"]] = ["light", "dark"]
PAGES = ["outcomes", "journal", "budgets", "agents", "grants", "mandates", "account"]


def every_page_fits_in_light_and_dark(scene: Scene) -> None:
    stranger = scene.visitor()
    stranger.goto(scene.console)
    scene.look(stranger, "sign-in")

    (scene.folder / "workspace/src/checkout.rs").write_text(SOURCE)
    new = "if sum >= FREE_SHIPPING {\n        return sum;\n    }\n    sum + SHIPPING"
    edit = scene.call("edit_file", path="src/checkout.rs", old="sum + SHIPPING", new=new)
    scene.post("/refunds")
    page = scene.signed_in()
    expect(card(page, edit).locator(".diff ins")).to_have_count(3)
    scene.look(page, "inbox")

    hostile = scene.call("write_file", path=f"src/{HOSTILE[:60]}", content=HOSTILE)
    long = scene.call("write_file", path="src/long.txt", content="line\n" * 70)
    scene.call("ask_person", question="Which region should the new store use?")
    for path in ["1", "2", "hang-up"]:
        scene.post(f"/orders/{path}")
    card(page, edit).get_by_text("Approve calls like this").click()
    card(page, edit).get_by_role("button", name="Approve and remember").click()
    check("the edit", scene.reply(edit)["status"], "completed")
    expect(card(page, hostile).locator(".diff mark")).to_have_text([r"\u{202e}", r"\u{200b}"])
    expect(card(page, long)).to_contain_text("10 more lines not shown")
    expect(card(page, long).get_by_role("button")).to_have_count(0)
    expect(page.get_by_role("link", name="Answer")).to_be_visible()

    for path in ["", f"calls/{edit}", *PAGES]:
        page.goto(f"{scene.console}/{path}")
        for scheme in SCHEMES:
            page.emulate_media(color_scheme=scheme)
            scene.look(page, f"{path.split('/')[0] or 'busy'}-{scheme}")
