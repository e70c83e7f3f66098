"""Run a broker on loopback and relay its console unchanged. Usage: server.py INSTALLATION PORT

The broker has no database that a suite could read, and its API doesn't take a key. So the relay answers one path
itself, `/records`, with what the API says at that moment.
"""

import base64
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
USER, PASSWORD = os.environ["APP_USER"], os.environ["APP_PASSWORD"]


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


CONSOLE, EPMD, DISTRIBUTION = free_ports(3)


def ask(method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> tuple[http.client.HTTPResponse, bytes]:
    with closing(http.client.HTTPConnection(HOST, CONSOLE, timeout=120)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response, response.read()


def api(path: str) -> Any:
    basic = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    return json.loads(ask("GET", f"/api/{path}", {"Authorization": f"Basic {basic}"})[1])


def words(*values: object, **settings: object) -> str:
    return " ".join([*map(str, values), *(f"{key}={value}" for key, value in sorted(settings.items()))])


def records() -> Iterator[dict[str, object]]:
    # Without statistics, each queue is asked for its length, which is then never stale.
    for q in api("queues?disable_stats=true&enable_queue_totals=true"):
        arguments = {key: value for key, value in q["arguments"].items() if key != "x-queue-type"}
        flags = [*["transient"] * (not q["durable"]), *["auto-delete"] * q["auto_delete"]]
        yield {"name": words("queue", q["vhost"], q["name"]), "is": words(q["type"], *flags, **arguments), "messages": q.get("messages")}
    defined = api("definitions")
    for v in defined["vhosts"]:
        yield {"name": words("vhost", v["name"]), "is": "present"}
    for u in defined["users"]:
        yield {"name": words("user", u["name"]), "is": words("present", *u["tags"])}
    for e in defined["exchanges"]:
        yield {"name": words("exchange", e["vhost"], e["name"]), "is": e["type"]}
    for b in defined["bindings"]:
        yield {"name": words("binding", b["vhost"], b["source"], b["destination"]), "is": words(f"key={b['routing_key']}", **b["arguments"])}
    for p in defined["permissions"]:
        yield {"name": words("permission", p["vhost"], p["user"]), "is": words(configure=p["configure"], read=p["read"], write=p["write"])}
    for p in defined["topic_permissions"]:
        yield {"name": words("topic permission", p["vhost"], p["user"]), "is": words(p["exchange"], read=p["read"], write=p["write"])}
    for p in defined["policies"]:
        yield {"name": words("policy", p["vhost"], p["name"]), "is": words(p["pattern"], p["apply-to"], p["priority"], **p["definition"])}
    for p in defined["parameters"]:
        yield {"name": words(p["component"], p["vhost"], p["name"]), "is": json.dumps(p["value"], sort_keys=True)}


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def reply(self, status: int, headers: list[tuple[str, str]], body: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("connection", "content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/records" and self.headers.get("X-API-Key") == os.environ["APP_API_KEY"]:
            self.reply(200, [("Content-Type", "application/json")], json.dumps(list(records())).encode())
        else:
            response, content = ask(self.command, self.path, dict(self.headers), body or None)
            self.reply(response.status, response.getheaders(), content)

    do_GET = do_POST = do_PUT = do_DELETE = relay


def wait_for(port: int, process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.1)
    sys.exit(f"{process.args!r} exited {process.returncode}")


def main(home: Path, port: int) -> None:
    data = Path(os.environ["APP_DATA"])
    (data / "plugins").write_text("[rabbitmq_management].\n")
    settings = {
        "listeners.tcp": "none", "management.tcp.ip": HOST, "management.tcp.port": CONSOLE, "distribution.listener.interface": HOST,
        "default_user": USER, "default_pass": PASSWORD, "cluster_name": "acme",
    }
    (data / "rabbitmq.conf").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    env = os.environ | {
        "PATH": f"{home / 'bin'}{os.pathsep}{os.defpath}", "ERL_EPMD_ADDRESS": HOST, "ERL_EPMD_PORT": str(EPMD),
        # These reach the short-lived node that the broker starts to look for epmd, too.
        "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
        "RABBITMQ_NODENAME": "rabbit@localhost", "RABBITMQ_DIST_PORT": str(DISTRIBUTION), "RABBITMQ_LOGS": "-",
        "RABBITMQ_CONFIG_FILE": str(data / "rabbitmq.conf"), "RABBITMQ_ENABLED_PLUGINS_FILE": str(data / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(data / "store"), "RABBITMQ_LOG_BASE": str(data / "log"),
    }
    # The launcher signals the whole group. Outliving the children lets it wait for them.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        for program, listening in (("bin/epmd", EPMD), ("lib/rabbitmq/sbin/rabbitmq-server", CONSOLE)):
            process = stack.enter_context(subprocess.Popen([home / program], env=env))
            stack.callback(process.terminate)
            wait_for(listening, process)
        ThreadingHTTPServer.request_queue_size = 128
        ThreadingHTTPServer((HOST, port), Relay).serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
