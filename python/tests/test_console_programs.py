"""What the console says of programs and their calls, and how a person's answers there agree with each other."""

import subprocess
from pathlib import Path

import offices
from conftest import EXAMPLES, PROGRAM, TASK, call, token, trodden
from consoles import console, press
from playwright.sync_api import expect


def test_a_tool_s_page_has_its_program_and_a_call_s_page_its_write(browser, office, store):
    run = call(office, "set_plan", name="Alder", plan="Gold")["run"]
    Path("tool.toml").write_text((offices.TOOLS / "set_plan.toml").read_text().replace('"Save"', '"Keep"'))
    trodden("learn", "tool.toml")
    stop = call(office, "set_plan", "--timeout", 3, name="Birch", plan="Gold")
    with console(browser) as (page, _):
        page.goto(f"/run?id={run}")
        expect(page.get_by_role("list", name="Steps")).to_contain_text('click button "Save" writes')
        expect(page.get_by_role("table", name="Fields").get_by_role("cell")).to_have_text(["plan", "{plan}", "Gold"])
        expect(page.get_by_role("table", name="Changes").get_by_role("cell")).to_have_text(["plan", "Free", "Gold"])

        page.goto("/tool?app=office&id=set_plan")
        expect(page.locator("ins").first).to_contain_text("Keep")
        expect(page.locator("del").first).to_contain_text("Save")

        page.goto(f"/run?id={stop['run']}")
        expect(page.get_by_role("main")).to_contain_text("Nothing was written")
        expect(page.get_by_role("list", name="Candidates")).to_contain_text('button "Save"')
        for words, found in [("office", "Apps"), ("set_plan", "Runs"), ("Keep", "Runs")]:
            page.goto(f"/search?text={words}")
            expect(page.get_by_role("heading", level=2).filter(has_text=found)).to_be_visible()

        page.goto(f"/run?id={stop['run']}")
        press(page, "It succeeded")
        page.goto("/inbox")
        expect(page.get_by_role("list", name="Tools to mend")).to_contain_text("set_plan")


def test_a_copied_command_has_the_typed_text_and_the_tenant(browser):
    trodden("learn", offices.TOOLS, "--tenant", "acme")
    typed, reader = "Order 4929123456789015 is late", token("acme", "read")
    with offices.office() as app, console(browser) as (page, _):
        trodden("app", "office", "--add", app.url, "--tenant", "acme")
        page.goto("/tool?app=office&id=set_plan")
        page.get_by_label("Token").fill(reader)
        press(page, "Sign in")
        page.get_by_role("textbox", name="name", exact=True).fill("Alder")
        page.get_by_role("textbox", name="plan", exact=True).fill(typed)
        press(page, "Preview")
        assert "4929" not in page.url
        subprocess.run(page.locator("pre.copy", has_text="trodden call").text_content().replace("trodden", PROGRAM, 1), shell=True, check=True)
        assert app.all("clients")[0] == ("Alder", typed)


def test_an_unknown_write_and_its_run_agree_whichever_is_settled(browser, office):
    first, second = (call(office, "add_client", "--check", "false", name=name, plan="Free") for name in ["Elm", "Fir"])
    with console(browser) as (page, _):
        page.goto(f"/run?id={first['run']}")
        press(page, "It was written")
        expect(page.get_by_role("complementary")).to_contain_text("succeeded by person")
        page.goto("/inbox")
        page.get_by_role("list", name="Writes in doubt").get_by_role("link").click()
        assert second["run"][2:] in page.url
    trodden("report", second["run"], "--success")
    assert trodden("resolve") == []


def test_an_app_that_was_down_teaches_nothing_whatever_is_said_of_its_run(browser):
    trodden("learn", EXAMPLES)
    tools, stop = trodden("tools"), trodden("run", TASK, "--app", "helpdesk", "--url", "http://127.0.0.1:9/")
    with console(browser) as (page, _):
        page.goto(f"/run?id={stop['run']}")
        expect(page.get_by_role("main")).to_contain_text("127.0.0.1:9")
        page.get_by_role("link", name="Lessons").click()
        expect(page.get_by_role("main")).not_to_contain_text("Search is slow")
    trodden("report", stop["run"], "--success")
    assert trodden("tools") == tools


def test_a_retired_sign_in_stops_no_tool_and_a_second_click_doesn_t_bring_it_back(browser, desk):
    trodden("learn", EXAMPLES)
    [sign_in] = [own["id"] for own in trodden("list") if own["description"] == "Sign in"]
    with console(browser) as (page, _):
        page.goto(f"/workflow?id={sign_in}")
        press(page, "Retire")
        expect(page.get_by_role("heading", level=1)).to_contain_text("retired")
        expect(page.get_by_role("button", name="Approve")).to_be_hidden()
    assert all(tool["ready"] for tool in trodden("tools"))
    assert trodden("run", TASK, "--app", "helpdesk", "--url", desk.url)["status"] == "done"


def test_a_plan_is_there_after_back_and_a_proposal_is_answered_once(browser):
    trodden("learn", EXAMPLES)
    trodden("run", 'carol should take over "Search is slow"', "--app", "helpdesk", "--url", "http://127.0.0.1:9/")
    with console(browser) as (page, _):
        page.goto("/try")
        page.get_by_label("Task").fill('Assign the ticket "Windows11 is slow" to carol')
        press(page, "Show the plan")
        page.get_by_role("link", name='"carol"').click()
        page.go_back()
        expect(page.locator("pre")).to_contain_text("Windows11")

        other = page.context.new_page()
        for tab in (page, other):
            tab.goto("/proposals")
        page.locator(".choice").first.get_by_role("button").click()
        other.locator(".choice").last.get_by_role("button").click()
        expect(other.get_by_role("alert")).to_be_visible()

        page.goto("/try")
        page.get_by_label("Task").fill('get rid of "Search is slow" by closing it')
        press(page, "Show the plan")
        page.get_by_role("listitem").filter(has_text="Close").get_by_role("button", name="It means this").first.click()
        expect(page.get_by_role("main")).not_to_contain_text("It would propose")
