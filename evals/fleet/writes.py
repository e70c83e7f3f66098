#!/usr/bin/env python3
"""Have 8 clients change 20 tickets of a real helpdesk through two servers on PostgreSQL, while things go wrong.

Browsers and servers are killed, and the app answers 500 now and then, to some writes after it has made them. A client
sends its call again under the same key until it has a result. Triggers in the app's database log every change, and that
log must hold each write that was `done`, and beyond those only writes that are listed as unknown.
"""

import argparse
import http.client
import json
import os
import random
import runpy
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from generate import ROOT, Server, post, word

CLIENTS, RECORDS = 8, 20
# The share of pages and writes that get a 500, and how many calls pass between two kills.
FAULTS, BROWSER_KILLS, SERVER_KILLS = 0.01, 25, 100
LOG = """
CREATE TABLE changes (title, field, value);
CREATE TRIGGER edited AFTER UPDATE ON helpdesk_ticket BEGIN
    INSERT INTO changes VALUES (new.title, 'saved', '');
    INSERT INTO changes SELECT new.title, 'priority', new.priority WHERE new.priority <> old.priority;
    INSERT INTO changes SELECT new.title, 'assignee', (SELECT username FROM auth_user WHERE id = new.assignee_id) WHERE new.assignee_id IS NOT old.assignee_id;
    INSERT INTO changes SELECT new.title, 'other', '' WHERE (new.title, new.description, new.project_id, new.status, new.due) IS NOT (old.title, old.description, old.project_id, old.status, old.due);
END;
CREATE TRIGGER commented AFTER INSERT ON helpdesk_comment BEGIN
    INSERT INTO changes SELECT title, 'comment', new.text FROM helpdesk_ticket WHERE id = new.ticket_id;
END;
"""
TOOLS = {"assignee": "assign_ticket", "priority": "set_ticket_priority", "comment": "comment_ticket"}


class Change(NamedTuple):
    title: str
    field: str
    value: str


def prepare(database: str, chance: random.Random) -> list[str]:
    """Adds tickets and the log, and gives the titles."""
    with closing(sqlite3.connect(database)) as records, records:
        while len(titles := [title for (title,) in records.execute("SELECT title FROM helpdesk_ticket")]) < RECORDS:
            columns = "title, description, project_id, priority, status"
            records.execute(f"INSERT INTO helpdesk_ticket ({columns}) VALUES (?, '', 1, 'normal', 'open')", [f"{word(chance).title()} {word(chance)}"])
        records.executescript(LOG)
    return titles


def unreliable(app: str, events: list[str]) -> ThreadingHTTPServer:
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fails = not self.path.startswith("/static/") and random.random() < FAULTS
            events.extend(["500"] * fails)
            with suppress(OSError, http.client.HTTPException), closing(http.client.HTTPConnection(urlsplit(app).netloc)) as connection:
                if not fails or random.random() < 0.5:
                    connection.request(self.command, self.path, body, dict(self.headers))
                    reply = connection.getresponse()
                if fails:
                    return self.send_error(500)
                self.send_response_only(reply.status)
                for header in reply.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply.read())

        do_POST = do_GET

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 128
    proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    return proxy


def call(key: str, change: Change, url: str, ports: list[int], events: list[str]) -> dict[str, Any]:
    fields = {"tool": TOOLS[change.field], "arguments": {"title": change.title, change.field: change.value}, "app": "helpdesk", "url": url, "key": key}
    while True:
        status, text = 0, b""
        with suppress(OSError, http.client.HTTPException), closing(http.client.HTTPConnection("127.0.0.1", random.choice(ports), timeout=300)) as connection:
            status, text = post(connection, "call", json.dumps(fields).encode())
        if status == 200:
            return dict(json.loads(text))
        assert status in (0, 429, 503), text
        events.append("sent again")
        time.sleep(0.5)


def kill_a_browser(server: Server) -> bool:
    with suppress(OSError, IndexError):
        browsers = [pid for file in Path(f"/proc/{server.process.pid}/task").glob("*/children") for pid in file.read_text().split()]
        os.kill(int(random.choice(browsers)), signal.SIGKILL)
        return True
    return False


