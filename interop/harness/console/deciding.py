"""The inbox."""

from playwright.sync_api import expect

from .scene import Scene, card, check


def a_call_arrives_is_approved_and_happens_once(scene: Scene) -> None:
    page = scene.signed_in()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    call = scene.post("/refunds")
    expect(card(page, call)).to_contain_text("Refunds need a second look.")
    expect(page).to_have_title("(1) Inbox · Lictor")
    check("requests before the approval", len(scene.orders), 0)

    card(page, call).get_by_role("button", name="Approve once").dblclick()
    expect(card(page, call).locator(".stamp")).to_contain_text("Approved")
    check("the call", scene.reply(call)["status"], "completed")
    check("requests", len(scene.orders), 1)
    check("decisions", [one["person"] for one in scene.records("decided")], ["ops"])


def the_inbox_moves_nothing_and_loses_nothing(scene: Scene) -> None:
    first, second, third = (scene.post("/refunds", str(number)) for number in range(3))
    page = scene.signed_in()
    reason = card(page, third).get_by_label("Reason for denying")
    reason.fill("Wrong or")
    card(page, second).get_by_role("button", name="Approve once").click()
    expect(card(page, second).locator(".stamp")).to_contain_text("Approved")
    reason.focus()
    page.keyboard.press("End")
    place = reason.bounding_box()

    scene.host.fetch(f"/v1/calls/{first}/withdraw", scene.host.agent_token, {})
    fourth = scene.post("/refunds", "3")
    expect(card(page, first).locator(".stamp")).to_have_text("No longer waiting")
    expect(card(page, first).get_by_role("button", name="Approve once")).to_be_disabled()
    expect(card(page, fourth)).to_be_visible()
    check("the field's place", reason.bounding_box(), place)

    page.keyboard.type("der.\n")
    expect(card(page, third).locator(".stamp")).to_have_text("Denied")
    check("the agent is told", scene.reply(third)["message"], "ops denied this call: Wrong order.")
    scene.look(page, "settled")


def the_keyboard_is_enough(scene: Scene) -> None:
    call = scene.call("write_file", path="src/a.txt", content="a\n")
    page = scene.signed_in()
    for key in ["Tab", "Enter", "Tab", "Tab", "Tab"]:
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Approve once")).to_be_focused()
    page.keyboard.press("Enter")
    check("the call", scene.reply(call)["status"], "completed")


def forms_work_with_no_script(scene: Scene) -> None:
    call = scene.call("write_file", path="src/a.txt", content="a\n")
    page = scene.signed_in(java_script_enabled=False)
    page.get_by_text("Approve calls like this").click()
    expect(page.get_by_label("Resources that match")).to_have_value("src/**")
    page.get_by_role("button", name="Approve and remember").click()
    expect(page.get_by_text("You approved this call.")).to_be_visible()
    later = scene.call("write_file", path="src/b.txt", content="b\n")
    check("the calls", [scene.reply(one)["status"] for one in (call, later)], ["completed"] * 2)
    page.get_by_role("button", name="Sign out").click()
    page.goto(scene.console)
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
