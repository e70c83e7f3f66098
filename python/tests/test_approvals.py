"""Who may call what, who says yes, and the trail that it leaves."""

from pathlib import Path

import offices
import pytest
from conftest import call, serving, token, trodden
from consoles import console, press
from playwright.sync_api import expect

from trodden import Memory, TroddenError


def dropper(memory, office, name, key):
    return lambda: memory.call("drop_client", {"name": name}, app="office", url=office.url, key=key, by_model=True)


def test_a_model_s_deletion_waits_in_the_inbox_and_then_leaves_once(browser, office, store):
    with console(browser, "--allow-origin", office.url) as (page, server):
        drop = dropper(Memory(url=server.url), office, "Birch", "k")
        assert drop()["stop"]["kind"] == "approval" and office.writes == []
        page.goto("/inbox")
        waiting = page.get_by_role("list", name="Calls to approve")
        expect(waiting).to_contain_text("Name: Birch")
        expect(waiting).to_contain_text("POST /clients/102/delete")
        press(page, "Approve")
        expect(page.get_by_role("main")).to_contain_text("Nothing waits for you")
        assert [drop()["status"], drop()["repeated"]] == ["done", True] and office.writes == ["clients/102/delete"]
    trail = trodden("calls")
    assert [(entry["outcome"], bool(entry["approved_by"]), entry["by_model"]) for entry in trail[1:]] == [("done", True, True), ("stopped", False, True)]
    assert trail[1]["tools"] == [{"tool": "drop_client", "version": 1}] and "Birch" in trail[1]["task"]

    trodden("forget", "--app", "office")
    assert [(entry["outcome"], entry["task"]) for entry in trodden("calls")] == [(entry["outcome"], None) for entry in trail]


def test_a_yes_is_for_the_change_that_was_shown_and_a_no_holds(office):
    Path("tool.toml").write_text('approval = "always"\n' + (offices.TOOLS / "set_plan.toml").read_text())
    trodden("learn", "tool.toml")
    asked = call(office, "set_plan", name="Alder", plan="Gold")["approval"]
    assert {"field": "plan", "before": "Free", "after": "Gold"} in asked["writes"][0]["changes"]
    trodden("approve", asked["id"])
    office.records["clients"][101]["plan"] = "Platinum"
    again = call(office, "set_plan", name="Alder", plan="Gold")["approval"]
    assert again["id"] != asked["id"]
    trodden("approve", again["id"], "--deny")
    assert call(office, "set_plan", name="Alder", plan="Gold")["stop"]["kind"] == "declined" and office.writes == []
    assert call(office, "drop_client", name="Cedar")["status"] == "done", "a person's own deletion needs no yes"


def test_a_token_calls_only_its_tools_and_approves_only_with_that_right(office):
    trodden("app", "office", "--add", office.url)
    confined = trodden("token", "create", "--rights", "read,run", "--tools", "get_plan")["token"]
    worker = token("default")
    with serving() as server:
        memory = Memory(url=server.url, token=confined)
        assert [tool["name"] for tool in memory.tools()] == ["get_plan"] and memory.call("get_plan", {"name": "Cedar"})["answer"] == "Gold"
        others = [
            lambda: memory.call("set_plan", {"name": "Alder", "plan": "Gold"}),
            lambda: memory.start("set_plan", {"name": "Alder", "plan": "Gold"}),
            lambda: memory.run("Put Alder on the plan Gold", url=office.url),
            lambda: memory.open("Put Alder on the plan Gold", url=office.url),
        ]
        Memory(url=server.url, token=worker).call("list_clients", key="theirs")
        for other in [*others, memory.calls, lambda: memory.recall("plan")]:
            with pytest.raises(TroddenError, match="token"):
                other()
        with pytest.raises(TroddenError, match="no job"):
            memory.job("theirs")
        assert server.send("/runs", Cookie=f"trodden_token={confined}")[0] == 403
        waiting = dropper(Memory(url=server.url, token=worker), office, "Birch", "k")()["approval"]["id"]
        form = {"Content_Type": "application/x-www-form-urlencoded", "Cookie": f"trodden_token={worker}", "Origin": server.url}
        assert server.send("/inbox", f"id={waiting}&command=yes".encode(), **form)[0] == 403
        assert server.send("/tool", b"app=office&id=drop_client&command=restore&number=1", **form)[0] == 403
    assert office.writes == [] and [own["id"] for own in trodden("approve")] == [waiting]