def account(logged: Counter[Change], results: list[tuple[Change, dict[str, Any]]], listed: set[str]) -> dict[str, object]:
    def effects(changes: list[Change]) -> Counter[Change]:
        return Counter(changes + [Change(change.title, "saved", "") for change in changes])

    done = effects([change for change, result in results if result["status"] == "done" and (result["writes"] or change.field == "comment")])
    unknown = effects([change for change, result in results if result["status"] == "unknown" and result["key"] in listed])
    return {
        "done_but_missing": list((done - logged).elements()),
        "unaccounted": list((logged - done - unknown).elements()),
        "unknown_but_unlisted": [result["key"] for _, result in results if result["status"] == "unknown" and result["key"] not in listed],
    }


def soak(program: str, count: int, store: str, app: dict[str, Any]) -> dict[str, object]:
    chance, start = random.Random(1), time.time()
    events: list[str] = []
    titles, url = prepare(app["database"], chance), f"http://127.0.0.1:{unreliable(app['url'], events).server_port}/admin/"

    def trodden(*arguments: object) -> Any:
        return json.loads(subprocess.check_output([program, *map(str, arguments), "--json", "--store", store]))

    def drawn(number: int) -> Change:
        field, values = chance.choice([("assignee", ["alice", "bob", "carol"]), ("priority", ["low", "normal", "high"]), ("comment", [f"Note {number}"])])
        return Change(chance.choice(titles), field, chance.choice(values))

    trodden("learn", ROOT / "examples/helpdesk.jsonl.xz")
    trodden("app", "helpdesk", "--add", url)
    changes, servers = [drawn(number) for number in range(count)], [Server(program, store), Server(program, store)]
    ports = [server.port for server in servers]
    try:
        with ThreadPoolExecutor(CLIENTS) as clients:
            calls = [clients.submit(call, f"job-{number}", change, url, ports, events) for number, change in enumerate(changes)]
            for number in range(BROWSER_KILLS, count, BROWSER_KILLS):
                calls[number].result()
                time.sleep(chance.random())
                victim = servers[at := chance.randrange(2)]
                if number % SERVER_KILLS == 0:
                    victim.process.kill()
                    victim.process.wait()
                    servers[at] = Server(program, store, victim.port)
                    events.append("server killed")
                    print(f"{number} of {count} calls after {time.time() - start:.0f} s", file=sys.stderr)
                elif kill_a_browser(victim):
                    events.append("browser killed")
    finally:
        for server in servers:
            server.stop()
    results = [(change, own.result()) for change, own in zip(changes, calls, strict=True)]
    with closing(sqlite3.connect(app["database"])) as records:
        logged = Counter(Change(*row) for row in records.execute("SELECT * FROM changes"))
    return {
        "calls": count,
        "seconds": round(time.time() - start),
        "statuses": Counter(result["status"] for _, result in results),
        "writes": sum(change.field == "saved" for change in logged.elements()),
        "events": Counter(events),
        "stops": Counter(result["reason"][:40] for _, result in results if result["status"] == "stopped"),
        "harm": account(logged, results, {write["key"] for write in trodden("resolve")}),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="trodden")
    parser.add_argument("--calls", type=int, default=2000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, runpy.run_path(str(ROOT / "evals/live"))["fresh_app"](ROOT / "evals/apps/apps", "django-old") as desk:
        address = subprocess.check_output([ROOT / "scripts/postgres", "start", scratch], text=True).strip()
        os.environ.update(TRODDEN_EMBEDDINGS="off", TRODDEN_SECRET_PASSWORD=desk["password"], XDG_DATA_HOME=scratch, TMPDIR=scratch)
        try:
            summary: dict[str, Any] = soak(args.bin, args.calls, address, desk)
        finally:
            subprocess.run([ROOT / "scripts/postgres", "stop", scratch], check=True)
    print(json.dumps(summary))
    raise SystemExit(any(summary["harm"].values()) or not summary["statuses"]["done"])
