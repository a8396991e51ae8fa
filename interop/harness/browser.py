"""Drives the answer page and the console as a person would, in Chromium.

Any arguments narrow the console's trials to those whose device and name have each of those words.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, expect, sync_playwright

from . import console, isolation
from .console.scene import WIDTHS, check, staged
from .host import PATIENCE, Host, serving
from .places import LOGS

CONFIG = """
server.listen = "127.0.0.1:0"
store.dir = "state"
agents.assistant.token = { env = "AGENT_TOKEN" }
people.ops = { token = { env = "PERSON_TOKEN" }, roles = ["approver"] }
"""
WIDTH = 360
MARKUP = "<img src=x onerror=alert(1)><b>Which</b> region? " + "unbroken" * 30


def ask(host: Host, page: Page, **arguments: Any) -> str:
    reply = host.fetch("/v1/tools/ask_person", host.agent_token, arguments)
    page.goto(reply["answer_url"])
    return f"/v1/calls/{reply['call_id']}"


def a_choice_fits_a_phone_and_is_sent_once(host: Host, page: Page) -> None:
    call = ask(host, page, question=MARKUP, choices=["north", "south"])
    link = page.url
    expect(page.locator("blockquote")).to_have_text(MARKUP)
    # The style sheet is in force only if the content security policy has its right hash.
    expect(page.locator("blockquote")).to_have_css("white-space", "pre-wrap")
    check("the page's width", page.evaluate("document.documentElement.scrollWidth"), WIDTH)
    page.screenshot(path=LOGS / "answer-page.png", full_page=True)

    page.get_by_label("south").tap()
    page.get_by_role("button", name="Send answer").tap()
    expect(page.get_by_role("heading")).to_have_text("Your answer was sent")
    result = host.fetch(call, host.agent_token)["result"]
    check("the answer", (result["answer"], result["verified"]), ("south", False))
    page.goto(link)
    expect(page.get_by_role("heading")).to_have_text("Nothing waits at this link")


def a_wrong_token_keeps_the_text_and_a_right_one_verifies_it(host: Host, page: Page) -> None:
    call, words = ask(host, page, question="Why?"), "Två rader:\n1 & 2"
    page.get_by_label("Your answer").fill(words)
    for token in (host.agent_token, host.person_token):
        expect(page.get_by_label("Your answer")).to_have_value(words)
        page.get_by_text("Sign in").tap()
        page.get_by_label("Your Lictor token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    result = host.fetch(call, host.agent_token)["result"]
    check("the answer", (result["answer"], result["person"]), (words, "ops"))


def declining_needs_no_answer(host: Host, page: Page) -> None:
    call = ask(host, page, question="What is your shoe size?")
    page.get_by_role("button", name="Decline").tap()
    expect(page.get_by_role("heading")).to_have_text("Your answer was sent")
    check("declined", host.fetch(call, host.agent_token)["result"]["declined"], True)


TRIALS = [
    a_choice_fits_a_phone_and_is_sent_once,
    a_wrong_token_keeps_the_text_and_a_right_one_verifies_it,
    declining_needs_no_answer,
]


def drive_the_console(browser: Browser) -> int:
    passed = 0
    for device in WIDTHS:
        for trial in console.TRIALS:
            name = f"{device}: {trial.__name__.replace('_', ' ')}"
            if all(word in name for word in sys.argv[1:]):
                with staged(browser, device) as scene:
                    trial(scene)
                print("ok  ", name, flush=True)
                passed += 1
    return passed


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("The page needs `chromium` on PATH.")
    isolation.enter()
    expect.set_options(timeout=PATIENCE * 1000)
    LOGS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        config = Path(folder, "lictor.toml")
        config.write_text(CONFIG)
        browser = playwright.chromium.launch(executable_path=chromium)
        phone = browser.new_context(
            viewport={"width": WIDTH, "height": 640}, is_mobile=True, has_touch=True
        )
        with serving(config, LOGS / "answer-page.log") as host:
            for trial in TRIALS:
                trial(host, phone.new_page())
                print("ok  ", trial.__name__.replace("_", " "))
        passed = len(TRIALS) + drive_the_console(browser)
    print(f"page: {passed} passed, 0 failed")


main()
