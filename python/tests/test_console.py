import json
import re

import pytest
from conftest import EXAMPLES, ROOT, TASK, token, trodden
from consoles import console, press
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)></title></textarea></text><b id=planted>&amp;'\""


def every_page(page):
    """Follows the first two links to each kind of page."""
    waiting, seen = ["/", "/search?text=a"], []
    while waiting:
        address = waiting.pop(0)
        if address not in seen and sum(known.split("?")[0] == address.split("?")[0] for known in seen) < 2:
            seen.append(address)
            assert page.goto(address).status == 200, address
            waiting += page.eval_on_selector_all("a[href^='/']", "links => links.map(link => link.getAttribute('href'))")
            yield address
    assert {address.split("?")[0] for address in seen} >= {"/", "/app", "/tool", "/inbox", "/batches", "/workflow", "/run", "/runs", "/lessons", "/try", "/search"}


def test_empty_pages_say_what_to_do(browser):
    with console(browser) as (page, _):
        for name in ["Runs", "Lessons", "Try a task", "Overview"]:
            page.get_by_role("link", name=name).click()
            expect(page.get_by_role("main")).to_contain_text("trodden learn FILE")
        assert page.goto("/workflow?id=w-0").status == 404
        expect(page.get_by_role("alert")).to_contain_text("There is no workflow")


def test_markup_in_a_task_and_its_labels_stays_text(browser):
    shown = {"url": f"javascript:{MARKUP}", "title": MARKUP, "elements": [{"ref": "a", "role": "textbox", "name": MARKUP}, {"ref": "b", "role": "button", "name": f"Save {MARKUP}"}]}
    steps = [{"page": shown, "action": "fill", "ref": "a", "value": MARKUP, "thought": MARKUP, "advice": MARKUP}, {"page": shown, "action": "click", "ref": "b", "error": MARKUP}]
    runs = [{"id": f"{MARKUP}{success}", "app": MARKUP, "task": f"Save a {MARKUP}", "steps": steps, "answer": MARKUP, "outcome": {"success": success}} for success in (True, False)]
    assert trodden("learn", "-", lines=json.dumps(runs))["runs"] == 2
    with console(browser) as (page, _):
        for address in every_page(page):
            assert address.startswith(("/proposals", "/inbox", "/batches")) or "<img src=x" in page.locator("main").text_content(), address
            assert page.locator("#planted, img[src=x], script").count() == 0, address
        page.goto("/try")
        page.get_by_label("Task").fill(f"Save a {MARKUP}")
        with page.expect_response("**/try") as reply:
            press(page, "Show the plan")
        expect(page.get_by_label("Task")).to_have_value(f"Save a {MARKUP}")
        assert page.locator("#planted").count() == 0 and reply.value.headers["content-security-policy"].startswith("default-src 'none'")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_fits_a_narrow_screen_and_names_its_controls(browser, scheme):
    trodden("learn", ROOT / "examples")
    with console(browser, viewport={"width": 360, "height": 700}, color_scheme=scheme) as (page, _):
        for address in every_page(page):
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
            assert not re.search(r"^\s*- (button|link|textbox|searchbox|combobox|img):?$", page.locator("body").aria_snapshot(), re.M), address
        assert (int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]) < 128) == (scheme == "dark")


def test_a_plan_and_its_workflow_are_reached_by_keyboard(browser):
    trodden("learn", EXAMPLES)
    with console(browser) as (page, _):

        def go_to(text):
            assert any(page.keyboard.press("Tab") or text in page.evaluate("document.activeElement.textContent") for _ in range(40)), text
            with page.expect_navigation():
                page.keyboard.press("Enter")

        go_to("Try a task")
        expect(page.get_by_label("Task")).to_be_focused()
        page.keyboard.type(TASK)
        go_to("Show the plan")
        expect(page.locator("pre")).to_contain_text('assignee = "carol"')
        go_to('"carol"')
        go_to("Retire")
        expect(page.get_by_role("heading", level=1)).to_contain_text("retired")
    assert "retired" in trodden("run", TASK, "--app", "helpdesk", "--dry-run")["reason"]


