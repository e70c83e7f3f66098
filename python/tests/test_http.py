import json
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from conftest import EXAMPLES, OTHER, PASSWORD, TASK, ref, serving, stored_runs, token, trodden

from trodden import Memory, TroddenError


def click(view, line):
    return {"action": "click", "ref": ref(view["page"], line)}


def enter(view, line, value, action="fill"):
    return {"action": action, "ref": ref(view["page"], line), "value": value}


def test_a_session_teaches_a_task_and_never_sends_its_write_twice(desk):
    with serving("--allow-origin", desk.url) as server:
        memory = Memory(url=server.url)
        view = memory.open(TASK, url=desk.url, key="job-1", check="assigned")
        session = view["session"]
        assert memory.open(TASK, url=desk.url, key="job-1")["session"] == session
        with pytest.raises(TroddenError, match="another task, app or user"):
            memory.open(TASK, url=desk.url, key="job-1", app="other")
        view = memory.act(session, enter(view, "textbox Username", "admin"), enter(view, "textbox Password", "{secret:PASSWORD}"), click(view, "button Log in"))
        assert "origins" in memory.act(session, {"action": "goto", "value": server.url})["refused"]
        view = memory.act(session, click(view, "link Tickets"))
        view = memory.act(session, click(view, "link Search is slow"))
        steps = enter(view, "combobox Assignee", "carol", "select"), click(view, "button Save")
        first, again = (memory.act(session, *steps, key="4") for _ in range(2))
        assert first == again and "changed successfully" in first["page"]
        assert memory.finish(session, True)["verified"] and memory.finish(session, True)["verified"]
        assert memory.open(TASK, url=desk.url, key="job-1")["result"]["repeated"]

        view = memory.open(f'Assign the ticket "{OTHER}" to bob', url=desk.url)
        assert "Assignee" in view["recalled"] and view["suggestion"]["ref"] == ref(view["page"], "combobox Assignee")
        assert memory.finish(view["session"], True)["status"] == "stopped", "nothing was written"
    desk.is_repeated_without_a_model()


def test_a_password_that_nobody_declared_is_kept_out_of_the_journal(desk, monkeypatch):
    monkeypatch.delenv("TRODDEN_SECRET_PASSWORD")
    task = f"Sign in as admin with {PASSWORD} and look around"
    with serving("--allow-origin", desk.url) as server:
        memory = Memory(url=server.url)
        view = memory.open(task, url=desk.url, key="k")
        view = memory.act(view["session"], enter(view, "textbox Username", "admin"), enter(view, "textbox Password", PASSWORD), click(view, "button Log in"))
        assert "link Tickets" in view["page"] and PASSWORD not in str(view) + str(memory.finish(view["session"], False))
        assert memory.open(task, url=desk.url, key="k")["result"]["repeated"]
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", PASSWORD)
    assert trodden("audit")["found"] == []


def test_a_request_allows_no_origin_and_names_no_command_browser_or_file(desk, tmp_path):
    trodden("learn", EXAMPLES)
    origin, task = desk.url.removesuffix("/admin/"), {"task": TASK, "url": desk.url, "key": "k"}
    with serving() as server:
        assert server.send("/v1/learn", {"app": origin, "task": "Look", "steps": []})[0] == 200
        for operation, more in [("run", {}), ("run", {"app": "helpdesk"}), ("open", {})]:
            assert server.send(f"/v1/{operation}", task | more)[0] == 403
        trodden("app", "helpdesk", "--add", origin.replace("127.0.0.1", "localhost"))
        task["url"] = desk.url.replace("127.0.0.1", "localhost")
        assert 'it has \\"assigned\\"' in server.send("/v1/run", task | {"check": f"touch {tmp_path}/ran"})[1]
        assert "no field `cdp`" in server.send("/v1/run", task | {"cdp": server.url})[1]
        assert server.send("/v1/watch", {"task": TASK, "cdp": server.url})[0] == 404
        assert desk.changes() == [] and not (tmp_path / "ran").exists()
        assert json.loads(server.send("/v1/run", task)[1])["status"] == "done"


