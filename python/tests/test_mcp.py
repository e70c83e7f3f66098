import asyncio
import os
import re
import shutil
from contextlib import nullcontext

import pytest
from conftest import OTHER, PASSWORD, PROGRAM, ROOT, TASK, ref, run_agent, serving, stored_runs, trodden
from mcp import Client, MCPError, StdioServerParameters, types

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
PLAYWRIGHT = f"node {ROOT}/target/agents/node/node_modules/@playwright/mcp/cli.js --headless --isolated --no-sandbox --executable-path {shutil.which('chromium')}"


def started(*arguments):
    return StdioServerParameters(command=PROGRAM, args=["mcp", *arguments], env=dict(os.environ))


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    text = "\n".join(block.text for block in result.content)
    assert not result.is_error, text
    return text


@pytest.mark.parametrize(("mode", "is_http"), [("legacy", True), ("auto", False)])
def test_the_python_client_teaches_a_task(desk, mode, is_http):
    async def work(server):
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == ERAS[mode]
            assert [tool.name for tool in (await client.list_tools()).tools] == ["recall", "run", "start", "job", "open", "look", "act", "finish"]
            assert (await call(client, "run", task=TASK, url=desk.url, key="1")).startswith("Stopped: memory is empty")
            assert (await client.call_tool("run", {"task": TASK, "url": desk.url})).is_error, "a tool that writes needs a key"
            page = await call(client, "open", task=TASK, url=desk.url, check="assigned")
            session = page.split()[1]
            for steps in [
                [("fill", "textbox Username", "admin"), ("fill", "textbox Password", "{secret:PASSWORD}"), ("click", "button Log in", None)],
                [("click", "link Tickets", None)],
                [("click", "link Search is slow", None)],
                [("select", "combobox Assignee", "carol"), ("click", "button Save", None)],
            ]:
                page = await call(client, "act", session=session, steps=[{"action": action, "ref": ref(page, line), "value": value} for action, line, value in steps])
            assert (await call(client, "finish", session=session, success=True)).startswith("Done and verified")
            assert 'select combobox "Assignee:" with "bob"' in await call(client, "open", task=f'Assign the ticket "{OTHER}" to bob', url=desk.url)

    with serving("--allow-origin", desk.url) if is_http else nullcontext() as server:
        asyncio.run(work(f"{server.url}/mcp" if is_http else started("--allow-origin", desk.url)))
    desk.is_repeated_without_a_model()


@pytest.mark.parametrize(("era", "is_http"), [("2025-11-25", False), ("2026-07-28", True)])
def test_the_typescript_client_teaches_a_task(desk, era, is_http):
    with serving("--allow-origin", desk.url) if is_http else nullcontext() as server:
        told = run_agent("node", "mcp_client.cjs", era, desk.url, TASK, f"{server.url}/mcp" if is_http else "")
    assert told["era"] == era and told["result"].startswith("Done and verified"), told
    desk.is_repeated_without_a_model()


async def assign_with_playwright(client, url):
    await call(client, "browser_navigate", url=url)

    async def target(line):
        return re.search(rf"{re.escape(line)}.*?\[ref=(\w+)\]", await call(client, "browser_snapshot"))[1]

    fields = [("Username", "admin"), ("Password", PASSWORD)]
    await call(client, "browser_fill_form", fields=[{"name": name, "type": "textbox", "target": await target(f'textbox "{name}'), "value": value} for name, value in fields])
    for line in ['button "Log in"', 'link "Tickets"', 'link "Search is slow"']:
        await call(client, "browser_click", target=await target(line))
    await call(client, "browser_select_option", target=await target('combobox "Assignee'), values=["carol"])
    await call(client, "browser_click", target=await target('button "Save"'))


@pytest.mark.parametrize("mode", ERAS)
def test_an_agent_keeps_playwright_s_tools_and_gets_memory(desk, mode):
    async def work():
        async with Client(started("--wrap", PLAYWRIGHT, "--allow-origin", desk.url), mode=mode) as client:
            assert {"browser_click", "trodden_task", "trodden_run", "trodden_finish"} <= {tool.name for tool in (await client.list_tools()).tools}
            assert "trodden_task" in await call(client, "browser_navigate", url=desk.url)
            assert "browser's tools" in await call(client, "trodden_task", task=TASK)
            await assign_with_playwright(client, desk.url)
            assert "The check passed" in await call(client, "trodden_finish", success=True, check="assigned")
            assert "call `trodden_run`" in await call(client, "trodden_task", task=f'Assign the ticket "{OTHER}" to bob', url=desk.url)
            suggested = re.search(rf'Suggested step .*click link "{OTHER}" \[(\w+)\]', await call(client, "browser_snapshot"))
            assert "Assignee" in await call(client, "browser_click", target=suggested[1])
            assert "already so" in await call(client, "trodden_run", task=TASK, url=desk.url, key="1")

    asyncio.run(work())
    desk.is_repeated_without_a_model()


def test_without_memory_the_wrapped_calls_go_through_and_their_saved_log_imports(desk, tmp_path):
    async def work():
        async with Client(started("--wrap", f"{PLAYWRIGHT} --save-session --output-dir logs", "--store", str(tmp_path))) as client:
            assert (await client.call_tool("trodden_task", {"task": TASK})).is_error
            await assign_with_playwright(client, desk.url)

    asyncio.run(work())
    assert stored_runs() == "" and trodden("learn", "logs", "--task", TASK, "--outcome", "success")["runs"] == 1
    desk.is_repeated_without_a_model()


def test_roots_cancellation_and_new_tools_pass_through_the_wrapper():
    async def work():
        has_changed = asyncio.Event()

        async def roots(_):
            return types.ListRootsResult(roots=[types.Root(uri="file:///workspace")])

        async def notice(message):
            if isinstance(message, types.ToolListChangedNotification):
                has_changed.set()

        wrapped = started("--wrap", f"python3 {ROOT}/python/tests/agents/wrapped_server.py")
        async with Client(wrapped, mode="legacy", list_roots_callback=roots, message_handler=notice) as client:
            assert "file:///workspace" in await call(client, "roots")
            with pytest.raises(MCPError):
                await client.call_tool("wait", {}, read_timeout_seconds=1)
            assert (await call(client, "cancelled")).startswith("true")
            await call(client, "grow")
            await asyncio.wait_for(has_changed.wait(), 30)
            assert "grown" in [tool.name for tool in (await client.list_tools()).tools]

    asyncio.run(work())


@pytest.mark.parametrize("mode", ERAS)
def test_the_user_of_a_client_is_asked_about_a_deletion(office, mode):
    trodden("app", "office", "--add", office.url)
    questions = []

    async def answer(_, question):
        questions.append(question.message)
        return types.ElicitResult(action="accept", content={"approve": True}) if "Birch" in question.message else types.ElicitResult(action="decline")

    async def drop(names, **options):
        async with Client(started(), mode=mode, **options) as client:
            assert '"type": [' not in " ".join(str(tool.input_schema).replace("'", '"') for tool in (await client.list_tools()).tools)
            return [(await client.call_tool("drop_client", {"name": name})).content[0].text for name in names]

    approved, declined = asyncio.run(drop(["Birch", "Alder"], elicitation_callback=answer))
    assert approved.startswith("Done") and "said no" in declined, (approved, declined)
    assert "trodden approve y-" in asyncio.run(drop(["Cedar"]))[0], "a client that can't ask leaves it to the console"
    assert len(questions) == 2 and "POST /clients/102/delete" in questions[0] and office.writes == ["clients/102/delete"]