def test_a_workflow_is_edited_restored_and_forgotten(browser):
    trodden("learn", EXAMPLES)
    with console(browser) as (page, _):
        page.get_by_role("link", name="helpdesk").click()
        page.get_by_role("region", name="Memory tree").get_by_role("link", name="Go to Tickets").click()
        page.get_by_text("Edit", exact=True).click()
        text = page.get_by_label("The workflow as text")
        draft = text.input_value().replace('name = "Tickets"', 'name = "Cases"')
        text.fill(draft + "\nnonsense")
        press(page, "Save as a new version")
        expect(page.get_by_role("alert")).to_contain_text("ine ")
        expect(text).to_have_value(draft + "\nnonsense")
        text.fill(draft)
        press(page, "Save as a new version")
        expect(page.locator("del")).to_contain_text('click link "Tickets"')
        expect(page.locator("ins")).to_contain_text('click link "Cases"')
        assert "Cases" in trodden("recall", TASK)["text"]
        press(page, "Restore version 1")
        expect(page.get_by_role("main")).to_contain_text("Version 3: restored")
        assert "Cases" not in trodden("recall", TASK)["text"]
        page.get_by_text("Forget…").click()
        press(page, "Forget it for good")
        expect(page.get_by_role("heading", level=1)).to_have_text("helpdesk")
    assert "Go to Tickets" not in [workflow["description"] for workflow in trodden("list")]


def test_a_corrected_verdict_updates_what_was_learned(browser):
    steps = [{"action": "click", "target": {"role": "link", "name": "Reports"}, "by": "model"}]
    trodden("learn", "-", lines=json.dumps({"app": "crm", "task": "Show the reports", "steps": steps}))
    with console(browser) as (page, _):
        page.get_by_role("link", name="Go to Reports").click()
        press(page, "Approve")
        expect(page.get_by_role("heading", level=1)).to_contain_text("trusted")
        page.get_by_role("link", name="Show the reports").click()
        page.get_by_label("Correct it").fill("It was the wrong page")
        page.keyboard.press("Enter")
        press(page, "It failed")
        expect(page.get_by_role("complementary")).to_contain_text("failed by person: It was the wrong page")
        assert trodden("list") == []
        page.get_by_role("link", name="Lessons").click()
        expect(page.get_by_role("main")).to_contain_text("Show the reports")


def test_a_write_in_doubt_is_shown_with_its_screenshot_and_settled(browser, desk):
    trodden("learn", EXAMPLES)
    result = trodden("run", TASK, "--app", "helpdesk", "--url", desk.url, "--check", "false")
    with console(browser) as (page, _):
        expect(page.get_by_role("main")).to_contain_text("1 write in doubt")
        page.get_by_role("navigation").get_by_role("link", name="Inbox").click()
        press(page, "It was written")
        expect(page.get_by_role("main")).to_contain_text("Nothing waits for you")
        page.goto(f"/run?id={result['run']}")
        expect(page.get_by_role("listitem").filter(has_text='click button "Save"').first).to_contain_text("memory writes")
        assert page.get_by_role("img", name="The page where the run stopped").evaluate("image => image.naturalWidth") > 100
    assert trodden("resolve") == []


def test_it_takes_the_api_s_tokens_and_no_form_from_another_site(browser):
    trodden("learn", EXAMPLES, "--tenant", "a")
    workflow, run = trodden("list", "--tenant", "a")[0]["id"], trodden("show", trodden("list", "--tenant", "a")[0]["id"], "--tenant", "a")["runs"][0]["id"]
    reader, writer, other = token("a", "read"), token("a"), token("b")
    with console(browser) as (page, server):

        def sign_in(text):
            page.get_by_label("Token").fill(text)
            press(page, "Sign in")

        def retire(cookie, **headers):
            return server.send("/workflow", f"id={workflow}&command=retire".encode(), Content_Type="application/x-www-form-urlencoded", Cookie=f"trodden_token={cookie}", **headers)[0]

        sign_in("trd_0")
        expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
        sign_in(other)
        expect(page.get_by_role("main")).to_contain_text("Nothing has been learned")
        assert page.evaluate("document.cookie") == "" and page.context.cookies()[0]["sameSite"] == "Strict"
        assert {page.goto(address).status for address in ["/app?app=helpdesk", "/lessons?app=helpdesk", f"/workflow?id={workflow}", f"/run?id={run}", f"/screenshot?id={run}"]} == {404}
        for address in ["/search?text=ticket", "/runs?app=helpdesk", "/try"]:
            page.goto(address)
            assert page.locator("main table, main option").count() == 0
        press(page, "Sign out")
        sign_in(reader)
        page.goto(f"/workflow?id={workflow}")
        assert page.get_by_role("main").get_by_role("button").count() == 0
        assert [retire(reader, Origin=server.url), retire(writer, Origin="http://other.test"), retire(writer), retire(other, Origin=server.url)] == [403, 403, 403, 404]
        assert server.send("/v1/list", {}, Cookie=f"trodden_token={writer}")[0] == 401
    assert trodden("list", "--tenant", "a")[0]["status"] == "trusted"
