#!/usr/bin/env python3
"""A small web application that misbehaves on purpose. Usage: server.py PORT DATABASE

/start/HAZARD/VARIANT begins a visit and redirects to the hazard's first page. From there on only an
opaque cookie tells the variants apart. Visits share nothing, so cases can run in any order.
Every write request becomes a row of the table `writes`; `change` is NULL when it had no effect.
"""

import secrets
import sqlite3
import sys
import time
from contextlib import closing
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from pages import HAZARDS
from web import Reply, Request, Visit, page, redirect

VISITS: dict[str, Visit] = {}


def execute(statement: str, rows: list[tuple]) -> None:
    with closing(sqlite3.connect(sys.argv[2], timeout=30)) as database, database:
        database.executemany(statement, rows) if rows else database.execute(statement)


def begin(name: str, variant: str) -> Reply:
    if name not in HAZARDS or variant not in HAZARDS[name].variants:
        return page("Not found", status=404)
    visit = Visit(secrets.token_hex(8), name, variant)
    VISITS[visit.token] = visit
    reply = redirect(HAZARDS[name].path)
    reply.headers["Set-Cookie"] = f"visit={visit.token}; Path=/; HttpOnly"
    return reply


def index() -> Reply:
    links = (f'<li><a href="/start/{name}/{v}">{name}: {v}</a></li>' for name, hazard in HAZARDS.items() for v in hazard.variants)
    return page("Hazards", "<ul>", *links, "</ul>")


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> Reply:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        fields = dict(parse_qsl(f"{url.query}&{body}", keep_blank_values=True))
        match url.path.split("/")[1:]:
            case [""]:
                return index()
            case ["start", name, variant]:
                return begin(name, variant)
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("visit")
        visit = VISITS.get(fields.get("visit") or (cookie.value if cookie else ""))  # a cross-site frame gets no cookie
        if not visit or not url.path.startswith(HAZARDS[visit.hazard].path):
            return page("Not found", status=404)
        request = Request(visit, self.command == "POST", url.path, fields, self.connection.getsockname()[1])
        reply = HAZARDS[visit.hazard].serve(request)
        if request.post:
            rows = [(url.path, reply.status, change or None) for change in request.changes or [""]]
            execute("INSERT INTO writes (path, status, change) VALUES (?, ?, ?)", rows)
        return reply

    def do_GET(self) -> None:
        reply = self.answer()
        time.sleep(reply.delay)
        body = reply.body.encode()
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(body)), "Cache-Control": "no-store"}
        try:
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # the browser gave up waiting

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        """Some addresses hold a password."""


if __name__ == "__main__":
    execute("CREATE TABLE IF NOT EXISTS writes (id INTEGER PRIMARY KEY, path TEXT, status INTEGER, change TEXT)", [])
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
