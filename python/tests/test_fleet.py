import json
import lzma
import os
import resource
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import EXAMPLES, PASSWORD, TASK, command, eventually, ref, serving, stored_runs, token, trodden

from trodden import Memory, TroddenError

MARKER = "Zebrawood"
PAGE = {"url": "http://shop.test/", "tree": '- textbox "Customer" [ref=a]\n- button "Search" [ref=b]'}


def examples():
    return [json.loads(line) for line in lzma.open(EXAMPLES)]


def call_tool(server, bearer, name, arguments):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    status, text = server.send("/mcp", body, Authorization=f"Bearer {bearer}", Accept="application/json, text/event-stream", MCP_Protocol_Version="2025-11-25")
    assert status == 200 and "result" in json.loads(text), text
    return text


def test_what_one_server_learns_or_forgets_the_other_has_at_once(store):
    with serving() as first, serving() as second:
        one, other = Memory(url=first.url), Memory(url=second.url)
        for run in examples()[:4]:
            assert other.recall(run["task"], app="helpdesk") is not None
            one.learn(run)
            assert other.next(run["task"], run["steps"][-1]["page"], run["steps"][:-1], app="helpdesk")["ref"] == run["steps"][-1]["ref"]
        one.forget(app="helpdesk")
        assert other.recall(run["task"], app="helpdesk")["text"] == ""
    assert "pg-pass" not in command("doctor")[1] + command("learn", EXAMPLES)[1] + command("list", "--store", "postgres://u:pg-pass@127.0.0.1:1/x")[1]


def test_tokens_have_rights_and_are_needed_beyond_loopback(store):
    for flags in [("--host", "0.0.0.0"), ("--host-name", "memory.test")]:
        code, said = command("serve", "--port", 0, *flags, timeout=60)
        assert code == 1 and "trodden token create" in said
    with serving() as server:
        assert server.send("/v1/list", {})[0] == 200
        reader = token("acme", "read")
        assert server.send("/v1/list", {})[0] == server.send("/mcp", {})[0] == server.send("/v1/list", {}, Authorization="Bearer trd_1")[0] == 401
        assert Memory(url=server.url, token=reader).list() == []
        assert server.send("/v1/learn", examples()[0], Authorization=f"Bearer {reader}")[0] == 403
        assert "lacks the right to run" in call_tool(server, reader, "open", {"task": TASK, "url": server.url})
        [listed] = trodden("token", "list")
        trodden("token", "revoke", listed["id"], "--tenant", "acme")
        trodden("tenant", "--erase", "acme")
        assert server.send("/v1/list", {}, Authorization=f"Bearer {reader}")[0] == server.send("/v1/list", {})[0] == 401
        assert server.send("/healthz") == (200, "ok\n")
        assert 'trodden_calls_total{operation="learn",status="403"} 1' in server.send("/metrics")[1]
    logged = [json.loads(line) for line in Path("server.log").read_text().splitlines()]
    assert {"operation": "learn", "status": 403, "tenant": "acme", "token": listed["id"]}.items() <= next(line for line in logged if line["operation"] == "learn").items()
    trodden("backup", "backup.db")
    assert reader[4:] not in Path("backup.db").read_bytes().decode(errors="ignore") + Path("server.log").read_text()


