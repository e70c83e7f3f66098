"""An app's tools in the hands of a model or a program, from Python and from the packed TypeScript package."""

import html
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlencode

import pytest
from conftest import EXAMPLES, PROGRAM, ROOT, TASK, run_agent, serving, stored_runs, trodden

from trodden import Memory, Toolbox, TroddenError

NOTE = {"title": "Search is slow", "comment": "Called back."}
# A wrong option, an attempt to choose the address, a write whose reply is lost, the same again, and a question.
CALLS = [
    ("assign_ticket", {"title": "Search is slow", "assignee": "nobody"}),
    ("close_ticket", {"title": "Search is slow", "url": "http://127.0.0.1:9/"}),
    ("comment_ticket", NOTE),
    ("comment_ticket", dict(reversed(NOTE.items()))),
    ("get_ticket_assignee", {"ticket": "Add dark mode"}),
]
ODD_APP = 'desk"\\ */ ${x}'


def ran(*command, **options):
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert ended.returncode == 0, ended.stdout[-4000:] + ended.stderr[-4000:]
    return ended.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's project outside the checkout, with the packed package installed."""
    folder, package = tmp_path_factory.mktemp("project"), ROOT / "typescript"
    ran("npm", "pack", "--pack-destination", folder, cwd=package, env=os.environ | {"TRODDEN_PROGRAM": PROGRAM})
    (folder / "package.json").write_text('{"type": "module"}')
    versions = json.loads((package / "package.json").read_text())["devDependencies"]
    others = [f"{name}@{versions[name]}" for name in ["ai", "zod", "typescript", "@types/node", "@types/json-schema"]]
    ran("npm", "install", "--prefer-offline", *folder.glob("*.tgz"), *others, cwd=folder)
    return folder


