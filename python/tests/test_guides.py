"""Runs the commands of docs/guides on the real helpdesk, and compares what they print with what the guides show."""

import asyncio
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import LIVE, PASSWORD, PROGRAM, ROOT, Desk, eventually
from mcp import Client, StdioServerParameters
from playwright.sync_api import sync_playwright


def install(name, script):
    Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
    Path("bin", name).chmod(0o755)


@pytest.fixture(autouse=True)
def shell(environment, monkeypatch):
    """A reader's shell in the checkout. The fixture `desk` has started the helpdesk already, on a free port."""
    Path("bin").mkdir()
    Path("bin/trodden").symlink_to(PROGRAM)
    for folder in ["docs", "examples"]:
        Path(folder).symlink_to(ROOT / folder)
    monkeypatch.setenv("PATH", f"{Path.cwd()}/bin:{os.environ['PATH']}")
    monkeypatch.delenv("TRODDEN_SECRET_PASSWORD")


@pytest.fixture
def window(shell, monkeypatch):
    """Gives the page of a command's window once the reader has signed in there. It is a headless one with a port, through which
    the test works the mouse and the keyboard."""
    install("window", f'exec {shutil.which("chromium")} --headless --remote-debugging-port=0 "$@" 2>>{Path.cwd()}/browser.log')
    monkeypatch.setenv("TRODDEN_BROWSER", str(Path("bin/window").resolve()))
    Path("browser.log").touch()

    @contextmanager
    def signed_in(desk):
        with sync_playwright() as playwright:
            browser = playwright.chromium.connect_over_cdp(eventually(lambda: re.search(r"ws://\S+", Path("browser.log").read_text()))[0])
            [page] = eventually(lambda: [page for context in browser.contexts for page in context.pages if desk.url in page.evaluate("location.href")])
            page.get_by_label("Username").press_sequentially("admin")
            page.get_by_label("Password").press_sequentially(PASSWORD)
            page.get_by_role("button", name="Log in").click()
            page.get_by_role("link", name="Tickets").wait_for()
            yield page

    return signed_in


def follow(guide, desk, **reader):
    """Runs each `sh` block, and looks for the lines of the `text` block after it. `reader` has, for a word in a block, what
    the reader does while that block runs."""
    page = (ROOT / "docs/guides" / guide).read_text().replace("http://127.0.0.1:8741", desk.url.removesuffix("/admin/"))
    blocks, exports = re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S), []
    for (language, script), (next_language, shown) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        if language != "sh":
            continue
        script = re.sub(r"^evals/apps/apps start .*\n", "", script, flags=re.M).replace("evals/apps/apps stop", "reset-app")
        with subprocess.Popen(["bash", "-ec", "".join(exports) + script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            typed = "".join(act(process) or "" for word, act in reader.items() if word in script.split())
            printed = process.communicate(typed, timeout=120)[0]
        exports += re.findall(r"^export .*\n", script, re.M)
        assert process.returncode == 0 or next_language == "text", printed
        for line in shown.splitlines() if next_language == "text" else []:
            assert re.search(".*".join(map(re.escape, line.split("…"))), printed), f"{line}\nis not in\n{printed}"


def test_teaching_an_app(desk, window):
    def show_the_task(recording):
        assert any("Recording" in line for line in recording.stdout)
        with window(desk) as page:
            page.get_by_role("link", name="Tickets").click()
            page.get_by_role("link", name="Search is slow").click()
            page.get_by_label("Assignee").select_option(label="carol")
            page.get_by_role("button", name="Save", exact=True).click()
            page.get_by_text("was changed successfully").wait_for()
        return "\ny\n"

    follow("teach.md", desk, record=show_the_task)
    assert desk.changes() == ["Search is slow", "Add dark mode"] and "Add dark mode" in desk.tickets_of("bob")


def test_giving_an_agent_the_tools(desk):
    # The official MCP client stands in for the agent, and starts the server as the guide tells the agent to.
    install("claude", 'echo "$@"')

    async def ask(variable, command):
        async with Client(StdioServerParameters(command=command[0], args=command[1:], env=os.environ | dict([variable.split("=")]))) as client:
            result = await client.call_tool("assign_ticket", {"title": "Search is slow", "assignee": "carol"})
            assert not result.is_error, result

    def be_the_agent(adding):
        variable, command = re.fullmatch(r"mcp add trodden -e (\S+) -- (.*)\n", adding.stdout.readline()).groups()
        asyncio.run(ask(variable, command.split()))

    follow("agent.md", desk, claude=be_the_agent)
    assert desk.changes() == ["Search is slow"]


def test_doing_a_spreadsheet_of_tasks(desk):
    follow("spreadsheet.md", desk)
    assert desk.changes() == ["Search is slow", "Export invoices as CSV", "Add dark mode"]
    assert Path("results.csv").read_text().count("done") == 3


def test_mending_a_tool_after_a_redesign():
    with LIVE["fresh_app"](ROOT / "evals/apps/apps", "django-unfold") as app:
        follow("mend.md", desk := Desk(app))
        assert desk.changes() == []


def test_signing_on_in_a_company(desk, window, monkeypatch):
    # The app keeps its port, so in place of a restart it only loses its sessions.
    install("reset-app", f"""python3 -c 'import sqlite3; sqlite3.connect("{desk.database}").executescript("DELETE FROM django_session")'""")
    monkeypatch.delenv("TRODDEN_KEY")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path.cwd()))

    def sign_in(_):
        with window(desk):
            return "\n"

    follow("sign-on.md", desk, login=sign_in)
    assert desk.changes() == ["Add dark mode"]


def test_joining_tools_into_a_process(desk):
    follow("process.md", desk)
    assert desk.changes() == ["Search is slow", "Mail is late", "Mail is late", "Fax is down", "Fax is down"]
    assert "Fax is down" in desk.tickets_of("bob")