def test_nothing_of_one_tenant_reaches_another(store, desk, monkeypatch):
    origin = desk.url.removesuffix("/admin/")
    monkeypatch.setenv("A_PASSWORD", PASSWORD)
    Path("config.toml").write_text(
        f"[[apps]]\nname = 'helpdesk'\ntenant = 'a'\norigins = ['{origin}']\nsecrets = {{ PASSWORD = 'A_PASSWORD' }}\nchecks = {{ {MARKER} = 'true' }}\n"
        f"[[apps]]\nname = 'own'\ntenant = 'b'\norigins = ['{origin}']\n"
    )
    ours, theirs = token("a"), token("b", "read,write,run,edit")
    with serving("--all-tools", "--allow-origin", origin) as server:
        a, b = Memory(url=server.url, token=ours), Memory(url=server.url, token=theirs)
        for run in examples():
            a.learn(run)
            a.learn(json.loads(json.dumps(run | {"id": None, "app": MARKER}).replace("icket", f"icket {MARKER}")))
        b.learn(examples()[0] | {"app": "own"})
        assert a.run(TASK, url=desk.url, key="shared")["status"] == "done"
        a.start("get_ticket_assignee", {"ticket": MARKER}, app="helpdesk", key="job")
        eventually(lambda: a.job("job")["state"] == "ended")
        session = a.open(f'Find "{MARKER}"', url=desk.url, key="open")["session"]
        run, workflow = examples()[1], a.list(MARKER)[0]["id"]
        place = {"url": desk.url, "app": "helpdesk"}
        calls = [
            *(("recall", {"task": TASK, "app": app}) for app in [None, "helpdesk", "own", desk.url]),
            *(("next", {"task": TASK, "page": run["steps"][4]["page"], "app": app, "explain": True}) for app in [None, "helpdesk", "own"]),
            ("list", {}),
            *(("tools", fields) for fields in [{}, {"app": "helpdesk"}, {"search": TASK}]),
            *(("call", {"tool": "close_ticket", "arguments": {"title": "Add dark mode"}, "key": "shared"} | more) for more in [{}, place]),
            ("rename", {"tool": "close_ticket", "name": "end_ticket", "app": "helpdesk"}),
            *((name, {"tool": "assign_ticket"} | more) for name in ["program", "rehearse"] for more in [{}, {"app": "helpdesk"}]),
            ("revise", {"tool": "assign_ticket", "text": "", "app": "helpdesk"}),
            ("adapt", {"tool": "assign_ticket", "to": "own"} | place),
            ("unresolved", {}),
            ("start", {"tool": "close_ticket", "arguments": {"title": "Add dark mode"}, "key": "job"} | place),
            *(("job", {"key": key}) for key in ["shared", "job"]),
            *(("calls", fields) for fields in [{}, {"app": "helpdesk"}]),
            *(("show", {"workflow": start}) for start in [workflow, workflow[:3]]),
            *(("forget", target) for target in [{"run": run["id"]}, {"workflow": workflow}, {"app": "helpdesk"}]),
            ("report", {"run": run["id"], "success": False, "evidence": "check"}),
            ("resolve", {"key": "shared", "written": True}),
            *(("run", {"task": TASK, "key": "shared"} | place | more) for more in [{}, {"app": "own", "check": "x"}, {"app": "own"}]),
            ("run", {"workflow": workflow, "key": "other"} | place),
            ("open", {"task": "Find", "key": "open"} | place),
            ("look", {"session": session}),
            ("act", {"session": session, "steps": [{"action": "back"}]}),
            ("finish", {"session": session, "success": True}),
            ("learn", run | {"app": "own", "task": "Another"}),
        ]
        assert {f"/v1/{name}" for name, _ in calls} == set(json.loads(server.send("/openapi.json")[1])["paths"])
        before, tools = stored_runs("--tenant", "a"), trodden("tools", "--tenant", "a")
        for name, fields in calls:
            assert MARKER in a.recall(TASK, app=MARKER)["text"], "the caches hold it"
            assert MARKER.lower() not in (server.send(f"/v1/{name}", fields, Authorization=f"Bearer {theirs}")[1] + call_tool(server, theirs, name, fields)).lower(), name
        assert MARKER not in server.send("/metrics")[1] and stored_runs("--tenant", "a") == before and a.look(session)["result"] is None
        assert trodden("tools", "--tenant", "a") == tools
        with pytest.raises(TroddenError, match="not among the origins"):
            b.open(TASK, **place)
        assert "PASSWORD is needed" in b.run(examples()[0]["task"], url=desk.url)["reason"], "neither the server's secret nor the other tenant's"
    for form in ["files", "awm", "skill", "playwright"]:
        trodden("export", "--format", form, "--out", "exported", "--tenant", "b")
    trodden("backup", "exported/b.db", "--tenant", "b")
    written = b"".join(file.read_bytes() for file in Path("exported").rglob("*") if file.is_file()).decode(errors="ignore")
    assert MARKER not in written + stored_runs("--tenant", "b") + stored_runs("--store", "exported/b.db", "--tenant", "a") + Path("server.log").read_text()
    assert desk.changes() == ["Search is slow"]


def test_a_check_gets_no_secret_says_nothing_in_the_log_and_ends_in_time(desk, monkeypatch):
    monkeypatch.setenv("B_PASSWORD", "another-tenant-s")
    Path("config.toml").write_text(
        f"[checks]\nnosy = 'env > seen; echo {MARKER}; echo {MARKER} >&2'\nslow = 'exec sleep 600'\n"
        "[[apps]]\nname = 'own'\ntenant = 'b'\nsecrets = { PASSWORD = 'B_PASSWORD' }\n"
    )
    trodden("learn", EXAMPLES)
    with serving("--allow-origin", desk.url, "--timeout", 8) as server:
        results = [Memory(url=server.url).run(TASK, url=desk.url, app="helpdesk", check=check) for check in ["nosy", "slow"]]
    assert [(result["status"], result["verified"]) for result in results] == [("done", True), ("done", False)]
    seen, log = Path("seen").read_text(), Path("server.log").read_text()
    assert "PATH=" in seen and not any(text in seen for text in ["another-tenant-s", PASSWORD, "TRODDEN_STORE"])
    assert MARKER not in log and "took too long" in log


def test_an_open_session_doesn_t_bring_an_erased_tenant_back(desk):
    Path("config.toml").write_text(f"[[apps]]\nname = 'helpdesk'\ntenant = 'a'\norigins = ['{desk.url}']\n")
    bearer = token("a")
    with serving() as server:
        Memory(url=server.url, token=bearer).open(TASK, url=desk.url, key="k")
        trodden("tenant", "--erase", "a")
    assert trodden("tenant") == []


