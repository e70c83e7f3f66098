import asyncio
import json
import os
import pty
import subprocess

import pytest
from conftest import EXAMPLES, OTHER, PROGRAM, serving, trodden
from mcp import Client
from test_mcp import ERAS, PLAYWRIGHT, call, started

from trodden import Memory, TroddenError

ASSIGN = {"title": "Search is slow", "assignee": "carol"}


def teach_sorts(count):
    def run(number):
        word = "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")
        steps = [{"action": "click", "target": {"role": "button", "name": f"Zap{word}"}, "effect": "write"}]
        return json.dumps({"app": "plant", "task": f"Zap{word} everything", "steps": steps, "outcome": {"success": True, "evidence": "check"}}) + "\n"

    trodden("learn", "-", lines="".join(map(run, range(count))))


@pytest.mark.parametrize("mode", ERAS)
def test_the_official_client_hears_of_new_tools_lists_them_and_calls_one(desk, mode):
    async def work():
        changed = asyncio.Event()

        async def hear(message):
            if "list_changed" in str(getattr(message, "method", "")):
                changed.set()

        async with Client(started("--allow-origin", desk.url), mode=mode, message_handler=hear) as client:

            async def listed():
                return {tool.name: tool for tool in (await client.list_tools(cache_mode="bypass")).tools}

            async def learn():
                await asyncio.sleep(0.5)
                await asyncio.to_thread(trodden, "learn", EXAMPLES)

            if mode == "legacy":
                await learn()
                await asyncio.wait_for(changed.wait(), 20)
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    await learn()
                    await asyncio.wait_for(anext(changes), 20)
            tools = await listed()
            assert tools["assign_ticket"].input_schema["required"] == ["title", "assignee"]
            hints = [tools[name].annotations for name in ("get_ticket_assignee", "close_ticket", "comment_ticket")]
            assert [(own.read_only_hint, own.destructive_hint) for own in hints] == [(True, False), (False, True), (False, False)]
            refused = await client.call_tool("assign_ticket", ASSIGN | {"assignee": "nobody"})
            assert refused.is_error and '"carol"' in refused.content[0].text
            assert (await client.call_tool("assign_ticket", ASSIGN)).structured_content["status"] == "done"
            assert (await client.call_tool("get_ticket_assignee", {"ticket": "Search is slow"})).structured_content["answer"] == "carol"

            await asyncio.to_thread(teach_sorts, 30)
            assert set(await listed()) == {"recall", "run", "open", "look", "act", "finish", "tools", "call", "start", "job"}
            assert json.loads((await call(client, "tools", search="assign a ticket")).splitlines()[0])["tool"] == "assign_ticket"

    asyncio.run(work())
    assert desk.changes() == ["Search is slow"]


def test_learned_tools_stand_beside_a_wrapped_server_s(desk):
    async def work():
        async with Client(started("--wrap", PLAYWRIGHT, "--allow-origin", desk.url)) as client:
            assert {"browser_click", "trodden_assign_ticket"} <= {tool.name for tool in (await client.list_tools()).tools}
            assert (await call(client, "trodden_assign_ticket", **ASSIGN)).startswith("Done")

    trodden("learn", EXAMPLES)
    asyncio.run(work())
    assert "Search is slow" in desk.tickets_of("carol")


def test_a_program_lists_renames_and_calls_over_http(desk):
    trodden("learn", EXAMPLES)
    with serving("--allow-origin", desk.url) as server, Memory(url=server.url) as memory:
        assert memory.rename("assign_ticket", "hand_over")["former_names"] == ["assign_ticket"]
        assert "hand_over" in [tool["name"] for tool in memory.tools("helpdesk")]
        with pytest.raises(TroddenError, match="it takes title and assignee"):
            memory.call("hand_over", {"name": "A"})
        assert server.send("/v1/call", {"tool": "hand_over", "arguments": ASSIGN})[0] == 400, "a tool that writes needs a key"
        results = [memory.call(name, ASSIGN, key="1") for name in ("assign_ticket", "hand_over")]
    assert [(result["status"], result["repeated"]) for result in results] == [("done", False), ("done", True)]
    assert desk.changes() == ["Search is slow"]


def test_a_terminal_asks_what_was_meant_once(desk):
    trodden("learn", EXAMPLES)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    place = ["--app", "helpdesk", "--url", desk.url]
    assert subprocess.run([PROGRAM, "run", 'Hand "Search is slow" over to carol', *place], stdin=terminal, stderr=terminal).returncode == 0
    assert "Did you mean: Assign" in os.read(keyboard, 4000).decode()
    assert trodden("run", f'Hand "{OTHER}" over to bob', *place)["status"] == "done"
    assert desk.changes() == ["Search is slow", OTHER]
