"""What the console says of tools and of their runs on a real helpdesk, and how a person mends a stop there."""

import json
import lzma

from conftest import EXAMPLES, OTHER, TASK, stored_runs, token, trodden
from consoles import console, press
from playwright.sync_api import expect


def run(task, url):
    return trodden("run", task, "--app", "helpdesk", "--url", url)


def test_each_kind_of_stop_is_listed_with_its_reason(browser, desk, store, monkeypatch):
    trodden("learn", EXAMPLES)
    stops = [run("Close the ticket 'Login page'", desk.url), run(TASK, "http://127.0.0.1:9/"), run('Assign the ticket "Search is slow" to nobody', desk.url)]
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", "a-wrong-one-77")
    stops += [run(TASK, desk.url), run("Water the plants", desk.url)]
    with console(browser) as (page, _):
        for stop in stops:
            page.goto(f"/run?id={stop['run']}")
            expect(page.get_by_role("heading", level=1)).to_contain_text("stopped")
            expect(page.locator(".notice:not(.plain)").first).to_contain_text(stop["reason"].replace('\\"', '"')[1:].rstrip("."))
        expect(page.get_by_role("main")).to_contain_text("Why it stopped before its first step")
        page.goto(f"/run?id={stops[0]['run']}")
        expect(page.get_by_role("list", name="Candidates").get_by_role("listitem").first).to_contain_text("Login page")
        assert page.get_by_role("button", name="Use this one").count() == 0, "a record is not picked"
        assert page.get_by_role("img", name="The page where the run stopped").evaluate("image => image.naturalWidth") > 100
        page.get_by_role("link", name="Runs", exact=True).click()
        page.get_by_role("link", name="Stopped", exact=True).click()
        expect(page.locator("tbody tr")).to_have_count(len(stops))
    assert "a-wrong-one-77" not in stored_runs() and desk.changes() == []


def test_a_replay_shows_its_writes_and_counts_for_its_tools_until_it_is_overruled(browser, desk, store):
    trodden("learn", EXAMPLES)
    result = run(f"{TASK} and close it", desk.url)
    with console(browser) as (page, _):
        page.get_by_role("link", name="helpdesk").first.click()
        expect(page.get_by_role("row").filter(has_text="assign_ticket").get_by_role("cell").nth(3)).to_have_text("100%")
        page.goto(f"/run?id={result['run']}")
        writes = page.locator("li.writes")
        expect(writes).to_contain_text(['click button "Save"', 'click button "Go"'])
        expect(writes).to_contain_text(["Proof: the app shows it when it is read again"] * 2)
        expect(page.get_by_role("main")).to_contain_text('check checkbox in the row of "Search is slow"')
        writes.first.get_by_text("The request").click()
        expect(writes.first.get_by_role("row").filter(has_text="assignee")).to_be_visible()

        page.get_by_label("Correct it").fill("Carol has left the team")
        press(page, "It failed")
        expect(page.get_by_role("complementary")).to_contain_text("failed by person")
        page.get_by_role("listitem").filter(has_text="It counts against").first.get_by_role("link").click()
        expect(page.get_by_role("main")).to_contain_text("Its last use failed")
        page.get_by_role("link", name="Lessons").click()
        expect(page.get_by_role("main")).to_contain_text("Carol has left the team")
    assert {workflow["status"] for workflow in trodden("list") if workflow["description"] in ("Sign in", "Go to Tickets")} == {"trusted"}


def test_a_picked_element_repairs_its_workflow(browser, desk, store):
    renamed = lzma.open(EXAMPLES, "rt").read().replace("Tickets", "Zebras").replace("helpdesk/ticket/", "herd/zebra/")
    trodden("learn", "-", lines=renamed)
    stop = run(TASK, desk.url)
    assert stop["status"] == "stopped"
    with console(browser) as (page, _):
        page.goto(f"/run?id={stop['run']}")
        page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
        page.get_by_role("listitem").filter(has_text='link "Tickets"').get_by_role("button", name="Use this one").click()
        expect(page.locator("ins")).to_contain_text('click link "Tickets"')
        page.goto(f"/run?id={stop['run']}")
        page.get_by_role("button", name="Use this one").first.click()
        expect(page.get_by_role("alert")).to_contain_text("has been changed since this run")
    assert desk.changes() == []
    result = run(TASK, desk.url)
    assert result["status"] == "done" and "Search is slow" in desk.tickets_of("carol"), result["reason"]