def test_a_secret_is_kept_by_no_way_in(store, desk):
    """The password is declared, and the key is known by its shape."""
    key = "gh" + "p_0123456789abcdefghijABCDEFGHIJ012345"
    secrets = f"{PASSWORD} {key}"

    def run(number):
        page = {"url": f"http://shop.test/?q={PASSWORD}", "title": secrets, "tree": f'{PAGE["tree"]}\n- text: {secrets}'}
        steps = [{"page": page, "action": "fill", "ref": "a", "value": secrets, "thought": secrets, "error": secrets}, {"page": page, "action": "click", "ref": "b"}]
        return {"task": f"Find {number} {secrets}", "steps": steps, "final_page": page, "answer": secrets, "meta": {"note": secrets}}

    said = str(trodden("learn", "-", lines=json.dumps(run(1))))
    said += str(trodden("learn", "-", lines=json.dumps({"title": secrets, "steps": [{"type": "change", "value": secrets, "selectors": [["aria/Name"]]}]})))
    with Memory() as memory:
        said += str(memory.report(memory.learn(run(2))["id"], True, "person", secrets))
    with serving("--all-tools", "--allow-origin", desk.url) as server:
        bearer = token("default")
        memory = Memory(url=server.url, token=bearer)
        said += str(memory.learn(run(3))) + call_tool(server, bearer, "learn", run(4)) + str(memory.run(f"Find {secrets}", url=desk.url, key="1"))
        view = memory.open(f"Look for {secrets}", url=desk.url, key="2")
        view = memory.act(view["session"], {"action": "fill", "ref": ref(view["page"], "textbox Username"), "value": secrets})
        said += str(view) + str(memory.finish(view["session"], False, reason=secrets))
        said += server.send("/v1/show", {"workflow": secrets}, Authorization=f"Bearer {bearer}")[1]
    workflow = trodden("list")[0]["id"]
    Path("editor").write_text(f"#!/bin/sh\nsed -i 's/^description = .*/description = \"{secrets}\"/' $1\n")
    Path("editor").chmod(0o700)
    assert command("edit", workflow, env=os.environ | {"VISUAL": str(Path("editor").resolve())})[0] == 0
    for form in ["files", "awm", "skill", "playwright"]:
        trodden("export", "--format", form, "--out", "exported")
    said += "".join(file.read_text() for file in Path("exported").rglob("*") if file.is_file()) + stored_runs() + Path("server.log").read_text()
    assert PASSWORD not in said and key not in said
    audit = trodden("audit")
    assert audit["searched"] == 8 and audit["found"] == []


def test_an_audit_finds_a_secret_that_was_declared_too_late(monkeypatch):
    trodden("learn", "-", "--tenant", "acme", lines=json.dumps({"id": "r", "task": "Look", "steps": [], "final_page": {"tree": "- text: zq-81-unusual"}}))
    trodden("learn", EXAMPLES)
    assert command("audit")[0] == 0
    monkeypatch.setenv("TRODDEN_SECRET_CODE", "zq-81-unusual")
    code, said = command("audit")
    assert code == 1 and "zq-81" not in said and trodden("audit")["found"] == [{"tenant": "acme", "kind": "run", "id": "r", "secrets": ["CODE"]}]


def test_a_backup_while_serving_and_a_copy_hold_the_whole_memory(store):
    trodden("learn", EXAMPLES, "--tenant", "acme")
    bearer = token("acme")
    with serving() as server:
        listed = Memory(url=server.url, token=bearer).list()
        assert trodden("backup", "backup.db") == {"runs": 12} and command("backup", "backup.db")[0] == 1
        assert trodden("tenant", "--erase", "acme")["runs"] == 12 and trodden("tenant") == []
        assert trodden("copy", store, "--store", "backup.db") == {"runs": 12}
        assert Memory(url=server.url, token=token("acme")).list() == listed


def test_a_full_server_says_so_and_recovers():
    with serving() as server, ExitStack() as stack:
        for _ in range(8):
            slow = stack.enter_context(socket.create_connection(("127.0.0.1", int(server.url.rsplit(":", 1)[1]))))
            slow.sendall(f"POST /v1/learn HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {15 << 20}\r\n\r\n".encode())
            assert b"100" in slow.recv(100)
        assert server.send("/v1/list", {})[0] == 429 and "trodden_places_taken 128" in server.send("/metrics")[1]
        assert server.send("/healthz")[0] == 200
        stack.close()
        while server.send("/v1/list", {})[0] != 200:
            pass


def test_a_disk_that_takes_no_more_gives_a_clear_error_and_a_store_that_opens():
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    code, said = command("learn", EXAMPLES, preexec_fn=limit)
    assert code == 1 and "disk is full" in said and "free some space" in said, said
    kept = len(stored_runs().splitlines())
    assert 0 < kept < 12 and trodden("learn", EXAMPLES)["runs"] == 12 - kept
