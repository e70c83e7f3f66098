"""Tools that call tools, alone and over the rows of a file."""

import subprocess
from pathlib import Path

import offices
from conftest import PROGRAM, call, command, serving, stored_runs, trodden
from consoles import console
from playwright.sync_api import expect

from trodden import Memory


def statuses(result):
    return [(own["name"], own["status"]) for own in result["calls"]]


def teach(text):
    Path("process.toml").write_text(f'app = "office"\n{text}')
    return command("learn", "process.toml")


def test_results_feed_later_calls_and_a_mended_value_goes_on_from_its_call(office):
    stop = call(office, "onboard", client="Elm", contact="Ada", hours=80)
    assert statuses(stop) == [("add_client", "done"), ("add_contact", "done"), ("book_hours", "stopped")], stop["reason"]
    assert "A day has 24 hours" in stop["reason"]
    done = call(office, "onboard", client="Elm", contact="Ada", hours=8)
    assert statuses(done) == [("add_client", "done_before"), ("add_contact", "done_before"), ("book_hours", "done")], done["reason"]
    [contact] = office.records["contacts"]
    assert office.all("hours") == [(str(contact), "8")] and done["record"]["number"] == str(contact)

    assert statuses(call(office, "onboard", client="Birch", contact="Bob", hours=2))[0] == ("add_client", "exists")
    assert [name for name, _ in office.all("clients")] == ["Alder", "Birch", "Cedar", "Elm"]


def test_a_call_that_finished_an_earlier_one_gives_its_result_again_and_only_for_its_own_address(office):
    first, second = (f"trodden-auto-{digit * 32}" for digit in "12")
    assert call(office, "onboard", "--key", first, client="Elm", contact="Ada", hours=80)["status"] == "stopped"
    results = [call(office, "onboard", "--key", second, client="Elm", contact="Ada", hours=8) for _ in range(2)]
    assert [(own["status"], own["repeated"]) for own in results] == [("done", False), ("done", True)] and len(office.writes) == 3
    code, said = command("call", "onboard", "--key", second, "--app", "office", "--url", office.url, "--username", "bob", "--set=client=Elm", "--set=contact=Ada", "--set=hours=8")
    assert code == 1 and "another user" in said, said


def test_nothing_is_written_if_an_argument_or_a_later_rehearsal_is_wrong(office):
    code, said = command("call", "onboard", "--url", office.url, "--app", "office", "--set=client=Elm", "--set=contact=Ada", "--set=hours=many")
    assert code != 0 and "hours" in said
    calls = '[{ tool = "add_client", with = { name = "Elm", plan = "Free" } }, { tool = "set_plan", with = { name = "Nobody", plan = "Gold" } }]'
    teach(f'tool = "both"\ncalls = {calls}')
    assert call(office, "both")["stop"]["kind"] == "no_record" and office.writes == []
    code, said = teach('tool = "early"\ncalls = [{ tool = "get_plan", with = { name = "{later.answer}" } }]')
    assert code == 1 and "later.answer" in said


def test_a_loop_with_a_condition_is_shown_first_and_a_model_s_deletions_are_approved_as_one(office):
    teach("""tool = "tidy"
        [[calls]]
        tool = "list_clients"
        [[calls]]
        tool = "drop_client"
        each = "list_clients"
        when = [{ value = "{item.plan}", is = "Free" }]
        with = { name = "{item.name}" }""")
    code, said = command("rehearse", "tidy", "--app", "office", "--url", office.url)
    assert code == 0 and "Alder" in said and "Birch" in said and "Cedar" not in said, said
    with serving("--allow-origin", office.url) as server:
        memory = Memory(url=server.url)
        asked = memory.call("tidy", url=office.url, app="office", key="k", by_model=True)["approval"]
        assert len(asked["writes"]) == 2 and office.writes == []
        trodden("approve", asked["id"])
        assert memory.call("tidy", url=office.url, app="office", key="k", by_model=True)["status"] == "done"
    assert office.all("clients") == [("Cedar", "Gold")]


def test_a_process_spans_two_apps_and_neither_stores_its_secret(office):
    Path("tool.toml").write_text((offices.TOOLS / "set_plan.toml").read_text().replace('app = "office"', 'app = "billing"'))
    trodden("learn", "tool.toml")
    teach("""tool = "copy_plan"
        parameters = { name = { type = "text" }, pin = { type = "secret" } }
        calls = [{ tool = "get_plan", with = { name = "{name}" } }, { tool = "set_plan", app = "billing", with = { name = "Alder", plan = "{get_plan.answer} {pin}" } }]""")
    with offices.office() as billing:
        trodden("app", "billing", "--add", billing.url)
        result = call(office, "copy_plan", name="Cedar", pin="tiger-lily")
        assert result["status"] == "done", result["reason"]
        assert (office.writes, billing.all("clients")[0]) == ([], ("Alder", "Gold tiger-lily"))
    assert "tiger-lily" not in stored_runs() + str(trodden("calls"))


def test_rows_go_on_after_a_kill_and_after_a_bad_one_is_mended(browser, office, store):
    rows = "client,contact,hours\nElm,Ada,1\nFir,Bob,99\nOak,Cy,3\n"
    Path("rows.csv").write_text(rows)
    with subprocess.Popen([PROGRAM, "call", "onboard", "--app", "office", "--url", office.url, "--rows", "rows.csv"]) as doomed:
        office.on_write = lambda: office.all("clients")[-1][0] == "Oak" and doomed.kill()
    assert doomed.returncode < 0
    assert [row["status"] for row in call(office, "onboard", "--rows", "rows.csv")] == ["done", "stopped", "done"]
    with console(browser) as (page, _):
        page.goto("/inbox")
        expect(page.get_by_role("list", name="Processes half done")).to_contain_text("onboard stopped at book_hours")
        page.get_by_role("navigation").get_by_role("link", name="Batches").click()
        page.get_by_role("link", name="3 rows for onboard").click()
        expect(page.locator("tbody .badge")).to_have_text(["done", "stopped", "done"])
        page.get_by_role("link", name="book_hours").click()
        expect(page.get_by_role("table", name="Fields")).to_contain_text("99")

    Path("rows.csv").write_text(rows.replace("99", "9"))
    assert [row["status"] for row in call(office, "onboard", "--rows", "rows.csv")] == ["done"] * 3
    assert [name for name, _ in office.all("clients")[3:]] == ["Elm", "Fir", "Oak"]
    assert [(office.records["contacts"][int(contact)]["name"], amount) for contact, amount in office.all("hours")] == [("Ada", "1"), ("Cy", "3"), ("Bob", "9")]
    assert len(office.writes) == 9
