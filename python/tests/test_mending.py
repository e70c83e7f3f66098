"""A helpdesk's tool that no longer fits its app, mended by an agent over MCP and by a person in the console."""

import asyncio
import json
import re
import subprocess

import pytest
from conftest import EXAMPLES, OTHER, PROGRAM, ref, serving, token, trodden
from consoles import console, press
from mcp import Client
from test_mcp import call, started
from trodden import Memory

ARGUMENTS = {"title": OTHER, "assignee": "bob"}
SETTINGS = [f"--set={name}={value}" for name, value in ARGUMENTS.items()]


def text_of(tool):
    return subprocess.check_output([PROGRAM, "edit", tool, "--print"], text=True)


def save(text):
    trodden("edit", "assign_ticket", "--from", "-", lines=text)


@pytest.fixture
def program(desk):
    """The text of assign_ticket, which its first call has compiled."""
    trodden("learn", EXAMPLES)
    assert trodden("call", "assign_ticket", "--set=title=Search is slow", "--set=assignee=carol", "--app=helpdesk", "--url", desk.url)["status"] == "done"
    return text_of("assign_ticket")


def with_lost_list(text):
    broken = re.sub(r'(do = "select"\non = )\[.*?\]\n(?=value)', r"""\1[{ css = "#gone" }]\n""", text, flags=re.S)
    assert broken != text
    return broken


def test_an_agent_mends_how_an_element_is_found_and_nothing_that_is_written(desk, program):
    save(with_lost_list(program))

    async def work():
        async with Client(started("--allow-origin", desk.url, "--timeout", "6", "--edit-tools")) as client:
            assert {"program", "revise", "rehearse", "adapt"} < {tool.name for tool in (await client.list_tools()).tools}
            stop = await call(client, "rehearse", tool="assign_ticket", arguments=ARGUMENTS, url=desk.url)
            assert "#gone" in stop and 'name = "Assignee:"' in stop
            assert "#gone" in await call(client, "program", tool="assign_ticket")

            wrong = await call(client, "revise", tool="assign_ticket", text=text_of("assign_ticket").replace("#gone", "#id_project"), arguments=ARGUMENTS, url=desk.url)
            assert wrong.startswith("Nothing was kept")
            right = text_of("assign_ticket").replace("#gone", "#id_assignee")
            assert "saved as version" in await call(client, "revise", tool="assign_ticket", text=right, arguments=ARGUMENTS, url=desk.url)
            looser = right.replace('"*" = "{@kept}"', '"*" = "{@derived}"')
            assert "must approve" in await call(client, "revise", tool="assign_ticket", text=looser, arguments=ARGUMENTS, url=desk.url)
            assert text_of("assign_ticket") == right

    asyncio.run(work())
    assert desk.changes() == ["Search is slow"], "no rehearsal writes"
    assert trodden("call", "assign_ticket", *SETTINGS, "--app=helpdesk", "--url", desk.url)["status"] == "done" and OTHER in desk.tickets_of("bob")


def test_an_agent_carries_a_tool_to_another_app_and_a_person_approves_it(browser, desk, program):
    flags = ["--allow-origin", desk.url]
    with console(browser, *flags) as (page, server):
        memory = Memory(url=server.url)
        view = memory.adapt("assign_ticket", ARGUMENTS, to="second", url=desk.url)
        for steps in [[("click", "link Tickets", None)], [("click", f"link {OTHER}", None)], [("select", "combobox Assignee", "bob"), ("click", "button Save", None)]]:
            view = memory.act(view["session"], *({"action": action, "ref": ref(view["page"], line), "value": value} for action, line, value in steps))
        assert "proposed as version 1" in view["result"]["reason"] and desk.changes() == ["Search is slow"]
        waiting = memory.call("assign_ticket", ARGUMENTS, app="second", url=desk.url)
        assert waiting["stop"]["kind"] == "not_ready" and "approv" in waiting["reason"]

        page.goto("/tool?app=second&id=assign_ticket")
        press(page, "Approve")
        assert memory.call("assign_ticket", ARGUMENTS, app="second", url=desk.url)["status"] == "done" and OTHER in desk.tickets_of("bob")

    plain, editor = token("default"), token("default", "read,edit")
    with serving(*flags) as server:
        body = {"tool": "assign_ticket", "app": "second"}
        assert server.send("/v1/program", body, Authorization=f"Bearer {plain}")[0] == 403
        assert 'app = "second"' in json.loads(server.send("/v1/program", body, Authorization=f"Bearer {editor}")[1])["text"]


def test_a_wrong_pick_changes_nothing_and_an_accepted_field_can_be_undone(browser, desk, program):
    save(with_lost_list(program).replace('_save = "Save"', '_save = "Keep"'))

    def stopped_run():
        result = trodden("call", "assign_ticket", *SETTINGS, "--app=helpdesk", "--url", desk.url, "--timeout", "6")
        assert result["status"] == "stopped"
        return f"/run?id={result['run']}"

    with console(browser, "--allow-origin", desk.url, "--timeout", "6") as (page, _):

        def pick(name):
            page.get_by_role("listitem").filter(has_text=name).get_by_role("button", name="Use this one").click()

        page.goto(stopped_run())
        pick("Project")
        assert "nothing was changed" in page.inner_text("main").lower()
        save(program.replace('_save = "Save"', '_save = "Keep"'))
        page.goto(stopped_run())
        page.get_by_label("_save").check()
        press(page, "Accept the ticked fields")
        assert '_save = "Save"' in text_of("assign_ticket")
        press(page, "Undo this change")
        assert '_save = "Keep"' in text_of("assign_ticket")
    assert desk.changes() == ["Search is slow"]