def test_a_session_signs_in_for_a_task_that_is_like_no_other(desk):
    trodden("learn", EXAMPLES)
    with serving("--allow-origin", desk.url) as server:
        assert "link Groups" in Memory(url=server.url).open("Count everything", app="helpdesk", url=desk.url)["page"]


def test_an_app_that_is_away_gives_503_and_leaves_the_key_free(desk):
    trodden("learn", EXAMPLES)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away, task = f"http://127.0.0.1:{closed.getsockname()[1]}/admin/", {"task": TASK, "app": "helpdesk", "key": "k"}
        with serving("--allow-origin", away, "--allow-origin", desk.url) as server:
            status, text = server.send("/v1/run", task | {"url": away})
            assert (status, json.loads(text)["kind"]) == (503, "unavailable")
            assert json.loads(server.send("/v1/run", task | {"url": desk.url})[1])["status"] == "done"
    assert desk.changes() == ["Search is slow"]


@pytest.fixture
def form(tmp_path):
    Path("site").mkdir()
    Path("site/index.html").write_text('<label>File <input type=file onchange="out.textContent = `Chose ${files[0].name}`"></label><p id=out>')
    with subprocess.Popen([sys.executable, "-um", "http.server", "--bind", "127.0.0.1", "-d", "site", "0"], stdout=subprocess.PIPE, text=True) as site:
        yield site.stdout.readline().split("(")[1].split(")")[0]
        site.terminate()


def test_uploads_come_from_one_folder(form, tmp_path):
    Path("allowed").mkdir()
    Path("allowed/report.txt").touch()
    Path("allowed/link.toml").symlink_to(tmp_path / "config.toml")
    with serving("--allow-origin", form, "--uploads", "allowed") as server:
        memory = Memory(url=server.url)
        view = memory.open("Attach the report", url=form)
        for name in ["../config.toml", str(tmp_path / "config.toml"), "link.toml"]:
            assert "no file" in memory.act(view["session"], enter(view, "button File", name, "upload"))["refused"]
        assert "Chose report.txt" in memory.act(view["session"], enter(view, "button File", "report.txt", "upload"))["page"]


def test_sessions_are_limited_and_end_when_idle_or_with_the_server(form):
    with serving("--allow-origin", form, "--max-browsers", 1, "--idle-timeout", 3) as server:
        memory = Memory(url=server.url)
        first = memory.open("Attach the report", url=form)["session"]
        with pytest.raises(TroddenError, match="every browser"):
            memory.open("Attach another", url=form)
        while server.send("/v1/open", {"task": "Attach a third", "url": form})[0] == 429:
            time.sleep(0.2)
        assert "unfinished" in memory.look(first)["result"]["reason"]
    assert [json.loads(run)["inconclusive"] for run in stored_runs().splitlines()] == [True, True]


def test_other_sites_large_bodies_and_bad_input_are_refused():
    bearer = {"Authorization": f"Bearer {token('default')}"}
    with serving("--max-body", 1, "--host-name", "memory.test") as server:
        server.send = partial(server.send, **bearer)
        for path in ["/v1/list", "/mcp"]:
            assert server.send(path, {}, Host="rebound.test")[0] == 403
            assert server.send(path, {}, Origin="http://other.test")[0] == server.send(path, {}, Origin="null")[0] == 403
        assert server.send("/v1/list", {}, Host="memory.test:80")[0] == server.send("/v1/list", {}, Origin=server.url)[0] == 200
        assert server.send("/v1/list", b"{}", Content_Type="text/plain")[0] == 400
        assert server.send("/v1/learn", b"", Content_Length=str(2 << 20))[0] == 413
        for body in [b"{", b"[]", {"task": "x", "budget": PASSWORD + "!"}]:
            status, text = server.send("/v1/recall", body)
            assert status == 400 and PASSWORD not in text, text
        assert "`budget` must be" in text


def test_generated_requests_get_answers_as_the_document_describes_them():
    trodden("learn", EXAMPLES)
    with serving() as server:
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        command = [Path(sys.executable).parent / "schemathesis", "run", f"{server.url}/openapi.json", "--checks", checks, "--seed", "1", "--max-examples", "40"]
        ended = subprocess.run([*command, "--phases", "examples,coverage,fuzzing"], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-5000:]