def run_typescript(project, name, *arguments):
    shutil.copy(ROOT / f"typescript/tests/{name}.ts", project)
    ran("npx", "tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "--lib", "esnext", f"{name}.ts", cwd=project)
    return ran("node", f"{name}.js", *arguments, cwd=project)


@pytest.fixture
def forgetful(desk):
    """The address of a server that has learned the helpdesk, behind a proxy that loses the first reply of a task that was done."""
    trodden("learn", EXAMPLES)
    trodden("app", "helpdesk", "--add", desk.url)
    lost = []

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            status, text = server.send(self.path, self.rfile.read(int(self.headers["Content-Length"])))
            if json.loads(text).get("status") == "done" and not lost:
                return lost.append(text)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(text.encode())

    with serving("--allow-origin", desk.url) as server, HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def check_results(results, desk):
    for result, words in zip(results, ["carol", "url", "can't be reached", '"done"', '"answer"'], strict=True):
        assert words in result and "taken" not in result, result
    assert desk.changes() == ["Search is slow"] and desk.rows("SELECT text FROM helpdesk_comment").count(NOTE["comment"]) == 1


def test_a_function_calling_model_is_told_its_mistakes_and_writes_once(desk, forgetful):
    toolbox = Toolbox(Memory(url=forgetful), "helpdesk", url=desk.url)
    assert toolbox.openai()[0]["function"]["parameters"] == toolbox.anthropic()[0]["input_schema"] == trodden("tools")[0]["parameters"]
    check_results([toolbox.call(name, json.dumps(arguments)) for name, arguments in CALLS], desk)
    for name, arguments, words in [("fly", {}, "close_ticket"), ("close_ticket", '{"title', "not JSON"), ("close_ticket", "[]", "not an object")]:
        assert words in json.loads(toolbox.call(name, arguments))["error"]
    with pytest.raises(TroddenError, match="no ready tool"):
        Toolbox(Memory(url=forgetful), "helpdsek")


def test_the_ai_sdk_s_model_is_told_its_mistakes_and_writes_once(project, desk, forgetful):
    sent = json.loads(run_typescript(project, "ai", forgetful, desk.url, json.dumps(CALLS)))
    assert [tool["inputSchema"] for tool in sent["tools"]] == [tool["parameters"] for tool in trodden("tools")]
    check_results(sent["results"], desk)


@pytest.mark.parametrize("version", ["browser_use_0", "browser_use_1"])
def test_browser_use_calls_a_tool(desk, version):
    trodden("learn", EXAMPLES)
    tools = trodden("tools")
    sent = run_agent(version, "browser_use_tools.py", desk.url, TASK)
    assert '["admin", "alice", "bob", "carol"]' in sent["schema"] and "when it is read again" in sent["told"]
    assert "Search is slow" in desk.tickets_of("carol") and desk.changes() == ["Search is slow"]
    untested = {"state": None, "route_reason": None}
    assert [own | untested for own in trodden("tools")] == [own | untested for own in tools], "the agent's own run, which has no steps, spoils nothing"


def test_each_call_that_the_console_writes_out_runs_as_copied(project, desk, monkeypatch):
    trodden("learn", EXAMPLES)
    trodden("app", "helpdesk", "--add", desk.url)
    monkeypatch.setenv("PATH", f"{Path(PROGRAM).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    comment = """It's "$HOME" & `id` \\n ä, by {}"""
    with serving("--allow-origin", desk.url) as server:

        def over_mcp(code):
            request = json.loads(code) | {"jsonrpc": "2.0", "id": 1}
            assert server.send("/mcp", request, Accept="application/json, text/event-stream")[0] == 200

        callers = {
            "Shell": lambda code: ran("sh", "-c", code),
            "curl": lambda code: ran("sh", "-c", code, env=os.environ | {"TRODDEN_URL": server.url}),
            "Python": lambda code: ran(sys.executable, "-c", code),
            "TypeScript": lambda code: ran("node", "--input-type=module", "-e", code, cwd=project),
            "MCP": over_mcp,
        }
        for name, call in callers.items():
            fields = {"app": "helpdesk", "id": "comment_ticket", "command": "preview", "set.title": "Search is slow", "set.comment": comment.format(name)}
            code = re.search(f"<summary>{name}</summary><pre[^>]*>(.*?)</pre>", server.send(f"/tool?{urlencode(fields)}")[1], re.S)[1]
            call(html.unescape(code).replace("YOUR-JOB-ID", name))
            assert desk.rows("SELECT text FROM helpdesk_comment").count(comment.format(name)) == 1, name


def test_the_typescript_client_has_every_operation(project):
    with serving() as server:
        assert "pass 6" in run_typescript(project, "client", server.url)
    assert stored_runs("--tenant", "acme").count("{secret:CODE}") == 20


@pytest.fixture
def odd_names(environment):
    """The helpdesk's tools, with names and words that mean something in source code."""
    runs = [json.loads(line) | {"app": ODD_APP} for line in lzma.open(EXAMPLES)]
    trodden("learn", "-", lines="".join(json.dumps(run | {"task": run["task"].replace("Close", "Close */ ${x} \\N ä")}) + "\n" for run in runs))
    for arguments in [("assign_ticket", "from", "--parameter", "title"), ("assign_ticket", "list"), ("get_ticket_assignee", "who-has"), ("file_ticket", "import")]:
        trodden("rename", *arguments)


def test_typescript_functions_are_typed_and_call_their_tools(project, desk, odd_names):
    source = ran("npx", "trodden-functions", ODD_APP, cwd=project)
    assert "${x} \\N ä" in source
    (project / "tools.ts").write_text(source)
    run_typescript(project, "functions", desk.url)
    assert desk.changes() == ["Search is slow"]


def test_python_functions_are_typed_and_call_their_tools(desk, odd_names, monkeypatch):
    for name in ["PYTHONPATH", "MYPYPATH"]:
        monkeypatch.setenv(name, str(ROOT / "python"))
    Path("tools.py").write_text(ran(sys.executable, "-m", "trodden.functions", ODD_APP))
    Path("use.py").write_text(
        "from tools import Tools\nfrom trodden import Memory\n"
        f"desk = Tools(Memory(), url={desk.url!r})\n"
        "assert desk.list_(from_='Search is slow', assignee='carol')['status'] == 'done'\n"
        "assert desk.who_has(ticket='Search is slow')['answer'] == 'carol'\n"
        "def wrong() -> None:\n    desk.list_(from_='Search is slow', assignee='nobody')  # type: ignore[arg-type]\n"
    )
    ran(sys.executable, "-m", "mypy", "--warn-unused-ignores", "use.py")
    ran(sys.executable, "use.py")
    assert desk.changes() == ["Search is slow"]


def test_the_npm_packages_bring_the_program_for_their_platform(tmp_path):
    Path("program").write_text(f'#!/bin/sh\nexec {PROGRAM} "$@"\n')
    platform = ran("node", "--print", "process.platform + '-' + process.arch").strip()
    packed = ran("node", ROOT / "typescript/pack.js", tmp_path / "packed", f"{platform}=program").split()
    Path("package.json").write_text('{"type": "module"}')
    ran("npm", "install", "--offline", "--legacy-peer-deps", *packed)
    plain = {name: value for name, value in os.environ.items() if name != "TRODDEN_PROGRAM"}
    assert ran("npx", "--offline", "trodden", "--version", env=plain).startswith("trodden ")
    script = 'import { Memory } from "trodden"; const memory = new Memory(); console.log(await memory.tools()); await memory.close();'
    assert ran("node", "--input-type=module", "--eval", script, env=plain) == "[]\n"
