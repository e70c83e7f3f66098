"""A small app of clients, their contacts and booked hours, behind any kind of door. Its tools are in the folder `office`."""

import base64
import hashlib
import hmac
import html
import json
import secrets
import socket
import ssl
import struct
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

TOOLS = Path(__file__).parent / "office"
FIELDS = {"clients": ["name", "plan"], "contacts": ["name", "client"], "hours": ["contact", "amount"]}


def close_lingering(connection):
    """Closing with unread bytes resets the connection, and the reset may overtake the alert that says why."""
    with connection, suppress(OSError):
        connection.shutdown(socket.SHUT_WR)
        connection.settimeout(5)
        while connection.recv(4096):
            pass


@contextmanager
def listening(answer, tls=None):
    """Serves on loopback. `answer` takes a request, which has its `body`, and gives a status, a text and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, text, headers = answer(self)
            self.send_response(status)
            for name, value in ({"Content-Type": "text/html; charset=utf-8", "Content-Length": len(text.encode())} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        if tls:
            server.shutdown_request = close_lingering
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def redirect(address, **headers):
    return 303, "", {"Location": address} | {name.replace("_", "-"): value for name, value in headers.items()}


class Office:
    """`door` answers a request in the app's place, or lets it in with None. `on_write` runs before a write's reply."""

    def __init__(self, door=lambda request: None):
        self.door, self.on_write, self.writes, self.lock = door, lambda: None, [], threading.Lock()
        self.records = {"clients": {101: {"name": "Alder", "plan": "Free"}, 102: {"name": "Birch", "plan": "Free"}, 103: {"name": "Cedar", "plan": "Gold"}}, "contacts": {}, "hours": {}}

    def all(self, kind):
        return [tuple(record.values()) for record in self.records[kind].values()]

    def answer(self, request):
        if refusal := self.door(request):
            return refusal
        kind, key, deed = [*urlsplit(request.path).path[1:].split("/"), "", ""][:3]
        if kind not in FIELDS:
            return 200, "<h1>Office</h1><a href=/clients>Clients</a> <a href=/contacts>Contacts</a> <a href=/hours>Hours</a>", {}
        if request.command == "POST":
            return self.write(kind, key, deed, dict(parse_qsl(request.body.decode(), keep_blank_values=True)))
        return 200, self.form(kind, key) if key else self.table(kind), {}

    def table(self, kind):
        head = "".join(f"<th>{name.title()}" for name in FIELDS[kind])
        rows = [f"<tr><td><a href=/{kind}/{key}>{key}</a>" + "".join(f"<td>{html.escape(own)}" for own in record.values()) for key, record in list(self.records[kind].items())]
        return f"<h1>{kind}</h1><table><tr><th>Number{head}{''.join(rows)}</table>"

    def form(self, kind, key):
        record = {} if key == "new" else self.records[kind].get(int(key), {})
        fields = "".join(f'<label>{name} <input name={name} value="{html.escape(record.get(name, ""))}"></label>' for name in FIELDS[kind])
        return f"<form method=post>{fields}<button>Save</button></form><form method=post action=/{kind}/{key}/delete><button>Delete</button></form>"

    def write(self, kind, key, deed, sent):
        if kind == "hours" and float(sent["amount"]) > 24:
            return 422, "<p role=alert>A day has 24 hours</p>" + self.form(kind, key), {}
        with self.lock:
            self.writes.append(f"{kind}/{key}/{deed}".rstrip("/"))
            if deed == "delete":
                del self.records[kind][int(key)]
            else:
                self.records[kind][200 + len(self.writes) if key == "new" else int(key)] = sent
        self.on_write()
        return redirect(f"/{kind}")


@contextmanager
def office(door=lambda request: None, tls=None):
    app = Office(door)
    with listening(app.answer, tls) as app.url:
        yield app


class Sessions:
    def __init__(self):
        self.open = set()

    def has(self, request):
        cookie = SimpleCookie(request.headers.get("Cookie", "")).get("office")
        return cookie is not None and cookie.value in self.open

    def begin(self):
        self.open.add(session := secrets.token_hex(16))
        return redirect("/", Set_Cookie=f"office={session}; Path=/; HttpOnly")


class CodeDoor(Sessions):
    """A password, and then a one-time code of RFC 6238, which is taken only once."""

    KEY, PERIOD = b"12345678901234567890", 2
    ADDRESS = f"otpauth://totp/Office:ada?secret={base64.b32encode(KEY).decode()}&period={PERIOD}"

    def __init__(self, password):
        super().__init__()
        self.password, self.used = password, []

    def code(self, step):
        digest = hmac.digest(self.KEY, struct.pack(">Q", step), hashlib.sha1)
        return f"{(struct.unpack_from('>I', digest, digest[-1] & 15)[0] & 0x7FFFFFFF) % 10**6:06}"

    def current(self):
        """A code as a person reads it off their phone, a while before they send it."""
        return self.code(int(time.time()) // self.PERIOD - 1)

    def __call__(self, request):
        sent, now = dict(parse_qsl(request.body.decode())), int(time.time()) // self.PERIOD
        if self.has(request):
            return None
        if sent.get("answer") in {self.code(now - late) for late in range(15)} - set(self.used):
            self.used.append(sent["answer"])
            return self.begin()
        if sent.get("secret") == self.password:
            return 200, "<form method=post action=/second><label>Zweiter Schritt <input type=password name=answer></label><button>Weiter</button></form>", {}
        return 200, "<form method=post action=/first><label>Konto <input name=user></label><label>Kennwort <input type=password name=secret></label><button>Los</button></form>", {}


class SignOnDoor(Sessions):
    """A client of the OpenID Connect provider at `issuer`."""

    issuer = None

    def __call__(self, request):
        if self.has(request):
            return None
        client = {"client_id": "office", "redirect_uri": f"http://{request.headers['Host']}/back"}
        if code := dict(parse_qsl(urlsplit(request.path).query)).get("code"):
            asked = urlencode(client | {"client_secret": "office-secret", "grant_type": "authorization_code", "code": code})
            with urllib.request.urlopen(f"{self.issuer}/token", asked.encode()) as reply:
                assert json.load(reply)["id_token"]
            return self.begin()
        return redirect(f"{self.issuer}/auth?{urlencode(client | {'response_type': 'code', 'scope': 'openid'})}")


def server_tls(wants_client):
    """With the files that the fixture `authority` has made."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="ca.pem")
    context.load_cert_chain("server.pem", "server.key")
    context.verify_mode = ssl.CERT_REQUIRED if wants_client else ssl.CERT_NONE
    return context
