"""A server's warm browsers."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conftest import EXAMPLES, OTHER, TASK, serving, token, trodden

from trodden import Memory

QUESTION = f'Who is assigned to the ticket "{OTHER}"?'


def signs_in(result):
    assert result["status"] == "done", result["reason"]
    return any("secret:PASSWORD" in step["step"] for step in result["taken"])


def teach_question(desk, *options):
    """The first call compiles its program, which then has browsers of its own."""
    trodden("learn", EXAMPLES, *options)
    trodden("run", QUESTION, "--app", "helpdesk", "--url", desk.url, *options)


def browsers_of(server):
    return [int(child) for task in Path(f"/proc/{server.process.pid}/task").iterdir() for child in (task / "children").read_text().split()]


def test_tasks_queue_for_a_browser_that_is_replaced_when_it_dies_and_ends_when_idle(desk):
    teach_question(desk)
    with serving("--allow-origin", desk.url, "--max-browsers", 1, "--idle-timeout", 4) as server:

        def ask(key):
            return signs_in(Memory(url=server.url).run(QUESTION, url=desk.url, app="helpdesk", key=key))

        with ThreadPoolExecutor() as clients:
            assert sorted(clients.map(ask, "abc")) == [False, False, True]
        [browser] = browsers_of(server)
        os.killpg(browser, signal.SIGKILL)
        assert [ask("d"), ask("e")] == [True, False]
        deadline = time.monotonic() + 60
        while "trodden_browsers_idle 0" not in server.send("/metrics")[1]:
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert ask("f")


def test_a_session_serves_no_other_tenant_and_no_other_user(desk):
    app = f"[[apps]]\nname = 'helpdesk'\norigins = ['{desk.url}']\n"
    Path("config.toml").write_text("".join(f"{app}tenant = '{name}'\nsecrets = {{ PASSWORD = 'TRODDEN_SECRET_PASSWORD' }}\n" for name in "ab"))
    for name in "ab":
        teach_question(desk, "--tenant", name)
    tokens = [token(name) for name in "ab"]
    with serving() as server:
        a, b = (Memory(url=server.url, token=own) for own in tokens)
        place = {"url": desk.url, "app": "helpdesk"}
        assert [signs_in(own.run(QUESTION, key=key, **place)) for own, key in [(a, "1"), (b, "1"), (a, "2"), (b, "2")]] == [True, True, False, False]
        as_other = a.run(TASK, key="3", values={"username": "nobody"}, **place)
        assert "refused the sign-in" in as_other["reason"] and desk.changes() == []
