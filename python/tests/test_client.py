import asyncio
import json
import subprocess
import sys

import pytest
from conftest import EXAMPLES, OTHER, PASSWORD, ROOT, TASK, serving, stored_runs, trodden

from trodden import AsyncMemory, Memory, TroddenError

PAGE = {"url": "http://shop.test/", "tree": '- textbox "Customer" [ref=a]\n- button "Search" [ref=b]'}


def search(name):
    steps = [{"page": PAGE, "action": "fill", "ref": "a", "value": name}, {"page": PAGE, "action": "click", "ref": "b"}]
    return {"task": f"Find the orders of {name}", "steps": steps, "final_page": {"url": "http://shop.test/orders", "tree": f"- heading {name}"}}


def exercise(memory):
    learned = memory.learn(search("Ada Lovelace"))
    assert 'customer = "Alan Turing"' in memory.recall("Find the orders of Alan Turing", app=PAGE["url"])["text"]
    suggestion = memory.next("Find the orders of Alan Turing", PAGE)
    assert (suggestion["description"], suggestion["sure"]) == ('fill textbox "Customer" with "Alan Turing"', False)
    assert memory.report(learned["id"], True, "person")["evidence"] == "person"
    [workflow] = memory.list()
    assert workflow["status"] == "trusted" and memory.show(workflow["id"])["runs"][0]["id"] == learned["id"]
    assert memory.forget(run=learned["id"])["workflows"] == 1 and memory.unresolved() == []
    with pytest.raises(TroddenError, match="there is no workflow.*; listing") as raised:
        memory.show(workflow["id"])
    assert raised.value.kind == "not_found"


def test_a_memory_needs_no_server():
    with Memory() as memory:
        for meta in [10**400, json.loads("[" * 200 + "]" * 200)]:
            with pytest.raises(TroddenError) as raised:
                memory.learn(search("Ada") | {"meta": meta})
            assert raised.value.kind == "invalid"
        exercise(memory)
    with pytest.raises(TroddenError, match="has ended"):
        memory.list()


def test_the_same_calls_reach_a_server():
    with serving() as server:
        exercise(Memory(url=server.url))
    with pytest.raises(TroddenError, match="can't be reached"):
        Memory(url=server.url).list()


def test_async_calls_run_side_by_side_with_their_secrets_masked():
    async def learn_all():
        async with AsyncMemory(tenant="acme", secrets={"CODE": "zq-81-unusual"}) as memory:
            return await asyncio.gather(*(memory.learn(search(f"Customer {number}") | {"answer": "zq-81-unusual \ud83d"}) for number in range(20)))

    assert len({learned["id"] for learned in asyncio.run(learn_all())}) == 20
    assert stored_runs() == "" and stored_runs("--tenant", "acme").count("{secret:CODE}") == 20


def test_a_store_that_cannot_be_opened_is_an_error_and_no_hang(tmp_path):
    with Memory(tmp_path) as memory, pytest.raises(TroddenError, match="standard error says why"):
        memory.list()


def test_a_task_is_done_once_for_its_key(desk):
    trodden("learn", EXAMPLES)
    with Memory() as memory:
        first, again = (memory.run(TASK, url=desk.url, app="helpdesk", key="job-1", check="assigned") for _ in range(2))
    assert first["verified"] and again["repeated"] and desk.changes() == ["Search is slow"]


def test_an_exported_playwright_script_runs(desk, tmp_path):
    trodden("learn", EXAMPLES)
    [script] = trodden("export", "--format", "playwright", "--out", tmp_path)
    usage = subprocess.run([sys.executable, script], capture_output=True, text=True).stderr
    [(name, *slots)] = [line.split() for line in usage.splitlines() if line.startswith("assign_")]
    subprocess.run([sys.executable, script, desk.url, name, *(slot + (OTHER if slot == "title=" else "bob") for slot in slots)], check=True)
    assert OTHER in desk.tickets_of("bob") and desk.changes() == [OTHER] and PASSWORD not in (ROOT / script).read_text()