def test_one_click_teaches_a_wording_and_forgetting_takes_it_back(browser, desk, store):
    trodden("learn", EXAMPLES)
    assert run('carol should take over "Search is slow"', desk.url)["proposals"]
    other = ["run", f'bob should take over "{OTHER}"', "--app", "helpdesk", "--dry-run"]
    with console(browser) as (page, _):
        page.get_by_role("navigation").get_by_role("link", name="Inbox").click()
        page.get_by_role("link", name="Say what they mean").click()
        page.locator(".choice").filter(has_text="assign_ticket").get_by_role("button").click()
        expect(page.get_by_role("main")).to_contain_text("No proposal is waiting")
        assert desk.changes() == []
        assert run(other[1], desk.url)["status"] == "done" and OTHER in desk.tickets_of("bob")
        page.goto("/runs?which=succeeded")
        page.get_by_role("link", name="carol should take over").click()
        page.get_by_text("Forget…").click()
        press(page, "Forget it for good")
    assert trodden(*other)["proposals"]


def test_a_task_that_was_not_understood_keeps_no_password():
    trodden("learn", EXAMPLES)
    for task in ["Set the password of bob to correcthorse", "Setze das Passwort von bob auf correcthorse", "bob logt voortaan in met zq81-Lomp", f"{TASK} with (zq81Lomp2!)"]:
        assert run(task, "http://127.0.0.1:9/")["run"]
    assert "correcthorse" not in stored_runs() and "zq81" not in stored_runs() and "bob logt voortaan" in stored_runs()


def test_a_tool_is_previewed_and_renamed(browser, store):
    trodden("learn", EXAMPLES)
    with console(browser) as (page, _):
        page.get_by_role("link", name="helpdesk").first.click()
        page.get_by_role("link", name="assign_ticket").click()
        page.get_by_role("textbox", name="title", exact=True).fill("VPN is down")
        page.get_by_role("combobox", name="assignee").select_option("carol")
        press(page, "Preview")
        page.get_by_role("link", name='click link "VPN is down"').click()
        page.go_back()
        expect(page.locator("pre.copy").first).to_contain_text("trodden call assign_ticket --set 'title=VPN is down'")

        page.get_by_label("The tool").fill("close_ticket")
        press(page, "Rename assign_ticket")
        expect(page.get_by_role("alert")).to_contain_text("close_ticket")
        assert page.context.request.get(page.url).ok, "a refusal leaves an address that loads"
        page.get_by_label("The tool").fill("hand_over")
        press(page, "Rename assign_ticket")
        page.get_by_label("The parameter assignee").fill("owner")
        press(page, "Rename assignee")
        expect(page.get_by_role("combobox", name="owner")).to_be_visible()
        assert page.goto("/tool?app=helpdesk&id=assign_ticket").ok
    assert set(next(tool for tool in trodden("tools") if tool["name"] == "hand_over")["parameters"]["properties"]) == {"title", "owner"}


def test_search_finds_every_run_and_lesson_by_its_words_in_any_case(browser, store):
    steps = [{"action": "click", "target": {"role": "link", "name": "Berichte"}}]
    runs = [{"id": f"r-{number}", "app": f"app {number % 10}", "task": f"Melde den Ärger mit Kunde {number}", "steps": steps, "outcome": {"success": False}} for number in range(30)]
    trodden("learn", "-", lines=json.dumps(runs))
    with console(browser) as (page, _):
        page.get_by_role("searchbox").fill("kunde ärger")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=2)).to_have_text(["Runs 30", "Lessons 30"])
        page.get_by_role("link", name="Next").first.click()
        expect(page.locator("tbody tr")).to_have_count(10)
        page.goto("/search?text=r-17")
        expect(page.locator("tbody tr")).to_contain_text(["Kunde 17"])


def test_the_history_says_what_an_edit_changed(browser):
    trodden("learn", EXAMPLES)
    workflow = next(workflow for workflow in trodden("list") if workflow["description"].startswith("Set assignee"))
    with console(browser) as (page, _):
        page.goto(f"/workflow?id={workflow['id']}")
        page.get_by_text("Edit", exact=True).click()
        text = page.get_by_label("The workflow as text")
        text.fill(text.input_value().replace("writes = true", "").replace(workflow["description"], "Keep the form"))
        press(page, "Save as a new version")
        for change in ['renamed to "Keep the form"', 'is no longer marked "writes"']:
            expect(page.get_by_role("main")).to_contain_text(change)


def test_signing_in_leads_to_the_page_that_was_asked_for(browser):
    trodden("learn", EXAMPLES, "--tenant", "a")
    reader = token("a", "read")
    with console(browser) as (page, server):
        page.goto("/tool?app=helpdesk&id=close_ticket")
        page.get_by_label("Token").fill(reader)
        press(page, "Sign in")
        expect(page.get_by_role("heading", level=1)).to_contain_text("close_ticket")
        expect(page.get_by_role("main").get_by_role("button")).to_have_text(["Preview"])
        assert page.goto("/no/such/page").status == 404
        expect(page.get_by_role("alert")).to_contain_text("There is no page at this address")
        page.goto("/sign-in?id=//127.0.0.1:9/")
        assert page.url == f"{server.url}/"
